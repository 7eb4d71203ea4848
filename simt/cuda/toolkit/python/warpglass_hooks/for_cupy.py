"""CuPy, which compiles nearly all its kernels with NVRTC. for_cuda_bindings.py gives it our runtime."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import os
from typing import Any

from . import LIBRARIES, refuse
from .origins import cache_home, with_origin

MISSING_LIBRARIES = {"cufft": "cuFFT", "cusolver": "cuSOLVER", "cusparse": "cuSPARSE"}


def refuse_missing_libraries(pathfinder: Any) -> None:
    usual_load = pathfinder.load_nvidia_dynamic_lib

    @functools.wraps(usual_load)
    def load(libname: str) -> Any:
        if libname in MISSING_LIBRARIES:
            refuse(f"this needs {MISSING_LIBRARIES[libname]}, which is not supported in CuPy")
        return usual_load(libname)

    pathfinder.load_nvidia_dynamic_lib = load


def find_toolkit(_environment: Any) -> None:
    # CuPy takes the libraries that are loaded already. NVIDIA's, which a package may have brought, are machine code.
    for name in ("libcublas.so.13", "libcurand.so.10"):
        ctypes.CDLL(name)
    with contextlib.suppress(ImportError):
        refuse_missing_libraries(importlib.import_module("cuda.pathfinder"))
    if "CUDA_HOME" not in os.environ:
        os.environ.setdefault("CUDA_PATH", os.path.dirname(LIBRARIES))
    os.environ["CUPY_ACCELERATORS"] = ""  # So is CUB.
    os.environ["CUPY_COMPILE_WITH_PTX"] = "1"  # In case NVRTC is NVIDIA's.
    os.environ["CUPY_CACHE_IN_MEMORY"] = "1"  # Its cache on disk would mix our images with a real GPU's.


def refuse_calls(module: Any, what: str, *names: str) -> None:
    def refusal(name: str, *_: Any, **__: Any) -> None:
        refuse(f"{module.__name__}.{name} is not supported: it needs {what}")

    for name in names:
        if hasattr(module, name):
            setattr(module, name, functools.partial(refusal, name))


def adapt(cupy: Any) -> None:
    compiler = cupy.cuda.compiler
    usual_compile = compiler._compile_module_with_cache

    @functools.wraps(usual_compile)
    def compile_with_origin(source: str, options: tuple[str, ...] = (), *rest: Any, **named: Any) -> Any:
        return usual_compile(with_origin(source, cache_home() / "cupy"), (*options, "-lineinfo"), *rest, **named)

    compiler._compile_module_with_cache = compile_with_origin
    refuse_calls(cupy.random, "CuPy's own machine code", "default_rng", "XORWOW", "MRG32k3a", "Philox4x3210")


def refuse_thrust(thrust: Any) -> None:
    refuse_calls(thrust, "the machine code of NVIDIA's Thrust", "sort", "argsort", "lexsort")
