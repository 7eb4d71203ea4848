#include <algorithm>
#include <cctype>
#include <cstring>

#include "simt/base/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/shell_words.h"
#include "tools/setup/pytorch.h"

namespace warpglass::cli {

int setup_command(CommandLine& line) {
  line.usage("pytorch FOLDER");
  line.epilogue(
      "It needs micromamba, mamba or conda. After an interruption, run it again.\n\n"
      "Example:\n  warpglass setup pytorch ~/torch\n  warpglass run ~/torch/bin/python -- train.py");
  const std::vector<std::string> operands = line.parse(2, 2);
  parse_choice("what to set up", operands[0], std::to_array<std::string_view>({"pytorch"}));
  if (operands[1].empty()) line.usage_error("the folder's name is empty");
  const std::filesystem::path folder = std::filesystem::weakly_canonical(std::filesystem::absolute(operands[1]));
  setup::install_pytorch(folder);

  const std::string python = folder / "bin/python";
  const bool is_plain = std::ranges::all_of(
      python, [](unsigned char letter) { return std::isalnum(letter) != 0 || std::strchr("/._-", letter) != nullptr; });
  fmt::print("Run a script with:\n  warpglass run {} -- train.py\n", is_plain ? python : shell_quoted(python));
  return 0;
}

}  // namespace warpglass::cli
