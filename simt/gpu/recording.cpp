#include "simt/gpu/recording.h"

#include "simt/gpu/detail_recorder.h"
#include "simt/gpu/trace_recorder.h"

namespace warpglass::simt {

void start_recording(Gpu& gpu, const SimulationOptions& options) {
  if (!options.json.empty() || !options.report.empty()) record_detail(gpu);
  if (!options.trace.empty() || !options.warp_log.empty()) record_trace(gpu, options);
}

}  // namespace warpglass::simt
