// What a device says of each piece of work that it has done.
#pragma once

#include <cstdint>
#include <string>

#include "simt/arch/counters.h"
#include "simt/arch/occupancy.h"
#include "simt/base/units.h"
#include "warpglass/simt_types.h"

namespace warpglass::simt {

/// Who asked for a launch or a copy. Any part may be empty.
struct Label {
  std::string op;      ///< "matmul"
  std::string module;  ///< "hidden"
  std::string phase;   ///< "forward", "backward", "step", ...
  std::string range;   ///< The open NVTX ranges, from the outermost: "epoch 3/loss"

  auto operator<=>(const Label&) const = default;
};

struct LaunchRecord {
  std::string kernel;
  Label label;
  LaunchConfig config;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t static_shared_bytes = 0;
  Occupancy occupancy;
  Timing timing = Timing::None;
  Counters counters;
  std::uint32_t stream = 0;
  // On the simulated timeline. The counters are those of the kernel alone, with all its data on the device.
  double start_ns = 0;
  double duration_ns = 0;     ///< In all. The next four are parts of it.
  double overhead_ns = 0;     ///< Before its first block. It is less in a graph.
  double host_memory_ns = 0;  ///< Lost to page faults, and to reaching the host's memory over PCIe.
  double sharing_ns = 0;      ///< Lost to the work of other streams.
  double polling_ns = 0;      ///< Set aside, while it waited for a flag.
  SourceLine caller;          ///< The line of a CUDA program that asked for it.
};

enum class CopyKind { HostToDevice, DeviceToHost, DeviceToDevice, Fill };

/// How bytes cross between the host and the device.
enum class CopyRoute {
  Direct,    ///< A copy engine reaches pinned memory. Copies within the device have this too.
  Staged,    ///< Pageable memory goes through a pinned buffer of the driver's.
  Fault,     ///< Managed memory migrates when it is touched: within a launch, or while the host stands still.
  Prefetch,  ///< It migrates because the program asked.
  ZeroCopy,  ///< A kernel reaches the host's memory as it runs. The record lies within its launch.
};

struct CopyRecord {
  CopyKind kind{};
  Label label;
  std::uint64_t bytes = 0;
  std::uint32_t stream = 0;
  double start_ns = 0;
  double duration_ns = 0;
  CopyRoute route = CopyRoute::Direct;
  /// The line of a CUDA program that asked for it, or for its launch. For the host's faults, that of the allocation.
  SourceLine caller;
  // Of a migration.
  DeviceAddress allocation = 0;
  std::uint64_t faults = 0;
  std::uint64_t returning_bytes = 0;  ///< Those that faults had brought this way before.
};

enum class HostActivity {
  Call,      ///< It enqueues work.
  Wait,      ///< It synchronises, polls, or is in a copy that blocks.
  Function,  ///< A host function holds its stream. This is on another thread.
};

/// What the host of a CUDA program spends simulated time on. Its own code takes none.
struct HostRecord {
  HostActivity activity{};
  std::string call;  ///< "cudaMemcpy"
  SourceLine caller;
  std::uint32_t stream = 0;
  double start_ns = 0;
  double duration_ns = 0;
  /// Of a call that only synchronises: the program then read no clock, and enqueued work that would have waited anyway,
  /// and what it waited for had printed nothing and touched none of the host's memory.
  bool is_needless = false;
  std::uint32_t thread = 0;  ///< Of a call or a wait. The program's threads are numbered as they first spend time.
};

/// One range of bytes that a copy or a fill has moved. An end that is not on the device has the address 0.
struct Transfer {
  CopyKind kind{};
  DeviceAddress to = 0;
  DeviceAddress from = 0;
  Bytes bytes = 0;
};

}  // namespace warpglass::simt
