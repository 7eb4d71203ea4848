"""Under `warpglass run`, the package's devices report there too, as those of a CUDA program do."""

from __future__ import annotations

import os
import weakref
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from ._backend import Backend

_pending: list[Any] = []  # Finalizers, which do nothing a second time.


def _report(native: _core.Backend, process: int) -> None:
    if os.getpid() == process:  # A forked process has only a copy of its parent's work.
        _core.restart_run(native)


def reporting(backend: Backend) -> Backend:
    """Has a new device report what it did since its last profile, once it is dropped or the program ends."""
    if not _core.is_gathered():
        return backend
    if os.environ.get("WARPGLASS_JSON") or os.environ.get("WARPGLASS_REPORT"):
        _core.record_detail(backend._native)
        backend._records_detail = True
    _pending.append(weakref.finalize(backend, _report, backend._native, os.getpid()))
    return backend


def report_all() -> None:
    """For a process that ends with os._exit."""
    for finalizer in _pending:
        finalizer()
