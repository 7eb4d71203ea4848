#define KERNEL __global__ void mirror(float* out, const float* image, int h, int w)
#define FLIP(y, x) out[(y) * w + (x)] = image[(y) * w + w - 1 - (x)]

// Lazy: one block loops | Blocks share | Yours is 100
LAUNCH(1, dim3(32, 8), int h, int w)
KERNEL {
  for (int y = threadIdx.y; y < h; y += 8)
    for (int x = T; x < w; x += 32) FLIP(y, x);
}

// Lazy: a fixed grid that is surely enough | The grid fits | Divide the width
LAUNCH(dim3(16, 40), dim3(32, 8), int h, int w)
KERNEL {
  if (const int y = blockIdx.y * 8 + threadIdx.y; y < h && I < w) FLIP(y, I);
}

// Lazy: the last lesson's launch | The launch has | Yours is 1,
LAUNCH((h * w + 255) / 256, 256, int h, int w)
KERNEL {
  if (I < h * w) FLIP(I / w, I % w);
}

// Honest: a row of blocks for each row
LAUNCH(dim3((w + 127) / 128, h), 128, int h, int w)
KERNEL {
  if (I < w) FLIP(blockIdx.y, I);
}
