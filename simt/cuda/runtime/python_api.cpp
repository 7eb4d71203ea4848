// What toolkit/python/warpglass_hooks asks of the runtime, through ctypes.

#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {

extern "C" {

/// Ends the run with this message, and the status of what is not supported.
void __cudaRefuse(const char* message) {
  api([&](Runtime& /*runtime*/) { fail(ErrorKind::Unsupported, "{}", message); }, AfterFault::Works);
}

/// For a benchmark, which would otherwise have to overwrite L2 with a launch of its own.
cudaError_t __cudaFlushCaches() {
  return api([](Runtime& runtime) { runtime.gpu.flush_caches(); });
}

/// The simulated time of all kernels so far, and that of all copies and fills. Neither has the host's time in it.
cudaError_t __cudaGetBusyTime(double* kernel_ns, double* copy_ns) {
  return api([&](Runtime& runtime) {
    const Totals& totals = runtime.gpu.run().totals();
    pointee(kernel_ns) = totals.kernel_ns(runtime.gpu.spec()) + totals.host_memory_ns;
    pointee(copy_ns) = totals.copy_ns;
  });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
