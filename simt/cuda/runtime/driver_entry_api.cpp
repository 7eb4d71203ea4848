// How a program that links only the runtime finds the driver's functions.

#include <dlfcn.h>

#include "simt/cuda/runtime/runtime.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

auto finding_entry_point(const char* name, void** function, unsigned version, unsigned long long flags,
                         cudaDriverEntryPointQueryResult* status) {
  return [=](Runtime& /*runtime*/) {
    // The driver is built on the runtime, which therefore cannot link it.
    static void* const driver = ::dlopen((toolkit_folder() / "lib64/libwarpglass_cuda.so").c_str(), RTLD_NOW);
    if (driver == nullptr) reject(cudaErrorInsufficientDriver, "libwarpglass_cuda.so cannot be loaded");
    if (version > CUDART_VERSION) reject(cudaErrorInvalidValue, "the driver is older than release {}", version);
    using Find = int (*)(const char*, void**, int, unsigned long long, cudaDriverEntryPointQueryResult*);
    const auto find = reinterpret_cast<Find>(::dlsym(driver, "cuGetProcAddress_v2"));
    find(&pointee(name), &pointee(function), static_cast<int>(version), flags, status);
  };
}

}  // namespace

extern "C" {

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  constexpr unsigned kLastReleaseWithThisCall = 12090;
  return api(finding_entry_point(name, function, kLastReleaseWithThisCall, flags, status), AfterFault::Works);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return api(finding_entry_point(name, function, version, flags, status), AfterFault::Works);
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
