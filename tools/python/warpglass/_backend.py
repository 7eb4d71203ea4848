"""Where tensors live and how their primitives are computed."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import ShapeLike, integers, native_dtype
from ._data import TensorData
from ._errors import InputError
from ._reporting import reporting

if TYPE_CHECKING:
    from ._device import Device


class MemoryUse(NamedTuple):
    """Device memory, in bytes. Freed blocks are kept for reuse, so more is reserved than tensors hold."""

    allocated: int
    peak_allocated: int
    reserved: int
    peak_reserved: int


class _Entered(threading.local):
    def __init__(self) -> None:
        self.backends: list[Backend] = []
        self.point: object = None  # Stands for the point of a sweep that this thread is running.


_entered = _Entered()
_alive: WeakValueDictionary[int, Backend] = WeakValueDictionary()


def _native_data(data: TensorData) -> _core.Data:
    if not isinstance(data, TensorData):
        raise TypeError(f"a backend takes TensorData, such as a tensor's .data, not {type(data).__name__}")
    return data._native


class Backend:
    """Primitives on `TensorData` of any strides. They record no gradients, and return new, contiguous data.

    Within `with backend:`, new tensors go to it. `get_backend` and `Device.backend` give one.
    """

    def __init__(self, native: _core.Backend) -> None:
        if not isinstance(native, _core.Backend):
            raise TypeError("a backend comes from wg.get_backend(name), or from a Device")
        self._native = native
        self._loaded: dict[tuple[str, ...], _core.Loaded] = {}
        self._profiling = self._records_detail = False
        self._times_entered = 0
        self._ended_runs: list[_core.Run] | None = None  # If it is a list, `profile` adds each run that it ends.
        self._point = _entered.point
        self.name = native.name()

    def _made(self, native: _core.Data) -> TensorData:
        return TensorData._of(native, self)

    def map(self, op: str) -> Callable[[TensorData], TensorData]:
        """For "id", "neg", "inv", "exp", "log", "relu", "sigmoid", ..."""
        return lambda x: self._made(self._native.map(op, _native_data(x)))

    def zip(self, op: str) -> Callable[[TensorData, TensorData], TensorData]:
        """For "add", "mul", "relu_back", ...; it broadcasts as NumPy does."""
        return lambda a, b: self._made(self._native.zip(op, _native_data(a), _native_data(b)))

    def reduce(self, op: str) -> Callable[[TensorData, int], TensorData]:
        """For "sum" or "max"; the dimension stays, with length 1."""
        return lambda x, dim: self._made(self._native.reduce(op, _native_data(x), dim))

    def matmul(self, a: TensorData, b: TensorData) -> TensorData:
        return self._made(self._native.matmul(_native_data(a), _native_data(b)))

    def gather(self, table: TensorData, indices: TensorData) -> TensorData:
        return self._made(self._native.gather(_native_data(table), _native_data(indices)))

    def scatter_add(self, values: TensorData, indices: TensorData, rows: int) -> TensorData:
        """A table of `rows` rows of zeros, with `values[i]` added to row `indices[i]`."""
        return self._made(self._native.scatter_add(_native_data(values), _native_data(indices), rows))

    def empty(self, shape: ShapeLike, dtype: DTypeLike = np.float64) -> TensorData:
        """Room for a kernel's result. Its values are whatever was there before."""
        return self._made(self._native.empty(integers(shape), native_dtype(dtype)))

    def memory(self) -> MemoryUse:
        """All zero unless on `simt`."""
        return MemoryUse(*self._native.memory())

    @property
    def device(self) -> Device | None:
        from ._device import Device

        return Device._of(self) if self.name == "simt" else None

    def __enter__(self) -> Self:
        self._times_entered += 1
        _entered.backends.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        # Generators may leave their blocks in any order.
        places = [place for place, backend in enumerate(_entered.backends) if backend is self]
        if places:
            del _entered.backends[places[-1]]

    def __repr__(self) -> str:
        return f"<Backend {self.name}>"

    def __deepcopy__(self, memo: object) -> Backend:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return get_backend, (self.name,)


def backend_of(native: _core.Backend) -> Backend:
    return _alive.setdefault(native.identity(), Backend(native))


def find_backend(identity: int) -> Backend | None:
    return _alive.get(identity)


_HOST = {"reference": backend_of(_core.reference_backend()), "cpu": backend_of(_core.cpu_backend())}
_making_default = threading.Lock()


@functools.cache
def _default_simt() -> Backend:
    return reporting(backend_of(_core.open_device({}, {}, {}, True)))


def get_backend(backend: str | Backend | Device | None = None) -> Backend:
    """By name: "reference", "cpu", or "simt" for the current device. With none, the one that new tensors go to."""
    if isinstance(backend, Backend):
        return backend
    if backend is None or backend == "simt":
        for entered in reversed(_entered.backends):
            if backend in (None, entered.name):
                return entered
        with _making_default:
            return _default_simt()
    found = _HOST.get(backend) if isinstance(backend, str) else getattr(backend, "backend", None)
    if not isinstance(found, Backend):
        raise InputError(f"the backend must be 'simt', 'cpu' or 'reference', not {backend!r}")
    return found
