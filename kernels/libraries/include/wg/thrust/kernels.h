// The three kernels under all of Thrust. They know nothing of iterators: `load(i)` gives element i.
#pragma once

/// Tells the runtime that a kernel is not the program's own, so that it gets no advice.
// Weak, so that a Makefile can link against NVIDIA's libcudart.so.13, for which ours then stands in.
extern "C" __attribute__((weak)) void __cudaLibraryKernel(const void* stub);

namespace thrust::detail {

constexpr int kBlock = 256;

#ifdef __CUDACC__

template <class T>
__device__ T from_lane_below(T value, int distance) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_up_sync(0xffffffff, word, distance);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

/// Room in shared memory for objects that have constructors.
template <class T, int kCount>
struct Slots {
  alignas(T) unsigned char bytes[kCount * sizeof(T)];
  __device__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

/// Combines, in order, the values of this thread and all before it. `op` needs no identity: threads that have nothing
/// to add bring any valid value, which reaches only the threads after them. A barrier must separate two calls.
template <class T, class Op>
__device__ T scan_block(T value, Op& op) {
  __shared__ Slots<T, kBlock / 32> of_warps;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    T earlier = from_lane_below(value, distance);
    if (lane >= distance) value = op(earlier, value);
  }
  if (lane == 31) of_warps[warp] = value;
  __syncthreads();
#pragma unroll 1
  for (int other = warp - 1; other >= 0; --other) value = op(of_warps[other], value);
  return value;
}

template <class Body>
__global__ void for_each_kernel(ptrdiff_t n, Body body) {
  const ptrdiff_t i = ptrdiff_t{blockIdx.x} * kBlock + threadIdx.x;
  if (i < n) body(i);
}

/// Leaves one total for each block.
template <class T, class Load, class Op>
__global__ void reduce_kernel(T* totals, ptrdiff_t n, Load load, Op op) {
  const ptrdiff_t corner = ptrdiff_t{blockIdx.x} * kBlock, own = corner + threadIdx.x,
                  step = ptrdiff_t{gridDim.x} * kBlock;
  T total = load(own < n ? own : corner);
  for (ptrdiff_t i = own + step; i < n; i += step) {
    T next = load(i);
    total = op(total, next);
  }
  total = scan_block(total, op);
  if (own == (corner + kBlock < n ? corner + kBlock : n) - 1) totals[blockIdx.x] = total;
}

/// Each block scans `chunk` elements as if there were none before them, and leaves their total.
template <class T, class Load, class Op>
__global__ void scan_kernel(T* out, T* totals, ptrdiff_t n, ptrdiff_t chunk, Load load, Op op) {
  __shared__ Slots<T, 1> carried;
  const ptrdiff_t begin = blockIdx.x * chunk, end = begin + chunk < n ? begin + chunk : n;
  for (ptrdiff_t corner = begin; corner < end; corner += kBlock) {
    const ptrdiff_t i = corner + threadIdx.x;
    T value = load(i < end ? i : corner);
    if (threadIdx.x == 0 && corner > begin) value = op(carried[0], value);
    value = scan_block(value, op);
    if (i < end) out[i] = value;
    if (i == end - 1) totals[blockIdx.x] = value;
    if (threadIdx.x == kBlock - 1) carried[0] = value;
    __syncthreads();
  }
}

#define __WG_LAUNCH(kernel, blocks, stream, ...) launch(kernel, blocks, stream, __VA_ARGS__)

template <class... Parameters>
void launch(void (*kernel)(Parameters...), ptrdiff_t blocks, cudaStream_t stream,
            std::common_type_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  if (__cudaLibraryKernel) __cudaLibraryKernel(reinterpret_cast<const void*>(kernel));
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(blocks), dim3(kBlock), pointers, 0, stream));
}

#else

#define __WG_LAUNCH(kernel, blocks, stream, ...) \
  static_assert(!kOnDevice, "Thrust's algorithms run on the device only from a .cu file")

#endif

}  // namespace thrust::detail
