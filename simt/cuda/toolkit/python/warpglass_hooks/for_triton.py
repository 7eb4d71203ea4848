"""A Triton driver for the simulator. Tensors stay on the host, and each launch copies them to the device and back."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import math
import struct
from collections.abc import Callable, Iterator
from typing import Any

from . import DRIVER

ARCHITECTURE = 80  # As for CUDA source, whatever the device.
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
    if result := library()[name](*arguments):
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


class Utils:
    def get_device_properties(self, _device: int | None) -> dict[str, int]:
        device = use_device()
        return {name: ask(ctypes.c_int, "cuDeviceGetAttribute", key, device).value for name, key in PROPERTIES.items()}

    def load_binary(self, name: str, ptx: bytes, shared_bytes: int, _device: int) -> tuple[Any, Any, int, int, int]:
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

    def __init__(self) -> None:
        super().__init__()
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
        if not hasattr(tensor, "untyped_storage"):  # Such as a wrapper of a Numba array.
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
    elapsed_ms = 0.0  # Of all launches so far, without their copies.

    def __init__(self, source: Any, metadata: Any) -> None:
        self.kinds = tuple(source.signature.values())
        self.metadata = metadata

    def __call__(self, x: int, y: int, z: int, _stream: int, function: Any, *rest: Any) -> None:
        if x * y * z == 0:
            return
        metadata, arguments = self.metadata, rest[4:]  # After Triton's own metadata and hooks.
        with Buffers() as buffers:
            values = list(packed(self.kinds, arguments, buffers))
            scratch_bytes = x * y * z * metadata.global_scratch_size
            values += [bytes(buffers.allocate(scratch_bytes) if scratch_bytes else Pointer()), bytes(Pointer())]
            start, end = (ask(Pointer, "cuEventCreate", 0) for _ in range(2))
            shape = (x, y, z, 32 * metadata.num_warps, 1, 1, metadata.shared)
            call("cuEventRecord", start, None)
            launch = "cuLaunchCooperativeKernel" if metadata.launch_cooperative_grid else "cuLaunchKernel"
            call(launch, function, *shape, None, (ctypes.c_char_p * len(values))(*values), None)
            call("cuEventRecord", end, None)
            call("cuCtxSynchronize")
            Launcher.elapsed_ms += ask(ctypes.c_float, "cuEventElapsedTime_v2", start, end).value
            for event in (start, end):
                call("cuEventDestroy_v2", event)
            buffers.copy_back()


def do_bench(fn: Callable[[], Any], *_: Any, quantiles: Any = None, return_mode: str = "mean", **__: Any) -> Any:
    """The simulated time of the kernels that one call launches. With none, or with no timing, it is NaN."""
    before = Launcher.elapsed_ms
    fn()
    elapsed = Launcher.elapsed_ms - before or math.nan
    if quantiles is not None and len(quantiles) > 1:
        return [elapsed] * len(quantiles)
    return [elapsed] if return_mode == "all" else elapsed


class Driver:
    utils = Utils()
    launcher_cls = Launcher

    def get_current_device(self) -> int:
        return use_device()

    def get_current_stream(self, _device: int) -> int:
        return 0

    def get_current_target(self) -> Any:
        return importlib.import_module("triton.backends.compiler").GPUTarget("cuda", ARCHITECTURE, 32)

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def get_benchmarker(self) -> Callable[..., Any]:
        return do_bench


def activate(triton: Any) -> None:
    # The last stage would turn PTX into machine code. Triton's cache must keep the two kinds of result apart.
    backend = triton.backends.backends["nvidia"].compiler
    usual_hash = backend.hash
    backend.make_cubin = lambda _self, ptx, *_: ptx.encode()
    backend.hash = lambda self: usual_hash(self) + "-warpglass"
    triton.testing.do_bench = do_bench
    triton.runtime.driver.set_active(Driver())
