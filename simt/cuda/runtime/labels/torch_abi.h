// The little of PyTorch 2.10's C++ interface that the profile needs: its observers of operators and of memory. The
// simulator builds without PyTorch, so the layouts are restated here; tests/pytorch checks what is read by them.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace warpglass::simt::cuda::torch_abi {

/// at::RecordScope
enum class Scope : std::uint8_t { Operator = 0, BackwardNode = 1, User = 7, Count = 10 };

/// at::RecordFunction
struct Record {
  std::array<std::byte, 200> before_sequence_number;
  std::int64_t sequence_number;  ///< Of a backward node.
  std::array<std::byte, 96> before_forward_thread;
  std::uint64_t forward_thread;  ///< The one that made the node.
};

/// at::ObserverContext
struct Context {
  virtual ~Context() = default;
};

/// at::RecordFunctionCallback
struct Observer {
  std::unique_ptr<Context> (*start)(const Record&) = nullptr;
  void (*end)(const Record&, Context*) = nullptr;
  double sampling_probability = 1;
  std::array<bool, static_cast<std::size_t>(Scope::Count)> scopes{};
  std::array<bool, 3> needs_inputs_outputs_and_ids{};
};

/// c10::cuda::CUDACachingAllocator::TraceEntry
struct PoolEvent {
  enum class Action : int { Allocate, Free };

  Action action;
  std::uint64_t address;
  std::array<std::byte, 24> context_and_stream;
  std::uint64_t bytes;  ///< As asked for, and not rounded.
};

/// The index of CUDAAllocator::attachAllocatorTraceTracker among that class's virtual functions.
inline constexpr std::size_t kAttachTracker = 44;
using AttachTracker = void(void* allocator, std::function<void(const PoolEvent&)> tracker);

/// Null unless the library is loaded and has it.
template <class T>
T* find(const char* library, const char* symbol) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? reinterpret_cast<T*>(::dlsym(handle, symbol)) : nullptr;
}

struct Functions {
  static constexpr const char* kLibrary = "libtorch_cpu.so";

  std::uint64_t (*add_observer)(Observer) =
      find<std::uint64_t(Observer)>(kLibrary, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
  const char* (*name_of)(const Record&) = find<const char*(const Record&)>(kLibrary, "_ZNK2at14RecordFunction4nameEv");
  /// That of the next backward node that this thread makes.
  std::uint64_t (*next_sequence_number)() = find<std::uint64_t()>(kLibrary, "_ZN2at15sequence_number4peekEv");
  std::uint64_t (*thread_id)() = find<std::uint64_t()>(kLibrary, "_ZN2at14RecordFunction15currentThreadIdEv");
  bool (*is_grad_enabled)() = find<bool()>(kLibrary, "_ZN3c108GradMode10is_enabledEv");
};

}  // namespace warpglass::simt::cuda::torch_abi
