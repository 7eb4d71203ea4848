"""Gives conda-forge's PyTorch our libraries in place of NVIDIA's. PyPI's keeps those that its packages brought."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

from . import LIBRARIES


def conda_libraries(torch_module: Any) -> Path | None:
    """Conda keeps PyTorch's libraries outside the package, in the lib/ that holds python3.x/site-packages/torch."""
    return next((lib for lib in Path(torch_module.__file__).parents if (lib / "libtorch_cuda.so").exists()), None)


def load(version: Any) -> None:
    """torch.version is imported before PyTorch's libraries, and the loader searches for no soname that it has loaded."""
    if lib := conda_libraries(version):
        # Ours would bring in the system's C++ library, which may be too old for PyTorch.
        for library in [*lib.glob("libstdc++.so.6"), *sorted(Path(LIBRARIES, "pytorch").iterdir())]:
            ctypes.CDLL(str(library))
