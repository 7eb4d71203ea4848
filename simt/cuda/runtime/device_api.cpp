#include <array>
#include <cstdio>

#include "simt/base/units.h"
#include "simt/cuda/runtime/device_properties.h"
#include "simt/cuda/runtime/runtime.h"
#include "simt/exec/device_heap.h"

namespace warpglass::simt::cuda {
namespace {

constexpr int kLastDeviceAttribute = 147;           // In CUDA 13.0.
constexpr std::size_t kMostStackBytes = 512 << 10;  // The programming guide's limit on a thread's local memory.

/// Settings that programs can read back. The Gpu holds the limits that change anything in the simulator.
struct DeviceSettings {
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  std::array<std::size_t, cudaLimitPersistingL2CacheSize + 1> limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

  std::size_t& limit(cudaLimit which) {
    if (static_cast<std::size_t>(which) >= limits.size()) reject(cudaErrorUnsupportedLimit, "there is no such limit");
    return limits[which];
  }
} device_settings;

template <class T>
auto answer(T* result, std::type_identity_t<T> value) {
  return [=](Runtime& /*runtime*/) { pointee(result) = value; };
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return api(answer(count, 1), AfterFault::Works); }
cudaError_t cudaGetDevice(int* device) { return api(answer(device, 0), AfterFault::Works); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return api(answer(device, 0)); }
cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

// It starts no device, so a program can ask before it forks.
cudaError_t cudaRuntimeGetVersion(int* version) {
  if (version == nullptr) return last_error() = cudaErrorInvalidValue;
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return api([&](Runtime&) { require_device(device); }, AfterFault::Works);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const auto describe = [&](Runtime& runtime) {
    require_device(device);
    pointee(properties) = properties_for_program(runtime.gpu.spec());
  };
  return api(describe, AfterFault::Works);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const auto describe = [&](Runtime& runtime) {
    require_device(device);
    const int number = attribute;
    const std::optional<int> known = attribute_of(properties_of(runtime.gpu.spec()), number);
    if (!known && number > 0 && number <= kLastDeviceAttribute)
      fail(ErrorKind::Unsupported, "device attribute {} is not supported", number);
    if (!known) reject(cudaErrorInvalidValue, "attribute {} is unknown", number);
    pointee(value) = *known;
  };
  return api(describe, AfterFault::Works);
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return api([&](Runtime& runtime) {
    require_device(device);
    const cudaDeviceProp p = properties_of(runtime.gpu.spec());
    if (length <= 0) reject(cudaErrorInvalidValue, "there is no room for the id");
    std::snprintf(&pointee(id), length, "%04x:%02x:%02x.0", p.pciDomainID, p.pciBusID, p.pciDeviceID);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) { return api(answer(&device_settings.flags, flags)); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return api(answer(flags, device_settings.flags)); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api(answer(&device_settings.cache, preference));
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api(answer(preference, device_settings.cache));
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*config*/) { return api(kNoEffect); }
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return api(answer(config, cudaSharedMemBankSizeFourByte));
}
cudaError_t cudaCtxResetPersistingL2Cache() { return api(kNoEffect); }
cudaError_t cudaProfilerStart() {
  return api([](Runtime& runtime) { runtime.set_profiling(true); });
}
cudaError_t cudaProfilerStop() {
  return api([](Runtime& runtime) { runtime.set_profiling(false); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api([&](Runtime& runtime) {
    if (limit == cudaLimitStackSize) {
      if (value > kMostStackBytes)
        reject(cudaErrorInvalidValue, "a thread's stack can have {} bytes, not {}", kMostStackBytes, value);
      runtime.gpu.stack_bytes = round_up<std::uint32_t>(value, 16);
    }
    if (limit == cudaLimitMallocHeapSize) {
      if (runtime.gpu.memory().heap().is_in_use())
        reject(cudaErrorInvalidValue, "the heap's size cannot change once a kernel has used malloc or new");
      if (value > runtime.gpu.memory().capacity())
        reject(cudaErrorMemoryAllocation, "the device has only {} bytes", runtime.gpu.memory().capacity());
      runtime.gpu.heap_bytes = value;
    }
    if (limit == cudaLimitDevRuntimePendingLaunchCount) runtime.gpu.pending_launches = value;
    device_settings.limit(limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api([&](Runtime& runtime) {
    pointee(value) = limit == cudaLimitStackSize ? runtime.gpu.stack_bytes : device_settings.limit(limit);
    if (limit == cudaLimitMallocHeapSize) *value = runtime.gpu.heap_bytes;
    if (limit == cudaLimitDevRuntimePendingLaunchCount) *value = runtime.gpu.pending_launches;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return api([&](Runtime&) {
    require_device(device);
    require_device(peer);
    pointee(can_access) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return api([](Runtime&) { reject(cudaErrorInvalidDevice, "there is only one device"); });
}

cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) {
  return api([](Runtime&) { reject(cudaErrorInvalidDevice, "there is only one device"); });
}

cudaError_t cudaDeviceSynchronize() {
  return api([](Runtime& runtime) {
    refuse_if_any_capture(runtime);
    runtime.synchronize(runtime.queue.outstanding(), kDefaultStream);
    runtime.host.gather_threads();
  });
}

cudaError_t cudaDeviceReset() {
  const auto reset = [](Runtime& runtime) {
    runtime.reset();
    device_settings = {};
  };
  return api(reset, AfterFault::Works);
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
