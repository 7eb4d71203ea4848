"""Makes the mistakes that its arguments name, with kernels of its own that it launches through the driver."""

import ctypes
import subprocess
import sys

import torch

SOURCE = """
extern "C" __global__ void copy(const float* from, float* to, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i];
}
extern "C" __global__ void copy_through(float* const* ends, int n) {
  if (threadIdx.x < n) ends[1][threadIdx.x] = ends[0][threadIdx.x];
}
"""

driver = ctypes.CDLL("libcuda.so.1")
module = ctypes.c_void_p()


def load():
    with open("own.cu", "w") as file:
        file.write(SOURCE)
    subprocess.run(["nvcc", "-ptx", "-lineinfo", "own.cu", "-o", "own.ptx"], check=True)
    assert driver.cuModuleLoad(ctypes.byref(module), b"own.ptx") == 0


def launch(name, *arguments):
    kernel = ctypes.c_void_p()
    assert driver.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode()) == 0
    values = [ctypes.c_uint64(each if isinstance(each, int) else each.data_ptr()) for each in arguments]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    assert driver.cuLaunchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, None, pointers, None) == 0  # launch


def no_mistake():
    source, target = torch.empty(100, device="cuda").fill_(2), torch.empty(100, device="cuda")
    launch("copy", source[10:], target, 90)
    launch("copy_through", torch.tensor([source.data_ptr(), target.data_ptr()]).cuda(), 100)
    assert target.cpu().tolist() == [2] * 100
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = (source + source).clone()
    graph.replay()
    assert doubled.cpu().tolist() == [4] * 100


def unwritten():
    source = torch.empty(64, device="cuda")  # empty
    launch("copy", source, torch.empty_like(source), 64)


def no_wait():
    result = torch.empty(1024, pin_memory=True)
    result.copy_(torch.ones(1024, device="cuda"), non_blocking=True)  # copy
    result[0].item()  # read


def overrun():
    target = torch.zeros(128 * 1024, device="cuda")  # target
    source = torch.zeros(128 * 1024, device="cuda")  # source
    assert source.data_ptr() == target.data_ptr() + target.nbytes
    launch("copy", source, target[-128:], 129)


def bad_index():
    table = torch.nn.Embedding(10, 8, _weight=torch.zeros(10, 8, device="cuda"))
    table(torch.tensor([3, 10], device="cuda"))  # index


torch.zeros(1, device="cuda")
load()
for mistake in sys.argv[1:]:
    globals()[mistake]()
torch.cuda.synchronize()
