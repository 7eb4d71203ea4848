#include <cstdio>

#include "simt/cuda/driver/contexts.h"
#include "simt/cuda/runtime/device_properties.h"

namespace warpglass::simt::cuda {
namespace {

constexpr unsigned kContextApiVersion = 3020;
constexpr int kMostDeviceAttributes = 256;

template <class Body>
auto about_device(CUdevice device, const Body& body) {
  return [=](Runtime& runtime) {
    require_device(device);
    body(properties_of(runtime.gpu.spec()));
  };
}

void copy_text(const char* text, char* to, int room) {
  if (room <= 0) reject(CUDA_ERROR_INVALID_VALUE, "there is no room for the text");
  std::snprintf(&pointee(to), room, "%s", text);
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  const auto start = [&](Runtime& runtime) {
    if (flags != 0) reject(CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    runtime.is_driver_initialized = true;
  };
  return driver(start, Needs::Nothing);
}

// It starts no device, so a program can ask before it forks.
CUresult cuDriverGetVersion(int* version) {
  offer(version, CUDA_VERSION);
  return version != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuProfilerStart() {
  return driver([](Runtime& runtime) { runtime.set_profiling(true); });
}
CUresult cuProfilerStop() {
  return driver([](Runtime& runtime) { runtime.set_profiling(false); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver(about_device(ordinal, [&](const cudaDeviceProp&) { pointee(device) = 0; }), Needs::Init);
}

CUresult cuDeviceGetCount(int* count) {
  return driver([&](Runtime&) { cudaGetDeviceCount(count); }, Needs::Init);
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return driver(about_device(device, [&](const cudaDeviceProp& p) { copy_text(p.name, name, room); }), Needs::Init);
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return driver(about_device(device, [&](const cudaDeviceProp& p) { pointee(uuid) = p.uuid; }), Needs::Init);
}

CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice device) {
  return driver(about_device(device, [&](const cudaDeviceProp&) { copy_text("0000:00:00.0", id, room); }), Needs::Init);
}

CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
  const auto find = [&](Runtime&) {
    if (std::string_view(&pointee(id)).find_first_not_of("0:.") != std::string_view::npos)
      reject(CUDA_ERROR_INVALID_DEVICE, "there is no device at {}", id);
    pointee(device) = 0;
  };
  return driver(find, Needs::Init);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const auto describe = [&](const cudaDeviceProp& p) {
    const int number = attribute;
    if (number <= 0 || number >= kMostDeviceAttributes)
      reject(CUDA_ERROR_INVALID_VALUE, "attribute {} is unknown", number);
    pointee(value) = attribute_of(p, number).value_or(0);  // The rest describe features that the device lacks.
  };
  return driver(about_device(device, describe), Needs::Init);
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  const auto describe = [&](const cudaDeviceProp& p) {
    pointee(major) = p.major;
    pointee(minor) = p.minor;
  };
  return driver(about_device(device, describe), Needs::Init);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return driver(about_device(device, [&](const cudaDeviceProp& p) { pointee(bytes) = p.totalGlobalMem; }), Needs::Init);
}

CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  return driver([&](Runtime&) { cudaDeviceCanAccessPeer(can_access, device, peer); }, Needs::Init);
}

CUresult cuCtxGetApiVersion(CUcontext /*context*/, unsigned* version) {
  return driver([&](Runtime&) { pointee(version) = kContextApiVersion; }, Needs::Init);
}

CUresult cuCtxSynchronize() {
  return driver([](Runtime&) { cudaDeviceSynchronize(); });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return driver([&](Runtime&) { cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)); });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return driver([&](Runtime&) { cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value); });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* preference) {
  return driver([&](Runtime&) {
    cudaFuncCache chosen{};
    cudaDeviceGetCacheConfig(&chosen);
    pointee(preference) = static_cast<CUfunc_cache>(chosen);
  });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return driver([&](Runtime&) { cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(preference)); });
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  return driver([&](Runtime&) { pointee(config) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE; });
}

CUresult cuCtxSetSharedMemConfig(CUsharedconfig /*config*/) { return driver(kNoEffect); }

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return driver([&](Runtime&) { cudaDeviceGetStreamPriorityRange(least, greatest); });
}

CUresult cuCtxEnablePeerAccess(CUcontext /*peer*/, unsigned flags) {
  return driver([&](Runtime&) { cudaDeviceEnablePeerAccess(0, flags); });
}

CUresult cuCtxDisablePeerAccess(CUcontext /*peer*/) {
  return driver([](Runtime&) { cudaDeviceDisablePeerAccess(0); });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
