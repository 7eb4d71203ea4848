import numpy as np
import triton
import triton.language as tl


class Tensor:
    """What Triton and its driver use of a PyTorch tensor on the CPU."""

    def __init__(self, array):
        self.array, self.dtype = array, array.dtype

    def untyped_storage(self):
        return self if self.array.base is None else Tensor(self.array.base)

    def data_ptr(self):
        return self.array.ctypes.data

    def nbytes(self):
        return self.array.nbytes


@triton.autotune([triton.Config({"BLOCK": 32}, num_warps=1), triton.Config({"BLOCK": 1024})], key=[])
@triton.jit
def scale(source, target, factor, more: tl.bfloat16, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at, at < n) * factor * more, at < n)  # scale


@triton.jit
def overrun(target):
    tl.store(target + tl.arange(0, 128), 1.0)  # overrun


@triton.jit
def double(values):
    at = tl.arange(0, 16)  # Each of four warps loads these twice, and 16 threads store them.
    tl.store(values + at, 2 * tl.load(values + at))


@triton.jit
def count(counts):
    at = tl.arange(0, 32) % 4
    tl.store(counts + at, tl.load(counts + at) + 1)  # count


count[(1,)](Tensor(np.zeros(4, np.int32)), num_warps=1)
few = np.ones(16, np.float32)
double[(1,)](Tensor(few))
assert (few == 2).all()

n = 200_000
both = np.arange(2 * n, dtype=np.float32)
scale[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](Tensor(both[:n]), Tensor(both[n:]), 0.25, 2.0, n)
assert (both[n:] == np.arange(n) / 2).all()
print(scale.best_config.kwargs["BLOCK"], flush=True)
overrun[(1,)](Tensor(np.zeros(100, np.float32)))
