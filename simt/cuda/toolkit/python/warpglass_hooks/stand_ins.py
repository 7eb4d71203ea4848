"""Gives conda-forge's PyTorch our libraries in place of NVIDIA's. PyPI's keeps those that its packages brought."""

from __future__ import annotations

import ctypes
import os
import sys
import warnings
from pathlib import Path
from typing import Any

from . import LIBRARIES

registrations: list[Any] = []  # PyTorch undoes one that is no longer referred to.


def conda_libraries(torch_module: Any) -> Path | None:
    """Conda keeps PyTorch's libraries outside the package, in the lib/ that holds python3.x/site-packages/torch."""
    return next((lib for lib in Path(torch_module.__file__).parents if (lib / "libtorch_cuda.so").exists()), None)


def load(version: Any) -> None:
    """torch.version is imported before PyTorch's libraries, and the loader searches for no soname that it has loaded."""
    if lib := conda_libraries(version):
        os.environ.setdefault("TORCH_LINALG_PREFER_CUSOLVER", "1")  # To MAGMA, of which we have nothing.
        # Ours would bring in the system's C++ library, which may be too old for PyTorch.
        for library in [*lib.glob("libstdc++.so.6"), *sorted(Path(LIBRARIES, "pytorch").iterdir())]:
            ctypes.CDLL(str(library))


def keep_cudnn_to_convolutions(cudnn: Any) -> None:
    """Our cuDNN only convolves. PyTorch has kernels of its own for the rest, but one switch for all of cuDNN."""
    if not conda_libraries(cudnn):
        return
    torch = sys.modules["torch"]
    bilinear, zeros, align_corners = 0, 0, True  # The only sampling that cuDNN is asked for.

    def batch_norm(x: Any, *rest: Any) -> Any:
        return *torch.native_batch_norm(x, *rest), x.new_empty(0, dtype=torch.uint8)

    def batch_norm_backward(x: Any, dy: Any, *rest: Any) -> Any:
        *figures, epsilon, _reserve = rest
        return torch.ops.aten.native_batch_norm_backward(dy, x, *figures, True, epsilon, [True] * 3)

    kernels = {
        "cudnn_is_acceptable": lambda _: False,  # Recurrent layers ask this.
        "_use_cudnn_ctc_loss": lambda *_: False,
        "_use_cudnn_ctc_loss.Tensor": lambda *_: False,
        "cudnn_batch_norm": batch_norm,
        "cudnn_batch_norm_backward": batch_norm_backward,
        "cudnn_grid_sampler": lambda x, grid: torch.grid_sampler_2d(x, grid, bilinear, zeros, align_corners),
        "cudnn_grid_sampler_backward": lambda x, grid, dy: torch.ops.aten.grid_sampler_2d_backward(
            dy, x, grid, bilinear, zeros, align_corners, [True] * 2
        ),
    }
    registrations.append(overrides := torch._C._dispatch_library("IMPL", "aten", "CUDA"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That a kernel is replaced.
        for name, kernel in kernels.items():
            overrides.impl(name, "CUDA", kernel, False)
    cudnn.is_acceptable = lambda _: False
    torch._C._set_sdp_use_cudnn(False)
    torch._C._cuda_set_cudnn_benchmark_limit(1)  # The first engine is the faster, so there is nothing to compare.
