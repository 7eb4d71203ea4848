"""Uses the warpglass package itself."""

import warpglass as wg

fill = wg.compile("__global__ void fill(double* x, int from) { x[from + threadIdx.x] = 1; }")["fill"]
x = wg.empty(32)
fill[1, 32](x, 0)
with wg.profile():
    fill[1, 32](x, 0)
with wg.Device("a100"):
    fill[1, 32](wg.empty(32), 0)
with wg.Device("t4"):
    try:
        fill[1, 32](wg.empty(32), 1 << 20)
    except wg.KernelError:
        print("caught")
