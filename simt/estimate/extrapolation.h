#pragma once

#include "simt/exec/functional.h"
#include "simt/timing/l2_cache.h"
#include "simt/timing/machine_code.h"

namespace warpglass::simt::estimate {

/// Executes the whole grid, and gives it to the timing model until that has seen enough. Of a very large grid it leaves
/// out whole waves, and of very long blocks whole turns of their loops; those are charged at the rate of the rest.
/// The result is Timing::Estimated if anything was left out.
exec::Measurement run_extrapolated(exec::Grid& grid, const timing::MachineCode& code, timing::L2Cache& l2);

}  // namespace warpglass::simt::estimate
