#include "simt/instruments/profile/diff.h"

#include <nlohmann/json.hpp>

#include "simt/base/files.h"
#include "simt/instruments/profile/saved_run.h"
#include "tools/cli/commands.h"

namespace warpglass::cli {

int diff_command(CommandLine& line) {
  simt::DiffOptions options{.paint = Painter::for_stream(stdout)};
  line.usage("A.json B.json [OPTIONS]");
  line.epilogue(
      "Examples:\n  warpglass diff before.json after.json\n"
      "  warpglass diff run.json run.json --kernel transpose_naive=transpose_tiled");
  line.option("kernel", "NAME[=OTHER]", "compare only this kernel of A, with itself or OTHER in B; may be repeated",
              [&](auto, std::string_view text) {
                const std::size_t equals = text.find('=');
                options.kernels.emplace_back(trim(text.substr(0, equals)), trim(text.substr(equals + 1)));
              });
  line.flag("all", options.all, "show every change, not only the largest");
  const std::vector<std::string> files = line.parse(2, 2);
  options.name_a = files[0];
  options.name_b = files[1];
  const simt::Json a = simt::read_saved_run(files[0]);
  const simt::Json b = simt::read_saved_run(files[1]);
  write_file("-", simt::diff_text(a, b, options));
  return 0;
}

}  // namespace warpglass::cli
