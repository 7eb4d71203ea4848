#include "simt/instruments/profile/outputs.h"

#include <nlohmann/json.hpp>

#include "simt/base/files.h"
#include "simt/base/independently.h"
#include "simt/base/terminal.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/recording/recordings.h"
#include "simt/instruments/report/page.h"
#include "simt/instruments/trace/trace.h"

namespace warpglass::simt {

void write_json_and_page(const Json& run, const SimulationOptions& options) {
  const auto write_json = [&] {
    if (!options.json.empty()) write_file(options.json, json_text(run));
  };
  const auto write_page = [&] {
    if (!options.report.empty()) write_file(options.report, page_html(run));
  };
  do_independently({write_json, write_page});
}

void write_outputs(const Run& run, const SimulationOptions& options, const Json* training) {
  const auto write_from_json = [&] {
    if (options.json.empty() && options.report.empty()) return;
    if (!options.step.empty() && !has_chosen_recording(run))
      print_message("warpglass: note: No block that was recorded matches --step {}.\n", printable(options.step));
    Json json = run_json(run);
    if (training != nullptr) json["training"] = *training;
    write_json_and_page(json, options);
  };
  do_independently({write_from_json, [&] { write_trace(run, options); }, [&] { finish_warp_log(run, options); }});
}

}  // namespace warpglass::simt
