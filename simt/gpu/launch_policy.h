#pragma once

#include <string_view>

#include "simt/gpu/launch.h"

namespace warpglass::simt {

/// How a device gets a launch's blocks run. This one runs them all, through the timing model if there is one.
/// `--mode sampled` and the debugger each derive their own.
class LaunchPolicy {
 public:
  virtual ~LaunchPolicy() = default;

  virtual void module_parsed(const ptx::Module& /*module*/, std::string_view /*text*/) {}
  /// The arguments are those of lower::lower_kernel.
  virtual Program lower(const ptx::Module& module, const ptx::Function& kernel,
                        std::span<const DeviceAddress> addresses, const DeviceSpec& device,
                        const lower::Passes& passes);
  /// Before the instruments hear of it. It may lower the launch's coverage.
  virtual void plan(Launch& /*launch*/) {}
  virtual exec::Measurement run(const Launch& launch, exec::Grid& grid);
  /// After a run with no fault. It may add to what was measured.
  virtual void finish(Launch& /*launch*/, exec::Measurement& /*measured*/) {}
  virtual void caches_flushed() {}
};

}  // namespace warpglass::simt
