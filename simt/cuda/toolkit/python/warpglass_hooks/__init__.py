"""Adapts Python's GPU packages to the simulator as they are imported. It needs nothing but the standard library."""

from __future__ import annotations

import importlib
import os
import sys

LIBRARIES = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))), "lib64")
RUNTIME = os.path.join(LIBRARIES, "libwarpglass_cudart.so")
DRIVER = os.path.join(LIBRARIES, "libwarpglass_cuda.so")

# When a module has been run, the function of ours that is given it.
HOOKS = {
    "numba.cuda.cudadrv.libs": "for_numba.find_libraries",
    "numba.cuda.cudadrv.driver": "for_numba.link_to_ptx",
    "numba.cuda.cudadrv.nvvm": "for_numba.explain_missing_nvvm",
    "numba.cuda.dispatcher": "for_numba.keep_lines",
    "pycuda.compiler": "for_pycuda.keep_lines",
    "torch": "for_profile.watch",
    "torch.backends.cudnn": "stand_ins.keep_cudnn_to_convolutions",
    "torch.cuda": "torch_cuda.adapt",
    "torch.version": "stand_ins.load",
    "triton": "for_triton.activate",
}


UNSUPPORTED_STATUS = 103


class UnsupportedPackage(ImportError):
    """A program that can do without the package catches this. Any other ends with status 103."""


class HookingFinder:
    """Finds a module as the other finders would, and has its hook follow it."""

    def __init__(self) -> None:
        self.finding: set[str] = set()  # numba-cuda's finder asks all the others, as this one does.

    def find_spec(self, name, path, target=None):
        if name == "cupy":
            raise UnsupportedPackage("CuPy is not supported: it needs NVRTC and NVIDIA's own runtime", name=name)
        if name not in HOOKS or name in self.finding:
            return None
        self.finding.add(name)
        try:
            found = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, found), None)
        finally:
            self.finding.remove(name)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module) -> None:
            execute(module)
            if module.__name__ == name:
                file, function = HOOKS[name].split(".")
                getattr(importlib.import_module(f"{__name__}.{file}"), function)(module)

        spec.loader.exec_module = execute_and_adapt
        return spec


def finish_before_exit() -> None:
    """The workers of multiprocessing end with os._exit, which would skip the runtime's report."""
    real_exit = os._exit

    def finish_and_exit(status: int):
        try:
            import ctypes

            if package := sys.modules.get("warpglass._recorder"):
                package.report_all()
            ctypes.CDLL(RUNTIME, os.RTLD_NOLOAD)["__cudaFinishRun"]()
        finally:  # Also when the runtime was never loaded.
            real_exit(status)

    os._exit = finish_and_exit


def end_as_unsupported() -> None:
    usual_hook = sys.excepthook

    def show_and_end(kind, error, traceback) -> None:
        usual_hook(kind, error, traceback)
        if isinstance(error, UnsupportedPackage):
            with open(os.environ.get("WARPGLASS_VERDICT_FILE", os.devnull), "a") as verdicts:
                print(UNSUPPORTED_STATUS, file=verdicts)
            sys.exit(UNSUPPORTED_STATUS)

    sys.excepthook = show_and_end


def install() -> None:
    os.environ.setdefault("NUMBA_FORCE_CUDA_CC", "8.0")  # As for CUDA source, whatever the device.
    sys.meta_path.insert(0, HookingFinder())
    finish_before_exit()
    end_as_unsupported()
