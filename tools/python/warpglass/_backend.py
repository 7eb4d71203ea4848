"""Where tensors live: backends, and the simulated device that each `simt` backend has."""

from __future__ import annotations

import functools
import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import ShapeLike, integers, native_dtype
from ._data import TensorData
from ._errors import InputError
from ._files_read import note_file
from ._recorder import Recorder
from ._run import Run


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
        self._recorder = Recorder(native)
        self._times_entered = 0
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


def _figure_text(value: Any) -> str:
    value = np.asarray(value).tolist()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


class Device:
    """Within `with device:`, new tensors and launches go to it. It lives as long as any of its tensors.

    The options are those of the command line: `name` is a built-in device or a TOML file, `set` changes its figures,
    and `kernels` chooses variants, as in `{"matmul": "naive"}`.
    """

    backend: Backend

    def __init__(
        self,
        name: str | os.PathLike[str] = "a100",
        *,
        set: Mapping[str, object] | None = None,
        mode: Literal["sampled", "timed", "functional", "forecast"] = "sampled",
        kernels: Mapping[str, str] | None = None,
        check: Literal["all", "memory"] = "all",
        max_instructions: int | None = None,
        threads: int | None = None,
        cache_control: Literal["none", "all"] = "none",
    ) -> None:
        options = {"device": os.fspath(name), "mode": mode, "check": check, "cache-control": cache_control}
        limits = {"max-instructions": max_instructions, "threads": threads}
        options |= {key: _figure_text(value) for key, value in limits.items() if value is not None}
        figures = {key: _figure_text(value) for key, value in dict(set or {}).items()}
        variants = {op: str(variant) for op, variant in dict(kernels or {}).items()}
        for file in (name, *variants.values()):
            note_file(file)
        self.backend = _open_device(options, figures, variants, from_environment=False)

    @staticmethod
    def _of(backend: Backend) -> Device:
        device = Device.__new__(Device)
        device.backend = backend
        return device

    def _describe(self) -> Any:
        return json.loads(_core.empty_run(self.backend._native).json())

    @property
    def figures(self) -> dict[str, Any]:
        """Every key that `set` can change, with its value."""
        return dict(self._describe()["device"])

    @property
    def name(self) -> str:
        return str(self.figures["name"])

    @property
    def mode(self) -> str:
        return str(self._describe()["mode"])

    @contextmanager
    def profile(self, trace: str | os.PathLike[str] | None = None) -> Iterator[Run]:
        """Makes the device current, and gives a `Run` of what it does until the block ends.

        `trace` names a file to write then, for Perfetto.
        """
        with self.backend._recorder.profile(trace) as run, self.backend:
            yield run

    def flush_caches(self) -> None:
        """Empties L2, once. `cache_control="all"` does it before each launch."""
        _core.flush_caches(self.backend._native)

    def __enter__(self) -> Self:
        self.backend.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.backend.__exit__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.backend is self.backend

    def __hash__(self) -> int:
        return hash(self.backend)

    def __repr__(self) -> str:
        return f"<Device {self.name}, {self.mode}>"

    def __deepcopy__(self, memo: object) -> Device:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Device cannot be sent to another process; make it there")


def backend_of(native: _core.Backend) -> Backend:
    return _alive.setdefault(native.identity(), Backend(native))


def find_backend(identity: int) -> Backend | None:
    return _alive.get(identity)


def _open_device(
    options: dict[str, str], figures: dict[str, str], kernels: dict[str, str], *, from_environment: bool
) -> Backend:
    backend = backend_of(_core.open_device(options, figures, kernels, from_environment))
    backend._recorder.report_when_dropped()
    return backend


_HOST = {"reference": backend_of(_core.reference_backend()), "cpu": backend_of(_core.cpu_backend())}
_making_default = threading.Lock()


@functools.cache
def _default_simt() -> Backend:
    return _open_device({}, {}, {}, from_environment=True)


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


def current_device() -> Device:
    """That of the innermost `with` block. Outside any, one that the WARPGLASS_ variables describe: an A100 if none."""
    return Device._of(get_backend("simt"))


def profile(trace: str | os.PathLike[str] | None = None) -> AbstractContextManager[Run]:
    """Profiles the current device."""
    return current_device().profile(trace)


def devices() -> list[str]:
    """The names of the built-in devices."""
    return _core.device_names()


def kernel_variants() -> dict[str, list[str]]:
    """What `Device(kernels=...)` accepts, by op, slowest first."""
    return _core.kernel_variants()
