"""Kernels that are compiled as the program runs. It prints what the tests check, and ends with an overrun."""

import copy
import ctypes
import json

import torch
import triton
import triton.language as tl
from torch.utils.cpp_extension import load_inline

facts = {}
torch.manual_seed(0)


def error(function, *inputs):
    return (function(*(each.cuda() for each in inputs)).cpu() - function(*inputs)).abs().max().item()


facts["jiterator"] = [error(torch.prod, torch.rand(9) + 0.5), error(torch.exp, torch.rand(9, dtype=torch.cfloat))]


@triton.autotune([triton.Config({"BLOCK": 32}, num_warps=1), triton.Config({"BLOCK": 1024})], key=[])
@triton.jit
def halve(source, target, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at, at < n) / 2, at < n)


def halved(source, target):
    halve[lambda meta: (triton.cdiv(len(source), meta["BLOCK"]),)](source, target, len(source))


values = torch.arange(200_000.0).to(triton.runtime.driver.active.get_active_torch_device())
halves = torch.empty_like(values)
stream = torch.cuda.Stream()
stream.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(stream):
    facts["bench_ms"] = triton.testing.do_bench(lambda: halved(values, halves))
facts["halved"] = torch.equal(halves.cpu(), torch.arange(200_000.0) / 2)
facts["block"] = halve.best_config.kwargs["BLOCK"]
try:
    halved(values, torch.empty(200_000))
except ValueError as refusal:
    facts["mixed"] = str(refusal)


def loss(layer, inputs):
    return layer(inputs).softmax(1).square().sum()


layer, inputs = torch.nn.Linear(16, 10), torch.randn(8, 16)
twin, compiled_loss = copy.deepcopy(layer).cuda(), torch.compile(loss, mode="reduce-overhead")
loss(layer, inputs).backward()
for _ in range(3):  # It warms up, records a graph, and replays it.
    twin.zero_grad()
    compiled_loss(twin, inputs.cuda()).backward()
facts["compiled"] = (twin.weight.grad.cpu() - layer.weight.grad).abs().max().item()

# torch/extension.h would take half a minute to compile.
HEADERS = """
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAStream.h>
#include <c10/util/complex.h>
"""
SOURCE = """
__global__ void lengths(const c10::complex<float>* numbers, float* results) {
  results[threadIdx.x] = std::abs(numbers[threadIdx.x]);  // lengths
}

extern "C" int launch(const c10::complex<float>* numbers, float* results, int count) {
  lengths<<<1, count, 0, c10::cuda::getCurrentCUDAStream()>>>(numbers, results);
  return at::cuda::getCurrentDeviceProperties()->multiProcessorCount;
}
"""
file = load_inline("lengths", "", HEADERS + SOURCE, is_python_module=False, no_implicit_headers=True)
launch = ctypes.CDLL(file).launch
launch.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int]
numbers, results = torch.tensor([3 + 4j, 5 - 12j, 0]).cuda(), torch.empty(2, device="cuda")
facts["sm_count"] = launch(numbers.data_ptr(), results.data_ptr(), 2)
facts["lengths"] = results.tolist()
print(json.dumps(facts), flush=True)
launch(numbers.data_ptr(), results.data_ptr(), 3)
