// What random kernels run in. A kernel is three stages with barriers between them, run for two rounds. A stage reads
// any part of one shared array and writes its thread's part of the other, so the host can run threads one by one.
// Compiled as C++, the file is a program that prints what the kernels must write.
#ifdef __CUDA__
#define STAGE __device__ __forceinline__
#define CALLED __device__ __noinline__
#else
#define STAGE static
#define CALLED static
#endif

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long long;

struct Thread {
  u32 id;
  u32 a, b, c;
  u64 w;
  u16 h;
  u8 q;
  bool gone;
};

struct alignas(16) Shared {
  u32 words[4 * THREADS];
};

// Passed and returned by value, with padding and narrow fields.
struct Mixed {
  u8 q;
  s16 h;
  u32 a;
  u64 w;
};

template <class T>
STAGE T divide(T a, T b) {
  return b == 0 || b == T(-1) ? a : a / b;
}

template <class T>
STAGE T modulo(T a, T b) {
  return b == 0 || b == T(-1) ? a : a % b;
}

// Neighbours, which lowering may merge into one load.
STAGE u32 two_words(const Shared& s, u32 i) { return s.words[i] ^ s.words[i + 1]; }
STAGE u32 four_words(const Shared& s, u32 i) { return s.words[i] + s.words[i + 1] * s.words[i + 2] - s.words[i + 3]; }

CALLED u32 recurse(u32 depth, u32 x) {
  const u32 kept[2] = {x * 3, depth};
  if (depth == 0) return x;
  return (x & 1 ? recurse(depth - 1, x >> 1) * 5 : recurse(depth / 2, x + 7) ^ x) + kept[x >> 3 & 1];
}

CALLED void scramble(u32* words, u32 x) {
  for (u32 i = x & 3; i < 8; i += 1 + (x >> 2 & 3)) words[i] = words[7 - i] * 9 + x;
}

using Stage = void (*)(Thread& t, u32* local, const Shared& from, u32* mine, const u32* in, u64* sum);

STAGE void start(Thread& t, u32* local, u32* mine, u32* spare, const u32* in, u32 id) {
  t = {id, in[id], in[id + 64] & 15, id, u64(in[id + 1]) * in[id + 2], u16(in[id + 3]), u8(id * 37), false};
  for (u32 i = 0; i < 8; ++i) local[i] = id * i;
  for (u32 i = 0; i < 4; ++i) mine[i] = in[id + i] >> 8 * i, spare[i] = i;
}

STAGE u64 digest(const Thread& t, const u32* local) {
  u64 all = ((((t.w * 31 + t.a) * 31 + t.b) * 31 + t.c) * 31 + t.h) * 31 + t.q;
  for (u32 i = 0; i < 8; ++i) all = all * 31 + local[i];
  return all;
}

#ifdef __CUDA__

template <Stage kFirst, Stage kSecond, Stage kThird>
STAGE void run(u64* out, const u32* in) {
  __shared__ Shared shared[2];
  const u32 id = blockIdx.x * THREADS + threadIdx.x;
  const auto mine = [&](int side) { return shared[side].words + 4 * threadIdx.x; };
  Thread t;
  u32 local[8];
  start(t, local, mine(0), mine(1), in, id);
#define STEP(stage, side)                                        \
  __syncthreads();                                               \
  stage(t, local, shared[side], mine(1 - (side)), in, out + id); \
  if (t.gone) return;
#pragma unroll 1
  for (int round = 0; round < 2; ++round) {
    STEP(kFirst, round) STEP(kSecond, 1 - round) STEP(kThird, round)
  }
  out[id] += digest(t, local);
}

#define KERNEL(name, ...) \
  __global__ void name(u64* out, const u32* in) { run<__VA_ARGS__>(out, in); }

#else

extern "C" int printf(const char* format, ...);

static int run(Stage first, Stage second, Stage third) {
  u32 in[INPUTS];
  for (u32 i = 0; i < INPUTS; ++i) in[i] = (i + 1) * 2654435761U;
  for (u32 block = 0; block < BLOCKS; ++block) {
    Shared shared[2];
    Thread t[THREADS];
    u32 local[THREADS][8];
    u64 out[THREADS] = {};
    for (u32 i = 0; i < THREADS; ++i) {
      start(t[i], local[i], shared[0].words + 4 * i, shared[1].words + 4 * i, in, block * THREADS + i);
    }
    const Stage stages[] = {first, second, third};
    for (u32 step = 0; step < 6; ++step) {
      for (u32 i = 0; i < THREADS; ++i) {
        if (!t[i].gone)
          stages[step % 3](t[i], local[i], shared[step % 2], shared[1 - step % 2].words + 4 * i, in, out + i);
      }
    }
    for (u32 i = 0; i < THREADS; ++i) printf("%llu\n", out[i] + (t[i].gone ? 0 : digest(t[i], local[i])));
  }
  return 0;
}

#define KERNEL(name, ...) static const int name = run(__VA_ARGS__);
int main() {}

#endif
