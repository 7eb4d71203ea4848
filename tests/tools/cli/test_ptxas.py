"""`nvcc -Xptxas`. The expected lines are those of ptxas 13.0 for the same source, but for the count of registers."""

import re

SOURCE = """__device__ int table[10];
__constant__ float weights[100];
__global__ void tiled(int* x, int n) {
  __shared__ int s[100];
  s[*x] = table[n];
  __syncthreads();
  *x = s[2] + weights[n];
}
__global__ void indexed(int* x) {
  int a[50];
  for (int i = 0; i < 50; ++i) a[i] = x[i];
  x[0] = a[x[1]];
}
"""
SPILLING = """__global__ void __launch_bounds__(1024, 2) spill(float* x) {
  float a[60];
  for (int i = 0; i < 60; ++i) a[i] = x[i * 7];
  __syncthreads();
  for (int i = 0; i < 60; ++i) x[i] = a[i] * a[59 - i];
}
"""


def test_the_layout_is_that_of_ptxas(folder):
    (folder / "a.cu").write_text(SOURCE)
    banner, said = folder.shell("warpglass cc -c --ptxas-options=-v a.cu").split("\n", 1)
    assert "Simulated by Warpglass for a100" in banner
    assert re.sub(r"Used \d+ reg", "Used N reg", said).splitlines() == [
        "ptxas info    : 40 bytes gmem, 400 bytes cmem[3]",
        "ptxas info    : Compiling entry function '_Z7indexedPi' for 'sm_80'",
        "ptxas info    : Function properties for _Z7indexedPi",
        "    200 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads",
        "ptxas info    : Used N registers, used 0 barriers, 200 bytes cumulative stack size, 360 bytes cmem[0]",
        "ptxas info    : Compiling entry function '_Z5tiledPii' for 'sm_80'",
        "ptxas info    : Function properties for _Z5tiledPii",
        "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads",
        "ptxas info    : Used N registers, used 1 barriers, 400 bytes smem, 364 bytes cmem[0]",
    ]


def test_spills_are_counted_and_warned_of(folder):
    (folder / "a.cu").write_text(SPILLING)
    said = folder.shell("warpglass cc -c -Xptxas -v,-warn-spills a.cu")
    assert "Used 32 registers" in said  # 65,536 for two blocks of 1,024 threads.
    frame, stores, loads = map(int, re.search(r"(\d+) bytes stack frame, (\d+) .*, (\d+) ", said).groups())
    assert min(frame, stores, loads) > 0
    assert f"spilled to local memory in function '_Z5spillPf', {stores} bytes spill stores" in said


def test_a_kernel_that_is_not_linked_yet_says_so(folder):
    (folder / "a.cu").write_text("__device__ int f();\n__global__ void k(int* x) { *x = f(); }\n")
    assert "No figures for _Z1kPi" in folder.shell("warpglass cc -dc -Xptxas -v a.cu")


def test_without_optimisation_neighbouring_loads_stay_apart(folder):
    (folder / "a.cu").write_text("""__global__ void sum(float* x) {
  __shared__ float s[128];
  for (int i = 0; i < 4; ++i) s[32 * i + threadIdx.x] = 1;
  __syncthreads();
  *x = s[0] + s[1] + s[2] + s[3];
}""")
    for flags, loads in [("-O3 -Xptxas -O3", 1), ("-O0 -Xptxas -O0 -Xcompiler -O0", 4)]:
        folder.shell(f"warpglass cc -ptx {flags} a.cu")
        folder.shell("warpglass launch a.ptx sum --grid 1 --block 32 --json run.json float32:1:x.npy")
        assert folder.json()["kernels"][0]["metrics"]["smsp__inst_executed_op_shared_ld.sum"] == loads
