#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <map>
#include <string>

#include "simt/base/error.h"

namespace warpglass::simt::cuda {

/// Ends a call of the runtime API with this result.
struct ApiError {
  cudaError_t code = cudaErrorUnknown;
  std::string cause;  ///< Empty if the code is no news: work that is not done, or a fault that has been reported.
  const char* library_status = nullptr;  ///< Shown in place of the code, for the driver, cuBLAS or cuRAND.
};

const char* error_name(cudaError_t code);
const char* error_text(cudaError_t code);

template <class... Args>
[[noreturn]] void reject(cudaError_t code, fmt::format_string<Args...> format, Args&&... args) {
  throw ApiError{code, fmt::format(format, std::forward<Args>(args)...)};
}

/// What an argument points to.
template <class T>
T& pointee(T* pointer) {
  if (pointer == nullptr) reject(cudaErrorInvalidValue, "an argument is a null pointer");
  return *pointer;
}

/// Objects that a program knows by opaque handles. Handles are numbers that are not reused, so stale ones are caught.
template <class Handle, class T>
class Handles {
 public:
  explicit Handles(const char* noun) : noun_(noun) {}

  Handle add(T object) {
    objects_.emplace(++last_, std::move(object));
    return reinterpret_cast<Handle>(last_);
  }

  T& at(const void* handle) {
    const auto found = objects_.find(reinterpret_cast<std::uintptr_t>(handle));
    if (found == objects_.end())
      reject(cudaErrorInvalidResourceHandle, "the {} was never created, or has been destroyed", noun_);
    return found->second;
  }

  void remove(Handle handle) {
    at(handle);
    objects_.erase(reinterpret_cast<std::uintptr_t>(handle));
  }

  std::map<std::uintptr_t, T>& all() { return objects_; }

 private:
  const char* noun_;
  std::uintptr_t last_ = 0x100;  // Clear of the default streams' handles.
  std::map<std::uintptr_t, T> objects_;
};

}  // namespace warpglass::simt::cuda
