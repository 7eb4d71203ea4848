"""PyTorch: refuses a build that the simulator cannot run, and points its compilers at our toolkit."""

from __future__ import annotations

import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import LIBRARIES, refuse
from .stand_ins import conda_libraries

TOOLKIT = os.path.dirname(LIBRARIES)
# These ask about CUDA while they work on the CPU, as an optimizer's step does.
ASKING_FOR_THEMSELVES = ("torch", "triton", "numba", "numba_cuda", __package__)
# What the fastest kernel is depends on these.
TIMING_VARIABLES = ("WARPGLASS_DEVICE", "WARPGLASS_SET", "WARPGLASS_MODE")


@functools.cache
def has_ptx() -> bool:
    """Whether the PyTorch that has been imported has kernels that the simulator can run.

    Conda's builds do. A wheel may list a virtual architecture too, but it comes with NVIDIA's libraries, which are
    machine code. Asking PyTorch for its architectures would forbid CUDA in every process that is forked later.
    """
    return conda_libraries(sys.modules["torch"]) is not None


def refuse_build(*_: Any, **__: Any) -> None:
    torch = sys.modules["torch"]
    lack = (
        "was built for the CPU only"
        if torch.version.cuda is None
        else "needs machine code, where the simulator runs PTX"
    )
    refuse(
        f"the program asks for CUDA, but PyTorch {torch.__version__} in {os.path.dirname(torch.__file__ or '')} {lack}"
        "\nMake one that runs on the simulator:"
        "\n  warpglass setup pytorch FOLDER"
        "\n  warpglass run FOLDER/bin/python -- SCRIPT.py"
    )


def guard_queries(module: Any, **answers: Any) -> None:
    """A program that heard that there is no GPU would use the CPU instead, and its user might not notice."""

    def guarded(usual: Callable[..., Any], answer: Any) -> Callable[..., Any]:
        @functools.wraps(usual)
        def query(*_: Any, **__: Any) -> Any:
            if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] not in ASKING_FOR_THEMSELVES:
                refuse_build()
            return answer

        return query

    for name, answer in answers.items():
        if hasattr(module, name):
            setattr(module, name, guarded(getattr(module, name), answer))


def guard_cuda(cuda: Any) -> None:
    if has_ptx():
        # PyTorch's cache of NVRTC's results would mix ours with a real GPU's. Our NVRTC has its own.
        os.environ["USE_PYTORCH_KERNEL_CACHE"] = "0"
        # Inductor then times its candidates with Triton's do_bench, which for_triton.py makes one call.
        os.environ["TORCHINDUCTOR_USE_EXPERIMENTAL_BENCHMARKER"] = "0"
    else:
        guard_queries(cuda, is_available=False, device_count=0)
        cuda._lazy_init = refuse_build  # Every use of the device begins with it.


def guard_accelerator(accelerator: Any) -> None:
    if not has_ptx():
        guard_queries(accelerator, is_available=False, device_count=0, current_accelerator=None)


def keep_tuning_apart(caches: Any) -> None:
    """Inductor remembers its fastest candidates. Each simulated device and mode gets a folder of its own for that."""
    if not has_ptx():
        return
    settings = [os.environ.get(name, "") for name in TIMING_VARIABLES]
    if os.path.isfile(settings[0]):
        settings.append(Path(settings[0]).read_text(errors="replace"))
    folder = Path(os.environ.get("TORCHINDUCTOR_CACHE_DIR") or caches.default_cache_dir())
    if folder.parent.name == "warpglass":  # A parent process has chosen it.
        folder = folder.parent.parent
    name = hashlib.sha256(repr(settings).encode()).hexdigest()[:12]
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "warpglass" / name)
    os.environ.setdefault("TRITON_CACHE_DIR", str(folder / "warpglass/triton"))


def build_extensions(extensions: Any) -> None:
    """Has torch.utils.cpp_extension use our nvcc and headers, whatever toolkit is installed."""
    if not has_ptx():
        return
    from .origins import with_origin

    extensions.CUDA_HOME = TOOLKIT
    extensions._check_cuda_version = lambda *_: None  # Our runtime is CUDA 12's as well as 13's.
    # Ninja is there, but nobody has activated the environment.
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.join(sys.prefix, "bin")])
    usual_include_paths, usual_load_inline = extensions.include_paths, extensions.load_inline

    @functools.wraps(usual_include_paths)
    def include_paths(device_type: str = "cpu", *rest: Any, **options: Any) -> list[str]:
        paths = usual_include_paths(device_type, *rest, **options)
        if device_type != "cuda":
            return paths
        theirs = [path for path in paths if not os.path.exists(os.path.join(path, "crt/host_config.h"))]
        return [*theirs, os.path.join(TOOLKIT, "include"), os.path.join(TOOLKIT, "unsupported/include")]

    @functools.wraps(usual_load_inline)
    def load_inline(*arguments: Any, **options: Any) -> Any:
        call = inspect.signature(usual_load_inline).bind(*arguments, **options)
        if sources := call.arguments.get("cuda_sources"):
            sources = [sources] if isinstance(sources, str) else sources
            cache = extensions.get_default_build_root()
            call.arguments["cuda_sources"] = [with_origin(source, cache) for source in sources]
        return usual_load_inline(*call.args, **call.kwargs)

    extensions.include_paths, extensions.load_inline = include_paths, load_inline
