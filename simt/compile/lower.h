// PTX is lowered before it runs, because hardware does not run it as written.
#pragma once

#include <span>

#include "simt/arch/spec.h"
#include "simt/compile/program.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::lower {

/// The passes that shape cost. None changes a result, which the tests hold by turning each off.
struct Passes {
  bool fold = true;  ///< Without it nothing is fused, unrolled, promoted or spilled, and an op costs what its row says.
  bool predicate = true;
  bool merge_shared = true;
  bool hoist_loads = true;
  bool unroll = true;
  bool spill = true;  ///< Without it a kernel is held to its registers and pays nothing.
};

/// Every access and branch stays at its place.
inline constexpr Passes kUnoptimised{.predicate = false, .merge_shared = false, .hoist_loads = false, .unroll = false};

/// What a pointer to the function holds. It goes by name, so that both builds of a file agree, and lies below all
/// memory.
DeviceAddress function_address(const ptx::Function& function);

/// `addresses[i]` is where Module::variables[i] lies, if it is global or constant and defined; otherwise 0.
Program lower_kernel(const ptx::Module& module, const ptx::Function& kernel, std::span<const DeviceAddress> addresses,
                     const DeviceSpec& device, const Passes& chosen = {});

}  // namespace warpglass::simt::lower
