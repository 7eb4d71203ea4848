"""Gives Python the clock of a CUDA program: real time in its own code, and simulated time in CUDA calls."""

from __future__ import annotations

import ctypes
import functools
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

from . import RUNTIME

# time.monotonic stays real, since timeouts go by it.
CLOCKS = ("time", "time_ns", "perf_counter", "perf_counter_ns")


def program_clock() -> Callable[[], int]:
    """The runtime replaces the C library's clock_gettime, but Python was linked before the runtime was loaded."""
    clock_gettime = ctypes.PyDLL(RUNTIME).clock_gettime

    def read_ns() -> int:
        now = (ctypes.c_long * 2)()
        clock_gettime(time.CLOCK_MONOTONIC, now)
        return int(now[0] * 10**9 + now[1])

    return read_ns


def own_modules() -> list[Any]:
    """Those of the program, which may have said `from time import time`."""
    files = ((module, getattr(module, "__dict__", {}).get("__file__")) for module in list(sys.modules.values()))
    installed = (sys.prefix + "/lib", sys.base_prefix + "/lib")
    return [sys.modules["__main__"], *(module for module, file in files if file and not file.startswith(installed))]


def follow_program_clock() -> None:
    read_ns = program_clock()
    start_ns = read_ns()

    def read(origin: float) -> float:
        elapsed_ns = read_ns() - start_ns
        return origin + (elapsed_ns if isinstance(origin, int) else elapsed_ns / 1e9)

    # Like a built-in function, a partial one does not become a method when it is kept in a class.
    real = [getattr(time, name) for name in CLOCKS]
    ours = {id(clock): functools.update_wrapper(functools.partial(read, clock()), clock) for clock in real}
    for module in [time, timeit, *own_modules()]:
        vars(module).update({name: ours[id(value)] for name, value in list(vars(module).items()) if id(value) in ours})
    for function in (timeit.Timer.__init__, timeit.timeit, timeit.repeat):
        function.__defaults__ = tuple(ours.get(id(value), value) for value in function.__defaults__ or ())
