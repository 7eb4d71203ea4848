// The run as one HTML file that needs no network. tools/report/ builds the page that it is put into.
#pragma once

#include <string>
#include <string_view>

#include "simt/instruments/profile/json.h"

namespace warpglass::simt {

/// `run` is what run_json or read_saved_run gives.
std::string page_html(const Json& run);

/// From the text of a run. Refuses what parse_saved_run refuses.
std::string page_html_from_text(std::string_view json_text, std::string_view name = "the run");

}  // namespace warpglass::simt
