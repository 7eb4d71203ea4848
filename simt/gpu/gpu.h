// The whole device: its memory, its modules, and the one driver of launches and copies.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simt/base/units.h"
#include "simt/exec/device_memory.h"
#include "simt/gpu/loaded_module.h"
#include "simt/gpu/managed_pages.h"
#include "simt/gpu/submission.h"
#include "simt/gpu/timeline.h"
#include "simt/gpu/work_records.h"
#include "warpglass/instrument.h"

namespace warpglass::simt {

class LaunchPolicy;
class UncomputedMemory;

/// Work executes when it is enqueued; its stream only places it on the timeline.
class Gpu {
 public:
  static constexpr std::uint32_t kDefaultStackBytes = 1024;
  static constexpr std::uint64_t kDefaultHeapBytes = 8 << 20;
  static constexpr std::uint64_t kDefaultPendingLaunches = 2048;

  explicit Gpu(const DeviceOptions& options);
  ~Gpu();

  [[nodiscard]] const DeviceSpec& spec() const;
  [[nodiscard]] const DeviceOptions& options() const;
  DeviceMemory& memory();
  ManagedPages& managed_pages();
  UncomputedMemory& uncomputed();
  Timeline& timeline();

  /// Parses the PTX and allocates its variables. The module lives as long as the device.
  LoadedModule& load(std::string_view ptx, std::string_view name, const lower::Passes& passes = {},
                     VariableTable* shared = nullptr);

  /// `parameters` is laid out as kernel.parameters() says. An impossible launch throws LaunchError and runs nothing.
  /// A fault or hang is thrown as KernelError, once the instruments have heard of it.
  /// What the kernel launches runs before this returns, as further launches on the same stream.
  LaunchRecord launch(LoadedKernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters,
                      StreamId stream = kDefaultStream);

  /// What a launch that has run has touched of device memory, if its addresses and branches depend on none.
  std::vector<Touch> find_device_touches(const LoadedKernel& kernel, const LaunchConfig& config,
                                         std::span<const std::byte> parameters);

  // Each throws ErrorKind::Input unless the device range lies within one allocation. None makes the host wait.
  void copy_to_device(DeviceAddress to, std::span<const std::byte> from, StreamId stream = kDefaultStream);
  void copy_to_host(std::span<std::byte> to, DeviceAddress from, StreamId stream = kDefaultStream);
  void copy_on_device(DeviceAddress to, DeviceAddress from, Bytes bytes, StreamId stream = kDefaultStream);
  void fill(DeviceAddress to, std::byte value, Bytes bytes, StreamId stream = kDefaultStream);

  /// Records the copies or fills that `rows` makes, all of one kind and stream, as a single transfer.
  void as_one_transfer(CopyRoute route, const std::function<void()>& rows);
  /// Records that managed pages have moved. `copy` gives all but the figures of the migration.
  CopyRecord record(const CopyRecord& copy, const Migration& migration);
  void record(const HostRecord& host);

  /// Empties the caches, as Nsight Compute does before each kernel.
  void flush_caches();

  /// Makes the running or next launch throw ErrorKind::Interrupted. Safe in a signal handler.
  void interrupt();
  /// Has launches watch and clear this flag, which several devices may share, in place of their own.
  void share_interrupt(std::atomic<bool>& flag);

  /// Instruments hear of each later launch and copy, in the order in which they were added.
  void add_instrument(std::shared_ptr<Instrument> instrument);
  /// Before any module is loaded.
  void set_policy(std::unique_ptr<LaunchPolicy> policy);

  std::uint32_t stack_bytes = kDefaultStackBytes;            ///< cudaLimitStackSize
  std::uint64_t heap_bytes = kDefaultHeapBytes;              ///< cudaLimitMallocHeapSize
  std::uint64_t pending_launches = kDefaultPendingLaunches;  ///< cudaLimitDevRuntimePendingLaunchCount
  Label label;                                               ///< Given to every launch and copy.
  Submission submission;
  /// Receives what a launch printed, in block order, when it ends. Writes to standard output unless replaced.
  std::function<void(std::string_view)> print;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass::simt
