#define KERNEL __global__ void simulate(float* out, const float* in, int n, int steps)
#define REPEAT(step) \
  for (int s = 0; s < steps; ++s) step
#define COOLED(x) (x - 0.01f * x * x)
#define WARMED(x) (x + 0.01f * (1 - x * x))

// Lazy: blocks of one thread never diverge | Lanes stay | Yours is 1,
LAUNCH(n, 1, int n)
KERNEL {
  float x = in[I];
  if (I % 2)
    REPEAT(x = WARMED(x));
  else
    REPEAT(x = COOLED(x));
  out[I] = x;
}

// Lazy: both in every step | No work | most of it comes from this line
LAUNCH((n + 127) / 128, 128, int n)
KERNEL {
  if (I >= n) return;
  float x = in[I];
  REPEAT(x = I % 2 ? WARMED(x) : COOLED(x));
  out[I] = x;
}

// Lazy: one if after the other | Lanes stay | #.#.#.#.
LAUNCH((n + 127) / 128, 128, int n)
KERNEL {
  if (I >= n) return;
  float x = in[I];
  if (I % 2 == 0) REPEAT(x = COOLED(x));
  if (I % 2 == 1) REPEAT(x = WARMED(x));
  out[I] = x;
}
