// The checkers' findings, in Compute Sanitizer's words.
#pragma once

#include <string>

#include "simt/cuda/tool_session.h"

namespace warpglass::stand_ins {

/// Findings, as Compute Sanitizer's tools divide them.
enum class Hazard {
  Fault,  ///< It ended the launch.
  Leak,
  SharedRace,
  Barrier,
  UnwrittenGlobal,
  UnwrittenShared,
  Other,  ///< No tool of NVIDIA's looks for it: a race in global memory, or a variable that is not set.
};

Hazard hazard_of(const simt::Finding& finding);
std::uint64_t leaked_bytes_of(const simt::Finding& leak);

struct ReportStyle {
  std::string backtrace = "yes";
  std::string demangle = "full";
  bool strips_paths = true;
};

// Whole lines, without their prefix.
std::string finding_report(const simt::Finding& finding, const simt::cuda::LaunchFlawed& launch,
                           const ReportStyle& style);
std::string call_report(const simt::cuda::CallFailed& call, const ReportStyle& style);

}  // namespace warpglass::stand_ins
