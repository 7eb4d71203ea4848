#include "simt/cuda/runtime/library_api.h"

#include "simt/cuda/runtime/launches.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {

extern "C" {

void __cudaLibraryFailure(const char* function, const void* site, const char* status, const char* cause) {
  const cudaError_t runtimes_own = last_error();
  const auto failing = [&](Runtime& /*runtime*/) { throw ApiError{cudaErrorUnknown, cause, status}; };
  api(failing, AfterFault::Works, {function, site});
  last_error() = runtimes_own;
}

void __cudaLibraryKernel(const void* stub) {
  api([&](Runtime& runtime) { kernel_of(runtime, stub).is_stand_in = true; }, AfterFault::Works);
}

void __cudaLibraryMemory(const void* allocation) {
  // What the driver allocates goes with its context, and is never reported.
  api([&](Runtime& runtime) { runtime.allocators.at(address_of(allocation)).is_driver = true; }, AfterFault::Works);
}

void __cudaLibraryRefusal(const char* what) {
  api([&](Runtime& /*runtime*/) { fail(ErrorKind::Unsupported, "{} is not supported", what); }, AfterFault::Works);
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
