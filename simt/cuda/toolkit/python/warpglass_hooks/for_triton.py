"""A Triton driver for the simulator. It takes tensors on the device, or copies those of the host there and back."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import math
import struct
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import DRIVER, RUNTIME, refuse
from .for_torch import has_ptx

ARCHITECTURE = 80  # As for CUDA source, whatever the device.
PTXAS = types.SimpleNamespace(path=None, version="12.9")  # Triton chooses the version of its PTX by this.
PROPERTIES = {
    "max_shared_mem": 97,
    "max_num_regs": 12,
    "multiprocessor_count": 16,
    "warpSize": 10,
    "sm_clock_rate": 13,
    "mem_clock_rate": 36,
    "mem_bus_width": 37,
}
MOST_THREADS, LOCAL_BYTES, REGISTERS, MOST_SHARED_BYTES = 0, 3, 4, 8
SCALARS = {"fp16": "e", "fp32": "f", "fp64": "d"}
Pointer = ctypes.c_void_p


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(DRIVER)


def call(name: str, *arguments: Any) -> None:
    if result := getattr(library(), name)(*arguments):
        text = ctypes.c_char_p()
        library().cuGetErrorString(result, ctypes.byref(text))
        raise RuntimeError(f"{name}: {(text.value or b'').decode()}; warpglass gives the cause at the end")


def ask(kind: Any, name: str, *arguments: Any) -> Any:
    """Makes a call whose first argument is its result."""
    result = kind()
    call(name, ctypes.byref(result), *arguments)
    return result


def use_device() -> int:
    call("cuInit", 0)
    if not ask(Pointer, "cuCtxGetCurrent"):
        call("cuCtxSetCurrent", ask(Pointer, "cuDevicePrimaryCtxRetain", 0))
    return 0


def torch_on_device() -> Any:
    """PyTorch, if the program has imported one that can use the device."""
    return sys.modules["torch"] if "torch" in sys.modules and has_ptx() else None


class Utils:
    def get_device_properties(self, _device: int | None) -> dict[str, int]:
        device = use_device()
        return {name: ask(ctypes.c_int, "cuDeviceGetAttribute", key, device).value for name, key in PROPERTIES.items()}

    def load_binary(self, name: str, ptx: bytes, shared_bytes: int, _device: int) -> tuple[Any, Any, int, int, int]:
        use_device()
        module = ask(Pointer, "cuModuleLoadData", ptx)
        function = ask(Pointer, "cuModuleGetFunction", module, name.encode())
        call("cuFuncSetAttribute", function, MOST_SHARED_BYTES, shared_bytes)
        registers, local_bytes, threads = (
            ask(ctypes.c_int, "cuFuncGetAttribute", key, function).value
            for key in (REGISTERS, LOCAL_BYTES, MOST_THREADS)
        )
        return module, function, registers, local_bytes // 4, threads

    def unload_module(self, _module: Any) -> None:
        """Modules last as long as the device."""


class Buffers(contextlib.ExitStack):
    """Device memory for one launch. Views of one storage share a copy of it."""

    launches_with_copies = 0

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        super().__init__()
        self.has_device_tensors = any(getattr(argument, "is_cuda", False) for argument in arguments)
        self.copies: dict[int, tuple[Pointer, ctypes.c_size_t]] = {}

    def allocate(self, size: int) -> Pointer:
        address = ask(Pointer, "cuMemAlloc_v2", ctypes.c_size_t(size))
        self.callback(library().cuMemFree_v2, address)
        return address

    def address_of(self, tensor: Any) -> int:
        if tensor is None or isinstance(tensor, int):
            return tensor or 0
        if not hasattr(tensor, "untyped_storage") and hasattr(tensor, "base"):  # From triton.reinterpret.
            tensor = tensor.base
        if not hasattr(tensor, "untyped_storage") or getattr(tensor, "is_cuda", False):  # Or a wrapped Numba array.
            return tensor.data_ptr()
        if self.has_device_tensors:
            if tensor.numel() and not tensor.is_pinned():
                raise ValueError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
            return tensor.data_ptr()
        storage = tensor.untyped_storage()
        first, size = storage.data_ptr(), ctypes.c_size_t(storage.nbytes())
        if not size:
            return 0
        if first not in self.copies:
            self.copies[first] = self.allocate(size.value), size
            call("cuMemcpyHtoD_v2", self.copies[first][0], Pointer(first), size)
        return (self.copies[first][0].value or 0) + tensor.data_ptr() - first

    def copy_back(self) -> None:
        Buffers.launches_with_copies += bool(self.copies)
        for first, (address, size) in self.copies.items():
            call("cuMemcpyDtoH_v2", Pointer(first), address, size)


def packed(kind: Any, value: Any, buffers: Buffers) -> Iterator[bytes]:
    """The kernel's parameters for one argument."""
    if isinstance(kind, tuple):
        for part, item in zip(kind, value):
            yield from packed(part, item, buffers)
    elif kind.startswith("*"):
        yield struct.pack("Q", buffers.address_of(value))
    elif kind in SCALARS:
        yield struct.pack(SCALARS[kind], value)
    elif kind == "bf16":
        yield struct.pack("f", value)[2:]  # Triton's own launcher truncates too.
    elif kind[0] in "iu":
        yield struct.pack("Q", int(value) % 2**64)  # A narrower parameter takes the low bytes.
    elif kind != "constexpr":
        raise NotImplementedError(f"warpglass does not support a Triton argument of type {kind}")


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.kinds = tuple(source.signature.values())
        self.metadata = metadata

    def __call__(self, x: int, y: int, z: int, stream: int, function: Any, _packed: Any, *rest: Any) -> None:
        metadata, (description, before, after), arguments = self.metadata, rest[:3], rest[3:]
        if x * y * z == 0:
            return
        use_device()
        if before is not None:
            before(description)
        with Buffers(arguments) as buffers:
            values = list(packed(self.kinds, arguments, buffers))
            scratch_bytes = x * y * z * metadata.global_scratch_size
            values += [bytes(buffers.allocate(scratch_bytes) if scratch_bytes else Pointer()), bytes(Pointer())]
            shape = (x, y, z, 32 * metadata.num_warps, 1, 1, metadata.shared)
            launch = "cuLaunchCooperativeKernel" if metadata.launch_cooperative_grid else "cuLaunchKernel"
            call(launch, function, *shape, Pointer(stream), (ctypes.c_char_p * len(values))(*values), None)
            if buffers.copies:
                call("cuStreamSynchronize", Pointer(stream))
            buffers.copy_back()
        if after is not None:
            after(description)


class Stopwatch:
    """The time for which the device is busy. Events would add the host's time between launches."""

    started = 0

    def __init__(self) -> None:
        use_device()
        Stopwatch.started += 1
        self.number, self.launches_with_copies = Stopwatch.started, Buffers.launches_with_copies
        self.kernel_ns, self.copy_ns = self.read()
        ctypes.CDLL(RUNTIME)["__cudaFlushCaches"]()

    @staticmethod
    def read() -> tuple[float, float]:
        call("cuCtxSynchronize")
        kernel_ns, copy_ns = ctypes.c_double(), ctypes.c_double()
        ctypes.CDLL(RUNTIME)["__cudaGetBusyTime"](ctypes.byref(kernel_ns), ctypes.byref(copy_ns))
        return kernel_ns.value, copy_ns.value

    def elapsed_ms(self) -> float:
        kernel_ns, copy_ns = self.read()
        copies_are_ours = Buffers.launches_with_copies != self.launches_with_copies
        elapsed_ns = kernel_ns - self.kernel_ns + (0 if copies_are_ours else copy_ns - self.copy_ns)
        return round(elapsed_ns, 3) / 1e6  # Equal times must not differ by what came before them.


def do_bench(
    fn: Callable[[], Any],
    warmup: Any = None,
    rep: Any = None,
    grad_to_none: Any = None,
    quantiles: Any = None,
    return_mode: str = "mean",
    **_: Any,
) -> Any:
    """The simulated time of one call, from empty caches. With no work, or with no timing, it is NaN."""
    for _attempt in range(2):
        for tensor in grad_to_none or ():
            tensor.grad = None
        stopwatch = Stopwatch()
        fn()
        if Stopwatch.started == stopwatch.number:  # Or the call has tuned its kernels, which the next will not do.
            break
    elapsed = stopwatch.elapsed_ms() or math.nan
    if quantiles is not None and len(quantiles) > 1:
        return [elapsed] * len(quantiles)
    return [elapsed] if return_mode == "all" else elapsed


def do_bench_cudagraph(fn: Callable[[], Any], rep: Any = None, *rest: Any, **options: Any) -> Any:
    """A graph would only serve to leave out the host's time."""
    return do_bench(fn, None, rep, *rest, **options)


def nvsmi(attributes: list[str]) -> list[int]:
    """The clocks in MHz, which Triton would ask nvidia-smi for."""
    clocks = {"sm": "sm_clock_rate", "memory": "mem_clock_rate"}
    if unknown := [name for name in attributes if not name.startswith("clocks.") or name.split(".")[-1] not in clocks]:
        refuse(f"nvidia-smi's {unknown[0]} is not supported")
    return [Utils().get_device_properties(0)[clocks[name.split(".")[-1]]] // 1000 for name in attributes]


class Driver:
    """Takes the place of the parts of Triton's CUDA driver that need cuda.h, a C compiler or PyTorch's device."""

    utils = Utils()
    launcher_cls = Launcher

    def __init__(self) -> None:
        pass

    def get_current_device(self) -> int:
        return use_device()

    def set_current_device(self, device: int) -> None:
        ask(ctypes.c_int, "cuDeviceGet", device)

    def get_device_capability(self, _device: int = 0) -> tuple[int, int]:
        return divmod(ARCHITECTURE, 10)

    def get_current_stream(self, device: int) -> int:
        torch = torch_on_device()
        return torch._C._cuda_getCurrentRawStream(device) if torch and torch.cuda.is_initialized() else 0

    def get_current_target(self) -> Any:
        return importlib.import_module("triton.backends.compiler").GPUTarget("cuda", ARCHITECTURE, 32)

    def get_active_torch_device(self) -> Any:
        torch = importlib.import_module("torch")
        return torch.device("cuda", 0) if has_ptx() else torch.device("cpu")

    def get_benchmarker(self) -> Callable[..., Any]:
        return do_bench


def compile_to_ptx(backend: Any) -> None:
    """The last stage would turn PTX into machine code. Triton's cache must keep the two kinds of result apart."""
    usual_init, usual_hash = backend.__init__, backend.hash
    # Inductor names the device's own architecture.
    backend.__init__ = lambda self, target: usual_init(self, type(target)(target.backend, ARCHITECTURE, 32))
    backend.make_cubin = lambda _self, ptx, *_: ptx.encode()
    backend.hash = lambda self: usual_hash(self) + "-warpglass"
    vars(sys.modules[backend.__module__]).update(get_ptxas=lambda *_: PTXAS, get_ptxas_version=lambda *_: PTXAS.version)


def activate(triton: Any) -> None:
    nvidia = triton.backends.backends["nvidia"]
    compile_to_ptx(nvidia.compiler)
    vars(triton.testing).update(do_bench=do_bench, do_bench_cudagraph=do_bench_cudagraph, nvsmi=nvsmi)
    # Inductor replaces any driver that is not of NVIDIA's class.
    triton.runtime.driver.set_active(type("Driver", (Driver, nvidia.driver), {})())
