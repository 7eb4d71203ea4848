#include <fmt/core.h>

#include "tools/cli/commands.h"

namespace warpglass::cli {

int help_command(CommandLine& line) {
  line.usage("[COMMAND]");
  const auto operands = line.parse(0, 1);
  if (!operands.empty()) return run_named_command(operands.front(), {"--help"});

  fmt::print(
      "Warpglass is a GPU that runs on any CPU and shows everything that happens inside it.\n\n"
      "Usage: warpglass COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Command& command : kCommands) fmt::print("  {:<11}{}\n", command.name, command.summary);
  fmt::print("\n'warpglass COMMAND --help' describes a command; 'warpglass --version' prints the version.\n");
  return 0;
}

}  // namespace warpglass::cli
