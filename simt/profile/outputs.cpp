#include "simt/profile/outputs.h"

#include "simt/core/files.h"

namespace warpglass::simt {

void write_outputs(const Run& run, const SimulationOptions& options) {
  if (!options.json.empty()) write_file(options.json, to_json_text(run));
}

}  // namespace warpglass::simt
