"""NVIDIA's cuda-bindings, through which CuPy calls CUDA. It has NVIDIA's runtime linked in, which cannot run here."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from . import RUNTIME


def use_our_runtime(cyruntime: Any) -> None:
    """Cython modules take each other's C functions from a table of capsules. These have the runtime's signatures."""
    if not getattr(sys.modules["cuda.bindings"], "__version__", "").startswith("13."):
        return
    runtime = ctypes.CDLL(RUNTIME)
    prototype = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
    set_pointer = prototype(("PyCapsule_SetPointer", ctypes.pythonapi))
    for name, capsule in cyruntime.__pyx_capi__.items():
        if hasattr(runtime, name):
            set_pointer(capsule, runtime[name])
