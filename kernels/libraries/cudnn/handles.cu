// cuDNN's handles, version and messages.
#include <cstdio>
#include <utility>

#include "kernels/libraries/cudnn/cudnn.cuh"

namespace cudnn {

constexpr int kVersion[] = {9, 10, 2};  // What PyTorch was built with.

extern "C" {

Status cudnnCreate(Context** handle) {
  return api([&] { pointee("the handle", handle) = Handles<Context>::add({}); });
}

Status cudnnDestroy(Context* handle) {
  return api([&] { Handles<Context>::remove(handle, kBadParameter); });
}

Status cudnnSetStream(Context* handle, cudaStream_t stream) {
  return api([&] { context_of(handle).stream = stream; });
}

Status cudnnGetStream(Context* handle, cudaStream_t* stream) {
  return api([&] { pointee("the stream", stream) = context_of(handle).stream; });
}

size_t cudnnGetVersion() { return kVersion[0] * 10000 + kVersion[1] * 100 + kVersion[2]; }
size_t cudnnGetCudartVersion() { return 12090; }

Status cudnnGetProperty(unsigned property, int* value) {
  return api([&] {
    require(property < std::size(kVersion), kBadParameter, property, " is not a libraryPropertyType");
    pointee("the value", value) = kVersion[property];
  });
}

const char* cudnnGetErrorString(Status status) { return name_of(status); }

void cudnnGetLastErrorString(char* message, size_t bytes) {
  std::snprintf(message, bytes, "%s", std::exchange(last_cause(), "").c_str());
}

}  // extern "C"
}  // namespace cudnn
