// The twins that include/wg/per_thread_stream.h lists.

#include <utility>

#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {
namespace {

template <auto Function>
struct Twin;

template <class... Parameters, cudaError_t (*Function)(Parameters...)>
struct Twin<Function> {
  static cudaError_t call(Parameters... arguments) {
    per_thread_site() = __builtin_return_address(0);
    return Function(arguments...);
  }
};

}  // namespace

extern "C" {

// Nvcc's stubs launch through this.
// NOLINTNEXTLINE(readability-redundant-declaration): only a unity build has seen it already.
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream);

// An indirect function lets a C symbol stand for an instance of a template, so no signature is written twice.
// NOLINTBEGIN(readability-identifier-naming, misc-use-anonymous-namespace)
#define WARPGLASS_DEFINE_TWIN(name, suffix)                                  \
  static decltype(&(name)) resolve_##name() { return &Twin<&(name)>::call; } \
  [[gnu::ifunc("resolve_" #name)]] decltype(name) name##suffix;
__WG_PER_THREAD_TWINS(WARPGLASS_DEFINE_TWIN)
WARPGLASS_DEFINE_TWIN(__cudaLaunchKernel, _ptsz)
// NOLINTEND(readability-identifier-naming, misc-use-anonymous-namespace)

}  // extern "C"
}  // namespace warpglass::simt::cuda
