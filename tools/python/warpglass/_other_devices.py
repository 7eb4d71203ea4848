"""A point of a sweep measures its own device, so its work must not stray to one that was there before."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from . import _core
from ._backend import _alive, _entered
from ._errors import InputError

_running: set[object] = set()


@contextmanager
def refusing_other_devices() -> Iterator[None]:
    """Raises at its end if an older device has launched a kernel, unless a `with` block asked for that device."""
    # Other threads may be running points too, on devices that they have made.
    older = [backend for backend in list(_alive.values()) if backend.name == "simt" and backend._point not in _running]
    before = [(backend._times_entered, _core.launch_count(backend._native)) for backend in older]
    point = object()
    _running.add(point)
    outer, _entered.point = _entered.point, point
    try:
        yield
    finally:
        _entered.point = outer
        _running.discard(point)
    for backend, (times_entered, launches) in zip(older, before):
        if backend._times_entered == times_entered and _core.launch_count(backend._native) != launches:
            raise InputError(
                "the function computed with a tensor or model that was made outside it, so that work ran on another "
                "device than the point's; make it inside the function, or move it there with .to(wg.current_device())"
            )
