// Misused barriers and masks, and reads of what was never written, each beside the correct kernel that it resembles.
#include <cuda_pipeline.h>

#define KERNEL(name) extern "C" __global__ void name(int* data, int* fresh)
#define T threadIdx.x

constexpr unsigned kAll = 0xFFFFFFFF;

KERNEL(two_places) {
  if (T < 16 * blockDim.x / 32) {
    data[T] = 1;
    __syncthreads();  // two_places: first
    data[T + 64] = 2;
  } else {
    __syncthreads();  // two_places: second
    atomicAdd(&data[128], 1);
  }
}
KERNEL(skipped) {
  if (T < blockDim.x / 2) {
    __syncthreads();  // skipped: barrier
  }
  fresh[T] = T;
}
KERNEL(skipped_in_loop) {
  __shared__ int part[64];
  part[T] = T;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (T < half) {
      part[T] += part[T + half];
      __syncthreads();  // skipped_in_loop: barrier
    }
  }
  if (T == 0) fresh[0] = part[0];
}
KERNEL(uneven_trips) {
  int sum = 0;
#pragma nounroll
  for (int i = T; i < 96; i += blockDim.x) {
    sum += data[i];
    __syncthreads();  // uneven_trips: barrier
  }
  fresh[T] = sum;
}

KERNEL(returns_early) {
  if (T >= 20) return;
  data[T] = T;
  __syncthreads();
  fresh[T] = data[19 - T];
}
KERNEL(stores_and_returns) {
  if (T >= 20) {
    fresh[T] = 0;
    return;
  }
  data[T] = T;
  __syncthreads();
  fresh[T] = data[19 - T];
}
KERNEL(returns_in_loop) {
  for (int round = 0; round < 9 + data[0]; ++round) {
    if (round % 3 == 0) __syncthreads();
    if (T % 16 == round) return;
    data[64 + T] += round;
  }
  fresh[T] = 1;
}
KERNEL(whole_blocks_skip) {
  if (blockIdx.x == 0) __syncthreads();
  fresh[blockIdx.x * blockDim.x + T] = __syncthreads_count(T < 3);
}

KERNEL(own_lane_missing) {
  fresh[T] = __ballot_sync(0xFFFF, T % 2);  // own_lane_missing: call
}
KERNEL(masks_differ) {
  __syncwarp(T < 16 ? 0xFFFF : kAll);  // masks_differ: call
}
KERNEL(mask_too_wide) {
  int value = T;
  if (T < 16) {
    value += __shfl_xor_sync(kAll, value, 8);  // mask_too_wide: call
  }
  fresh[T] = value;
}
KERNEL(matrix_product) {
  if (T >= 64) return;
  double low = 0, high = 0;
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"  // matrix_product: call
      : "+d"(low), "+d"(high)
      : "d"(1.0 * T));
  fresh[T] = low + high;
}
KERNEL(others_at_barrier) {
  if (T < 16) {
    __syncwarp();  // others_at_barrier: call
  }
  __syncthreads();
}
KERNEL(right_masks) {
  int value = T;
  const unsigned mask = __ballot_sync(kAll, T % 32 < 20);
  if (T % 32 < 20) value += __shfl_down_sync(mask, value, 4);
  if (T % 2 == 0) {
    data[T] = 1;
    __syncwarp();
  } else {
    __syncwarp();
    value += data[T - 1];
  }
  if (T % 32 >= 24) return;
  fresh[T] = __shfl_sync(kAll, value, 0);
}

KERNEL(reads_fresh) {
  data[T] = fresh[T];  // reads_fresh: read
}
KERNEL(adds_to_fresh) {
  atomicAdd(&fresh[0], 1);  // adds_to_fresh: add
  atomicExch(&fresh[1], 1);
}
KERNEL(triples_fresh) { data[T] = fresh[T] * 3; }
KERNEL(writes_fresh) { fresh[T] = T; }
KERNEL(short_tile) {
  __shared__ __align__(16) int tile[64];
  if (T < 63 || blockIdx.x == 0) tile[T] = T + data[0];
  __syncthreads();
  const int* four = &tile[T / 4 * 4];
  fresh[blockIdx.x * 64 + T] = four[0] + four[1] + four[2] + four[3];  // short_tile: read
}

struct alignas(16) Padded {
  int number;
  char letter;
  short small;
  int last;
};
KERNEL(padded) {
  Padded* all = reinterpret_cast<Padded*>(fresh);
  all[T].number = all[T].last = T;
  all[T].letter = 'a';
  all[T].small = 1;
  __syncthreads();
  reinterpret_cast<Padded*>(data)[T] = all[blockDim.x - 1 - T];
}

__device__ int initialised[2] = {1, 2}, zeroed[2];
KERNEL(reads_variables) { data[T] = initialised[T] + zeroed[T]; }

KERNEL(unaligned_barriers) {
  __shared__ int tile[64];
  if (T < 32) {
    tile[T] = T;
    asm volatile("barrier.sync 0;" ::: "memory");
  } else {
    asm volatile("barrier.sync 0; // other" ::: "memory");
    data[T] = tile[T - 32];
  }
}

// Two groups of copies, after which a thread reads what another warp copied in the first.
#define COPY(tile) (__pipeline_memcpy_async(&(tile)[T], data + T, sizeof(int)), __pipeline_commit())

KERNEL(awaited_copy) {
  __shared__ int first[64], second[64];
  COPY(first), COPY(second);
  __pipeline_wait_prior(1);
  __syncthreads();
  fresh[T] = first[63 - T];
}

KERNEL(copy_under_way) {
  __shared__ int first[64], second[64];
  COPY(first);
  COPY(second);  // copy_under_way: copy
  __pipeline_wait_prior(1);
  __syncthreads();
  fresh[T] = second[T];  // copy_under_way: read
}

KERNEL(wait_after_barrier) {
  __shared__ int tile[64];
  COPY(tile);  // wait_after_barrier: copy
  __syncthreads();
  __pipeline_wait_prior(0);
  data[64 + T] = tile[T];
  fresh[T] = tile[63 - T];  // wait_after_barrier: read
}

KERNEL(store_under_copy) {
  __shared__ int tile[64];
  COPY(tile);   // store_under_copy: copy
  tile[T] = 1;  // store_under_copy: store
  __pipeline_wait_prior(0);
  fresh[T] = tile[T];
}
