// Bugs that an optimiser hides, each beside the correct kernel that it resembles.
#define KERNEL(name) extern "C" __global__ void name(int* data, int* fresh)
#define T threadIdx.x

KERNEL(unset_total) {
  int total;
  for (int i = 0; i < 8 + data[0]; ++i) total += data[i];  // unset_total: use
  fresh[T] = total;
}
KERNEL(unset_on_one_path) {
  int best;
  if (T % 2 == 0) best = 1;
  fresh[T] = best;  // unset_on_one_path: use
}
KERNEL(unset_in_later_round) {
  for (int round = 0; round < 2; ++round) {
    int carry;
    if (round == data[0]) carry = 0;
    fresh[64 * round + T] = carry + 1;  // unset_in_later_round: use
  }
}
KERNEL(unset_in_last_block) {
  int last;
  if (blockIdx.x + 1 < gridDim.x) last = 0;
  if (last != 0) fresh[0] = 1;  // unset_in_last_block: use
}
KERNEL(unset_element) {
  int sums[2][4];
  for (int i = 0; i < 7; ++i) sums[i / 4][i % 4] = 0;
  fresh[T] = sums[1][T % 4];  // unset_element: use
}
KERNEL(unset_member) {
  float4 point;
  point.x = T;
  fresh[T] = point.x + point.y;  // unset_member: use
}
KERNEL(unset_printed) {
  int count;
  printf("%.0s", "", count);  // unset_printed: use
}
__device__ void accumulate(int& total, int value) {
  total += value;  // unset_by_reference: use
}
KERNEL(unset_by_reference) {
  int total;
  accumulate(total, T + 1);
  __shared__ int staged[64];
  staged[T] = total;
  __syncthreads();
  fresh[T] = staged[0];
}
KERNEL(never_stored) {
  __shared__ int table[64];
  fresh[T] = table[T];  // never_stored: use
}

struct Record {
  char tag;
  double weight;
  unsigned flag : 1, rest : 7;
};
KERNEL(loaded_and_dropped) {
  __shared__ int staged[64];
  if (T < 20) staged[T] = data[T];
  __syncthreads();
  const int value = staged[T ^ 1];
  if (T < 20) fresh[T] = value;
}

KERNEL(unset_but_harmless) {
  int value;
  if (T < 20) value = data[T];
  const int doubled = 2 * value;
  __shared__ int staged[64];
  staged[T] = doubled;
  __syncthreads();
  if (T < 20) fresh[T] = staged[19 - T];

  Record record;
  record.tag = 'a';
  record.weight = T;
  record.flag = 1;
  reinterpret_cast<Record*>(fresh + 64)[T] = record;
  int packed;
  for (int i = 0; i < 4; ++i) reinterpret_cast<char*>(&packed)[i] = i + record.flag;
  data[64 + T] = packed;
}

KERNEL(local_overrun) {
  int before[8], grid[4][2], after[8];
  for (int i = 0; i < 8; ++i) before[i] = after[i] = grid[i / 2][i % 2] = data[i];
  grid[4 + data[0]][1] = 1;  // local_overrun: write
  fresh[T] = before[data[1]] + grid[data[2]][0] + after[data[3]];
}
__device__ int sum_of(const int* values, int count) {
  int sum = 0;
  for (int i = 0; i <= count; ++i) sum += values[i];  // overrun_in_callee: read
  return sum;
}
KERNEL(overrun_in_callee) {
  const int values[3] = {data[0], data[1], data[2]};
  fresh[T] = sum_of(values, 3);
}
KERNEL(load_before_guard) {
  const int i = 16380 + T;
  const int value = data[i];  // load_before_guard: read
  if (i < 16384) fresh[T] = value;
}

// Twenty lanes take part, so some of the shuffles read absent ones.
template <class Combine>
__device__ void reduce_twenty(int* data, int* fresh, Combine combine) {
  const unsigned mask = __ballot_sync(~0U, T < 20);
  if (T >= 20) return;
  int value = data[T] + 5;
  for (int gap = 16; gap > 0; gap /= 2) {
    const int other = __shfl_down_sync(mask, value, gap);  // absent_lanes: shuffle
    value = combine(value, other, T + gap < 20);
  }
  if (T == 0) *fresh = value;
}
KERNEL(absent_lanes) {
  reduce_twenty(data, fresh, [](int own, int other, bool) { return other > own ? other : own; });
}
KERNEL(absent_lanes_skipped) {
  reduce_twenty(data, fresh, [](int own, int other, bool is_there) { return is_there ? own + other : own; });
}
KERNEL(absent_lanes_zeroed) {
  reduce_twenty(data, fresh, [](int own, int other, bool is_there) { return own + other * is_there; });
}
KERNEL(half_a_warp) {
  int best = data[T] + T;
  for (int gap = 8; gap > 0; gap /= 2) {
    const int other = __shfl_down_sync(0xFFFF, best, gap);
    if (other > best) best = other;
  }
  if (T == 0) *fresh = best;
}

KERNEL(barrier_in_if) {
  __shared__ int part[128];
  part[T] = T;
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) {
    if (T < half) {
      part[T] += part[T + half];
      __syncthreads();  // barrier_in_if: barrier
    }
  }
  if (T == 0) *fresh = part[0];
}
KERNEL(barrier_in_other_rounds) {
  for (int round = 0; round < 2; ++round) {
    if (T / 32 == round) __syncthreads();  // barrier_in_other_rounds: barrier
  }
}
KERNEL(shared_temporary) {
  __shared__ int temporary;
  temporary = data[T] + T;  // shared_temporary: write
  fresh[T] = temporary;
}
KERNEL(merged_stores) {
  __shared__ int cells[2][64];
  cells[0][T] = T;
  __syncthreads();
  for (int gap = 1, from = 0; gap < 8 + data[0]; gap *= 2, from ^= 1)
    if (T >= gap)
      cells[from ^ 1][T] = cells[from][T] + cells[from][T - gap];  // merged_stores: far
    else
      cells[from ^ 1][T] = cells[from][T];  // merged_stores: near
}
KERNEL(writes_read_only) {
  const int next = __ldg(&data[T + 1]);  // writes_read_only: read
  data[T] = next + 1;                    // writes_read_only: write
}

__device__ int calls;
__device__ int add_one(int x) { return x + 1; }
__device__ int (*chosen)(int) = add_one;
KERNEL(changes_memory) {
  if (T == 0) atomicAdd(&calls, 1);
  __syncthreads();
  data[T] = chosen(data[T]) + 10 * atomicAdd(&calls, 0);
}

KERNEL(short_branch) {
  if (T % 2 == 0) data[T] += 1;
}

// clang-format off
KERNEL(barriers_on_one_line) {
  if (T < 32) { data[T] = 1; __syncthreads(); } else { data[T] = 2; __syncthreads(); }  // barriers_on_one_line: barrier
}
KERNEL(skipped_on_one_line) {
  if (T < 5) __syncthreads(); fresh[T] = T;  // skipped_on_one_line: barrier
}
// clang-format on
__device__ void put_and_wait(int* data, int value) {
  data[T] = value;
  __syncthreads();  // barrier_in_helper: barrier
}
KERNEL(barrier_in_helper) { T < 32 ? put_and_wait(data, 1) : put_and_wait(data, 2); }

struct Particle {
  float x, y, z;
};
KERNEL(forgotten_member) {
  Particle particle;
  particle.x = particle.y = T;
  reinterpret_cast<Particle*>(fresh)[T] = particle;
  __syncthreads();
  data[T] = reinterpret_cast<Particle*>(fresh)[63 - T].z * 2;  // forgotten_member: use
}
