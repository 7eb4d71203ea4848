// The whole device, as the public Device, the tensor backend and the CUDA runtime drive it.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simt/core/units.h"
#include "simt/exec/device_memory.h"
#include "simt/gpu/loaded_module.h"
#include "simt/gpu/timeline.h"
#include "simt/profile/run.h"

namespace warpglass::simt {

class LaunchWatcher;

/// Work executes when it is enqueued; its stream only places it on the timeline.
class Gpu {
 public:
  static constexpr std::uint32_t kDefaultStackBytes = 1024;

  explicit Gpu(const DeviceOptions& options);
  ~Gpu();

  [[nodiscard]] const DeviceSpec& spec() const;
  [[nodiscard]] const DeviceOptions& options() const;
  DeviceMemory& memory();
  Timeline& timeline();
  /// What it has done so far, with the peak of its memory up to this call.
  Run& run();
  /// Returns that, and begins another. Memory, caches and the clock stay as they are.
  Run restart_run();

  /// Parses the PTX and allocates its variables. The module lives as long as the device.
  LoadedModule& load(std::string_view ptx, std::string_view name, const lower::Passes& passes = {});

  /// `parameters` is laid out as kernel.parameters() says. An impossible launch throws LaunchError and runs nothing.
  /// A fault or hang is added to the run and thrown as KernelError; other findings are added to the run.
  LaunchRecord launch(LoadedKernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters,
                      StreamId stream = kDefaultStream);
  /// What the checkers found in the latest launch.
  [[nodiscard]] const std::vector<Finding>& last_findings() const;

  // Each throws ErrorKind::Input unless the device range lies within one allocation. None makes the host wait.
  void copy_to_device(DeviceAddress to, std::span<const std::byte> from, StreamId stream = kDefaultStream);
  void copy_to_host(std::span<std::byte> to, DeviceAddress from, StreamId stream = kDefaultStream);
  void copy_on_device(DeviceAddress to, DeviceAddress from, std::size_t bytes, StreamId stream = kDefaultStream);
  void fill(DeviceAddress to, std::byte value, std::size_t bytes, StreamId stream = kDefaultStream);

  /// A finding, with no line yet, if the checkers know that a part of the range has never been written.
  std::optional<Finding> check_copy_to_host(DeviceAddress from, std::size_t bytes);
  /// For an allocator that hands an allocation out again.
  void forget_writes(DeviceAddress allocation);

  /// Records the copies or fills that `rows` makes, all of one kind and stream, as a single transfer.
  void as_one_transfer(const std::function<void()>& rows);

  /// Empties the caches, as Nsight Compute does before each kernel.
  void flush_caches();

  /// Makes the running or next launch throw ErrorKind::Interrupted. Safe in a signal handler.
  void interrupt();
  /// Has launches watch and clear this flag, which several devices may share, in place of their own.
  void share_interrupt(std::atomic<bool>& flag);

  /// Sees every later launch.
  void add_watcher(std::shared_ptr<LaunchWatcher> watcher);

  std::uint32_t stack_bytes = kDefaultStackBytes;  ///< cudaLimitStackSize
  Label label;                                     ///< Given to every launch and copy.
  WarpObserver observer;                           ///< If set, launches run on one thread.
  /// Receives what a launch printed, in block order, when it ends. Writes to standard output unless replaced.
  std::function<void(std::string_view)> print;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass::simt
