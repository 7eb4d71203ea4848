// libcudart.so.12 is the same library as libcudart.so.13. These are the functions whose names, arguments or structures
// differ in CUDA 12. toolkit/alias-symbols exports NAME_in_12 as CUDA 12's NAME.

#include <cstddef>
#include <cstring>

#include "simt/cuda/runtime/device_properties.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {
namespace {

constexpr int kCuda12Version = 12090;
constexpr std::size_t kCuda12PropertyBytes = 1032;

/// CUDA 12 has eight fields among the others that 13 dropped, and that our structure keeps at its end.
void write_cuda12_properties(const cudaDeviceProp& p, std::byte* to) {
  std::memset(to, 0, kCuda12PropertyBytes);
  std::size_t end = 0;
  const auto append = [&](const auto& first, const auto& last) {
    const auto* begin = reinterpret_cast<const std::byte*>(&first);
    const std::size_t bytes = reinterpret_cast<const std::byte*>(&last + 1) - begin;
    std::memcpy(to + end, begin, bytes);
    end += bytes;
  };
  // A run of ints may end short of the size_t that follows it.
  const auto append_aligned = [&](const std::size_t& first, const auto& last) {
    end = round_up(end, alignof(std::size_t));
    append(first, last);
  };
  const auto append_one = [&](const int& field) { append(field, field); };
  append(p.name, p.maxGridSize);
  append_one(p.clockRate);
  append_aligned(p.totalConstMem, p.texturePitchAlignment);
  append_one(p.deviceOverlap);
  append_one(p.multiProcessorCount);
  append_one(p.kernelExecTimeoutEnabled);
  append(p.integrated, p.canMapHostMemory);
  append_one(p.computeMode);
  append(p.maxTexture1D, p.maxTexture1DMipmap);
  append_one(p.maxTexture1DLinear);
  append(p.maxTexture2D, p.maxSurfaceCubemapLayered);
  append_aligned(p.surfaceAlignment, p.unifiedAddressing);
  append_one(p.memoryClockRate);
  append(p.memoryBusWidth, p.localL1CacheSupported);
  append_aligned(p.sharedMemPerMultiprocessor, p.hostNativeAtomicSupported);
  append_one(p.singleToDoublePrecisionPerfRatio);
  append(p.pageableMemoryAccess, p.cooperativeLaunch);
  append_one(p.cooperativeMultiDeviceLaunch);
  append_aligned(p.sharedMemPerBlockOptin, p.unifiedFunctionPointers);
}

cudaMemLocation location_of_device(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

}  // namespace

extern "C" {

// NOLINTBEGIN(readability-identifier-naming)
cudaError_t cudaRuntimeGetVersion_in_12(int* version) {
  const cudaError_t result = cudaRuntimeGetVersion(version);
  if (result == cudaSuccess) *version = kCuda12Version;
  return result;
}

cudaError_t cudaGetDeviceProperties_v2(std::byte* properties, int device) {
  const auto describe = [&](Runtime& runtime) {
    require_device(device);
    write_cuda12_properties(properties_for_program(runtime.gpu.spec()), &pointee(properties));
  };
  return api(describe, AfterFault::Works, {"cudaGetDeviceProperties", __builtin_return_address(0)});
}
cudaError_t cudaGetDeviceProperties_in_12(std::byte* properties, int device) {
  return cudaGetDeviceProperties_v2(properties, device);
}

cudaError_t cudaPointerGetAttributes_in_12(void* attributes, const void* pointer) {
  cudaPointerAttributes longer{};
  const cudaError_t result = cudaPointerGetAttributes(attributes != nullptr ? &longer : nullptr, pointer);
  if (attributes != nullptr) std::memcpy(attributes, &longer, offsetof(cudaPointerAttributes, reserved));
  return result;
}

cudaError_t cudaMemAdvise_in_12(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_of_device(device));
}
cudaError_t cudaMemPrefetchAsync_in_12(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location_of_device(device), 0, stream);
}
cudaError_t cudaMemPrefetchAsync_ptsz_in_12(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync_in_12(pointer, bytes, device, stream != nullptr ? stream : cudaStreamPerThread);
}

cudaError_t cudaGraphAddDependencies_in_12(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                           size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}
cudaError_t cudaGraphNodeGetDependencies_in_12(cudaGraphNode_t node, cudaGraphNode_t* after, size_t* count) {
  return cudaGraphNodeGetDependencies(node, after, nullptr, count);
}

cudaError_t cudaStreamGetCaptureInfo_in_12(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                           unsigned long long* id) {
  return cudaStreamGetCaptureInfo(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}
cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** after, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
}

// CUDA 13 kept the last version of each of these, without its suffix.
cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** after,
                                        const cudaGraphEdgeData** edges, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, edges, count);
}
cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
cudaError_t cudaMemAdvise_v2(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  return cudaMemAdvise(pointer, bytes, advice, location);
}
cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t bytes, cudaMemLocation location, unsigned flags,
                                    cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location, flags, stream);
}

cudaError_t cudaThreadSynchronize_in_12() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit_in_12() { return cudaDeviceReset(); }
cudaError_t cudaThreadSetLimit_in_12(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetLimit_in_12(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetCacheConfig_in_12(cudaFuncCache preference) { return cudaDeviceSetCacheConfig(preference); }
cudaError_t cudaThreadGetCacheConfig_in_12(cudaFuncCache* preference) { return cudaDeviceGetCacheConfig(preference); }
// NOLINTEND(readability-identifier-naming)

}  // extern "C"
}  // namespace warpglass::simt::cuda
