// As programs for NVRTC do, it defines what the standard headers would.
typedef long long int64_t;
namespace std {
template <class A, class B>
struct is_same {};
}  // namespace std

#include <cuComplex.h>

#include "lib/factor.h"

namespace ops {

#ifdef UNMARKED
#define DEVICE
#else
#define DEVICE __device__
#endif

DEVICE int last;
DEVICE int times(int64_t a, int b) {
  static const int kSigns[] = {1, -1};
  return std::move(a) * b * kSigns[b < 0];
}

template <class T, int Times>
__global__ void scale(T* values) {
  __shared__ T staged[8];
  staged[threadIdx.x] = times(threadIdx.x, Times * kFactor) + OFFSET;
  __syncthreads();
  values[threadIdx.x + SHIFT] = staged[threadIdx.x];  // store
  if (threadIdx.x == 0) last = __CUDA_ARCH__;
}

}  // namespace ops
