// Stream compaction: the positions at which a mask is true, in order. The mask is cut into chunks, a warp for each.
// One launch counts, so that the next knows where each chunk's positions go.
#include "kernels/common.cuh"

// Calls visit(position, found) for each 32 elements of this warp's chunk. `found` has a bit for each that is true.
template <class Visit>
__device__ void for_my_chunk(const bool* mask, unsigned length, unsigned chunk, Visit visit) {
  const unsigned begin = row_in_grid() * chunk, end = min(begin + chunk, length);
#pragma unroll 1
  for (unsigned first = begin; first < end; first += kWarp) {
    const unsigned position = first + threadIdx.x;
    visit(position, __ballot_sync(kAllLanes, position < end && mask[position]));
  }
}

__global__ void tensor_nonzero_count(Index* counts, const bool* mask, unsigned length, unsigned chunk) {
  if (row_in_grid() * chunk >= length) return;
  unsigned count = 0;
  for_my_chunk(mask, length, chunk, [&](unsigned, unsigned found) { count += __popc(found); });
  if (threadIdx.x == 0) counts[row_in_grid()] = count;
}

__global__ void tensor_nonzero(Index* out, const Index* counts, const bool* mask, unsigned length, unsigned chunk) {
  if (row_in_grid() * chunk >= length) return;
  unsigned next = 0;
#pragma unroll 1
  for (unsigned earlier = threadIdx.x; earlier < row_in_grid(); earlier += kWarp) next += counts[earlier];
  next = across_warp<op::Sum>(next);
  const unsigned my_bit = 1U << threadIdx.x;
  for_my_chunk(mask, length, chunk, [&](unsigned position, unsigned found) {
    if (found & my_bit) out[next + __popc(found & (my_bit - 1))] = position;
    next += __popc(found);
  });
}
