// A student's own map, zip, reduce or matmul: is it right, and how does it stand beside the built-in one?
#pragma once

#include "simt/instruments/profile/run.h"
#include "tools/course/verdict.h"
#include "warpglass/backend.h"

namespace warpglass::course {

/// Against the reference backend, on awkward shapes, with all checks.
Verdict check_own_kernel(const std::string& op, const std::string& file, const simt::DeviceOptions& device);

/// One kind of call, made once with each kernel.
struct Match {
  std::string call;  ///< "relu, n = 16384"
  std::uint64_t launches = 0;
  simt::Totals own;
  simt::Totals built_in;
};

/// Of the calls that `backend` has made of the file, those with the most work.
std::vector<Match> match_with_built_in(const std::string& op, const std::string& file, const Backend& backend);

}  // namespace warpglass::course
