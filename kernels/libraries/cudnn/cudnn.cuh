// What the parts of cuDNN share: the handle, and errors. The numbers are those of cuDNN 9's API.
#pragma once

#include "kernels/libraries/library.cuh"

using namespace library;

namespace cudnn {

enum Status : int { kSuccess = 0, kBadParameter = 2000, kAllocationFailed = 4004, kExecutionFailed = 5000 };

struct Context {
  cudaStream_t stream = nullptr;
};

inline Context& context_of(Context* handle) { return Handles<Context>::at(handle, kBadParameter); }

inline const char* name_of(Status status) {
  switch (status) {
    case kSuccess: return "CUDNN_STATUS_SUCCESS";
    case kBadParameter: return "CUDNN_STATUS_BAD_PARAM";
    case kAllocationFailed: return "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED";
    case kExecutionFailed: return "CUDNN_STATUS_EXECUTION_FAILED";
  }
  return "CUDNN_UNKNOWN_STATUS";
}

template <class Body>
Status api(const Body& body, const char* name = __builtin_FUNCTION(), const void* site = __builtin_return_address(0)) {
  return status_of<Status>(body, {name_of, kAllocationFailed, kExecutionFailed}, name, site);
}

template <class T>
T& pointee(const char* name, T* pointer) {
  require(pointer != nullptr, kBadParameter, name, " is a null pointer");
  return *pointer;
}

}  // namespace cudnn
