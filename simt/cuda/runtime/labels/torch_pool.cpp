#include "simt/cuda/runtime/labels/torch_pool.h"

#include <atomic>
#include <span>

#include "simt/cuda/runtime/ending.h"
#include "simt/cuda/runtime/labels/torch_abi.h"
#include "simt/cuda/runtime/labels/torch_labels.h"
#include "simt/cuda/runtime/runtime.h"
#include "simt/exec/memory_pool.h"
#include "simt/instruments/step/step_recorder.h"

namespace warpglass::simt::cuda {
namespace {

struct PoolChange {
  DeviceAddress address = 0;
  Bytes bytes = 0;  ///< 0 for a block that is taken back.
  std::string origin;
  bool is_unwritten = false;
};

/// A kernel that has been set aside holds pointers to what the checkers know of its tensors, so these wait for its end.
std::vector<PoolChange>& waiting_changes() {
  static auto* const changes = new std::vector<PoolChange>;
  return *changes;
}

void apply_changes(Runtime& runtime) {
  if (runtime.queue.has_kernel_set_aside()) return;
  DeviceMemory& memory = runtime.gpu.memory();
  for (PoolChange& change : waiting_changes()) {
    const Allocation* segment = memory.find(change.address);
    if (change.bytes == 0) {
      memory.pool().take_back(change.address);
    } else if (segment != nullptr && segment->kind == MemoryKind::Device &&
               segment->holds(change.address, change.bytes)) {
      memory.pool().hand_out(*segment, change.address, change.bytes, std::move(change.origin));
      runtime.gpu.forget_writes(change.address);
      if (!change.is_unwritten) runtime.gpu.assume_written(change.address);
    }
  }
  waiting_changes().clear();
}

void block_handed_out(Runtime& runtime, DeviceAddress address, Bytes bytes) {
  runtime.gpu.steps().allocated(address, bytes, present_label());
  const SourceLine line = present_python_line();
  const std::string_view file = std::string_view(line.file).substr(line.file.rfind('/') + 1);
  waiting_changes().push_back(
      {address, bytes, line.line == 0 ? "" : fmt::format("from {}:{}", file, line.line), is_making_empty_tensor()});
}

void block_taken_back(Runtime& runtime, DeviceAddress address) {
  runtime.gpu.steps().freed(address);
  waiting_changes().push_back({.address = address});
}

/// For what the program does not know as a call.
void within_runtime(const auto& body) {
  if (!is_forked_from_simulator()) api(body, AfterFault::Works, {.name = "PyTorch's allocator", .is_own = true});
}

void on_pool_event(const torch_abi::PoolEvent& event) {
  using enum torch_abi::PoolEvent::Action;
  if (event.action != Allocate && event.action != Free) return;
  within_runtime([&](Runtime& runtime) {
    if (event.action == Allocate) {
      block_handed_out(runtime, event.address, event.bytes);
    } else {
      block_taken_back(runtime, event.address);
    }
    apply_changes(runtime);
  });
}

}  // namespace

std::optional<std::uint64_t> pool_version(Runtime& runtime) {
  const MemoryPool& pool = runtime.gpu.memory().pool();
  return pool.empty() || !waiting_changes().empty() ? std::nullopt : std::optional(pool.version());
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

/// Once PyTorch's native allocator has been initialised, and before it has handed anything out.
void __cudaWatchPool() {
  void* allocator =
      *torch_abi::find<std::atomic<void*>>("libc10_cuda.so", "_ZN3c104cuda20CUDACachingAllocator9allocatorE");
  torch_abi::AttachTracker** virtual_functions = *static_cast<torch_abi::AttachTracker***>(allocator);
  virtual_functions[torch_abi::kAttachTracker](allocator, on_pool_event);
}

/// The blocks that start at these addresses hold a model's weights, or the like.
void __cudaBlocksHold(Contents contents, const DeviceAddress* blocks, std::size_t count) {
  within_runtime([&](Runtime& runtime) {
    for (const DeviceAddress block : std::span(blocks, count)) runtime.gpu.steps().holds(block, contents);
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
}  // namespace warpglass::simt::cuda
