#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/saved_run.h"
#include "simt/instruments/report/page.h"
#include "tools/cli/commands.h"

namespace warpglass::cli {

int report_command(CommandLine& line) {
  std::string output;
  line.usage("RUN.json [-o FILE.html]");
  line.option("output,o", "FILE", output, "where to write the page (default: RUN.html)");
  line.epilogue(R"(
The page is one file, and needs no network or server. --report FILE writes the same page while a program runs.

Example:
  warpglass run transpose.cu --json run.json && warpglass report run.json)");
  const std::filesystem::path input = line.parse(1, 1).front();

  const simt::Json run = simt::read_saved_run(input);
  if (output.empty()) {
    if (!std::filesystem::is_regular_file(input)) line.usage_error("-o is needed when the run is not in a file");
    output = std::filesystem::path(input).replace_extension(".html");
  }
  claim_output("the page (-o)", output, FileKind::Page);
  const std::string page = simt::page_html(run);
  write_file(output, page);
  if (!is_standard_output(output)) fmt::print(stderr, "wrote {} ({})\n", output, simt::format_bytes(page.size()));
  return 0;
}

}  // namespace warpglass::cli
