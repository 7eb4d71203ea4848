"""A simulated GPU."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal, Self

import numpy as np

from . import _core
from ._backend import Backend, backend_of, get_backend
from ._errors import InputError
from ._files_read import note_file
from ._reporting import reporting
from ._run import Run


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
        mode: Literal["sampled", "timed", "functional"] = "sampled",
        kernels: Mapping[str, str] | None = None,
        check: Literal["all", "memory"] = "all",
        max_instructions: int | None = None,
        threads: int | None = None,
    ) -> None:
        options = {"device": os.fspath(name), "mode": mode, "check": check}
        limits = {"max-instructions": max_instructions, "threads": threads}
        options |= {key: _figure_text(value) for key, value in limits.items() if value is not None}
        figures = {key: _figure_text(value) for key, value in dict(set or {}).items()}
        variants = {op: str(variant) for op, variant in dict(kernels or {}).items()}
        for file in (name, *variants.values()):
            note_file(file)
        self.backend = reporting(backend_of(_core.open_device(options, figures, variants, False)))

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
        native = self.backend._native
        if self.backend._profiling:
            raise InputError("this device is being profiled already")
        if trace is not None:
            _core.check_output("the trace", trace := os.path.abspath(trace), _core.FileKind.trace)
        self._restart_run()
        if trace is not None:
            _core.record_trace(native)
        if not self.backend._records_detail:
            _core.record_detail(native)
            self.backend._records_detail = True
        run = Run(lambda: _core.run_so_far(native))
        self.backend._profiling = True
        try:
            with self.backend:
                yield run
        finally:
            self.backend._profiling = False
            run._finish(finished := self._restart_run())
            if trace is not None:
                _core.check_output("the trace", trace, _core.FileKind.trace)  # The block may have saved a file there.
                _core.write_file(trace, finished.trace())

    def _restart_run(self) -> _core.Run:
        ended = _core.restart_run(self.backend._native)
        if self.backend._ended_runs is not None:
            self.backend._ended_runs.append(ended)
        return ended

    def flush_caches(self) -> None:
        """Empties the caches, as Nsight Compute does before each kernel."""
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
