__global__ void collatz(int* out) {
  unsigned n = threadIdx.x + 1, steps = 0;
  while (n != 1) {
    n = n % 2 ? 3 * n + 1 : n / 2;
    ++steps;
  }
  out[threadIdx.x] = steps;
  out[64 + threadIdx.x] = __activemask();
}

__global__ void reverse_after_early_exit(int* out, int n) {
  __shared__ int values[128];
  if (threadIdx.x >= n) return;
  values[threadIdx.x] = threadIdx.x * 3;
  __syncthreads();
  out[threadIdx.x] = values[n - 1 - threadIdx.x];
}

__global__ void voting_barriers(int* out) {
  const int count = __syncthreads_count(threadIdx.x % 3 == 0);
  const int all = __syncthreads_and(threadIdx.x < 99);
  const int any = __syncthreads_or(threadIdx.x == 99);
  if (threadIdx.x == 40) out[0] = count, out[1] = all, out[2] = any;
}

__global__ void exchange(int* out) {
  const int lane = threadIdx.x;
  int only_first;
  if (lane == 0) only_first = 1234;
  out[lane] = __shfl_sync(~0u, only_first, 0);
  out[32 + lane] = __shfl_down_sync(~0u, lane, 3, 8);
  out[64 + lane] = __shfl_up_sync(~0u, lane, 2);
  out[96 + lane] = __shfl_xor_sync(~0u, lane, 5);
  out[128 + lane] = __ballot_sync(~0u, lane % 4 == 1);
}

__global__ void exchange_across_branches(int* out) {
  const int lane = threadIdx.x;
  if (lane % 2) {
    out[lane] = __shfl_xor_sync(~0u, lane * 10, 1);
  } else {
    out[32 + lane] = -__shfl_xor_sync(~0u, lane + 100, 1);
  }
}

__global__ void take_tickets(int* counter, int* tickets) {
  tickets[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(counter, 1);
}

__global__ void histogram(int* out) {
  __shared__ int bins[7];
  if (threadIdx.x < 7) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[(blockIdx.x * blockDim.x + threadIdx.x) % 7], 1);
  __syncthreads();
  if (threadIdx.x < 7) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void lock(int* state, bool release) {
  while (atomicCAS(&state[0], 0, 1) != 0) continue;
  __threadfence();
  volatile int* counter = &state[1];
  *counter = *counter + 1;
  __threadfence();
  if (release) atomicExch(&state[0], 0);
}

__global__ void wait_for_last_block(int* state) {
  if (blockIdx.x == gridDim.x - 1) atomicExch(&state[0], 5);
  while (*(volatile int*)state == 0) continue;
  atomicAdd(&state[1], 1);
}

__global__ void count_for_ever(int* out) {
  for (unsigned i = 1; i != 0; i += 2) {
    out[0] = i;
    asm volatile("" ::: "memory");
  }
}

__global__ void local_table(int* out, int stride) {
  int table[40];
  for (int i = 0; i < 40; ++i) table[i * stride % 40] = i + threadIdx.x;
  out[threadIdx.x] = table[threadIdx.x];
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recursion(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x % 12); }

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*functions[])(int) = {twice, square, fibonacci};
__global__ void function_pointers(int* out) { out[threadIdx.x] = functions[threadIdx.x % 3](threadIdx.x % 10) + 1; }

__device__ __noinline__ void report(int a, float b, long long c, const char* d) {
  printf("%d %.2f %lld %s\n", a, b, c, d);
}
__global__ void print() {
  printf("%d %.2f %lld %s|%5u|%-4x|%c%%\n", -7, 2.5f, 1LL << 40, "text", blockIdx.x, 255, 'z');
  report(-7, 2.5f, 1LL << 40, "text");
}

struct Table {
  char tag;
  short offset;
  int values[5];
};
__global__ void index_parameter(int* out, Table table) {
  out[threadIdx.x] = table.values[threadIdx.x % 5] + table.tag + table.offset;
}

__global__ void either_space(int* global) {
  __shared__ int shared[32];
  shared[threadIdx.x] = 1000 + threadIdx.x;
  const int* volatile source = threadIdx.x % 2 ? shared : global;
  global[32 + threadIdx.x] = source[threadIdx.x];
}

__global__ void read_then_wait(const float* in, float* out) {
  const float value = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = value;
}

__global__ void overrun_shared(int* out, int index) {
  __shared__ int first[8], second[8];
  second[threadIdx.x] = 1;
  first[index] = 2;
  __syncthreads();
  out[0] = first[threadIdx.x] + second[7 - threadIdx.x];
}

__global__ void write_from_block(int* out, unsigned first_bad) { out[blockIdx.x < first_bad ? 0 : 1 << 20] = 1; }

__global__ void insist(int limit) { assert(threadIdx.x < limit); }

__device__ unsigned churn(unsigned x, int steps) {
  for (int i = 0; i < steps; ++i) x = x * x + i;
  return x;
}

__global__ void wait_then_work(int* state, int steps_before, int steps_after) {
  if (blockIdx.x == 0) {
    atomicExch(state, churn(threadIdx.x, steps_before) | 1);
  } else {
    while (atomicAdd(state, 0) == 0) continue;
    state[1] = churn(threadIdx.x, steps_after) | 1;
  }
}

__global__ void wait_with_timeout(int* state, long long cycles) {
  for (const long long end = clock64() + cycles; clock64() < end && *(volatile int*)state == 0;) continue;
  state[1] = 1;
}

__global__ void lock_with_back_off(int* state, int spread) {
  while (atomicCAS(state, 0, 1) != 0) {
#pragma unroll 1
    for (int i = 0; i <= (threadIdx.x & spread) * 4; ++i) __nanosleep(8);
  }
  __threadfence();
  *(volatile int*)&state[1] = *(volatile int*)&state[1] + 1;
  __threadfence();
  atomicExch(state, 0);
}

__global__ void one_lane_counts(int* out, int count) {
  for (int i = 0; i < count && threadIdx.x == 0; ++i) out[64] += atomicAdd(&out[65], 1);
  out[threadIdx.x] = __activemask();
}

__global__ void return_never_taken(int* out, int never) {
  unsigned x = threadIdx.x;
  if (x & 1) {
    x = churn(x, never + 3);
    if (threadIdx.x == never) {
      for (int i = 0; i < 12; ++i) out[100 + 7 * i] = x + i;
      return;
    }
    out[200] = 1;
  }
  out[64 + threadIdx.x] = churn(x, never);
  out[threadIdx.x] = __activemask();
}
