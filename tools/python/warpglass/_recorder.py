"""Divides what a device does into runs: for `profile`, for a sweep, and for `warpglass run`."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _core
from ._errors import InputError
from ._run import Run

_pending: list[Any] = []  # Finalizers, which do nothing a second time.


class Recorder:
    def __init__(self, native: _core.Backend) -> None:
        self._native = native
        self._profiling = self._records_detail = False
        self.ended_runs: list[_core.Run] | None = None  # If it is a list, each run that ends is added.

    def restart(self) -> _core.Run:
        """Ends the current run, and returns it."""
        ended = _core.restart_run(self._native)
        if self.ended_runs is not None:
            self.ended_runs.append(ended)
        return ended

    def _record_detail(self) -> None:
        if not self._records_detail:
            _core.record_detail(self._native)
            self._records_detail = True

    @contextmanager
    def profile(self, trace: str | os.PathLike[str] | None) -> Iterator[Run]:
        if self._profiling:
            raise InputError("this device is being profiled already")
        if trace is not None:
            _core.check_output("the trace", trace := os.path.abspath(trace), _core.FileKind.trace)
        self.restart()
        if trace is not None:
            _core.record_trace(self._native)
        self._record_detail()
        run = Run(lambda: _core.run_so_far(self._native))
        self._profiling = True
        try:
            yield run
        finally:
            self._profiling = False
            run._finish(finished := self.restart())
            if trace is not None:
                _core.check_output("the trace", trace, _core.FileKind.trace)  # The block may have saved a file there.
                _core.write_file(trace, finished.trace())

    def report_when_dropped(self) -> None:
        """Under `warpglass run`, the last run goes there once the device is dropped or the program ends."""
        if _core.is_gathered():
            if os.environ.get("WARPGLASS_JSON") or os.environ.get("WARPGLASS_REPORT"):
                self._record_detail()
            _pending.append(weakref.finalize(self, _report, self._native, os.getpid()))


def _report(native: _core.Backend, process: int) -> None:
    if os.getpid() == process:  # A forked process has only a copy of its parent's work.
        _core.restart_run(native)


def report_all() -> None:
    """For a process that ends with os._exit."""
    for finalizer in _pending:
        finalizer()
