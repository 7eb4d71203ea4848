// Values that come from a thread's position, and so need no copy from the host.
#include "kernels/common.cuh"

// A thread for each four elements.
template <class T>
__global__ void tensor_fill(T* out, T value, unsigned count) {
  const unsigned first = 4 * thread_in_grid();
  if (first + 4 <= count) return store_quad(out + first, four_of(value));
#pragma unroll 1
  for (unsigned i = first; i < count; ++i) out[i] = value;
}

__global__ void tensor_arange(Index* out, unsigned count) {
  const unsigned i = thread_in_grid();
  if (i < count) out[i] = i;
}

template <class T>
__global__ void tensor_dropout(T* out, const T* in, unsigned count, unsigned long long key, unsigned threshold,
                               T scale) {
  const unsigned i = thread_in_grid();
  if (i >= count) return;
  const T kept = in[i] * scale;
  out[i] = op::random_bits(key, i) < threshold ? 0 : kept;
}

#define FILL(T) INSTANTIATE(tensor_fill(T*, T, unsigned))
#define DROPOUT(T) INSTANTIATE(tensor_dropout(T*, const T*, unsigned, unsigned long long, unsigned, T))
FOR_DTYPES(All, FILL)
FOR_DTYPES(Floats, DROPOUT)
