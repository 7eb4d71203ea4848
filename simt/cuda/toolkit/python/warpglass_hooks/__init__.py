"""Adapts Python's GPU packages to the simulator as they are imported. It needs nothing but the standard library."""

from __future__ import annotations

import importlib
import os
import sys

LIBRARIES = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))), "lib64")
RUNTIME = os.path.join(LIBRARIES, "libwarpglass_cudart.so")
DRIVER = os.path.join(LIBRARIES, "libwarpglass_cuda.so")

# When a module has been run, the functions of ours that are given it.
HOOKS = {
    "cuda.bindings.cyruntime": "for_cuda_bindings.use_our_runtime",
    "cupy._environment": "for_cupy.find_toolkit",
    "cupy.cuda.thrust": "for_cupy.refuse_thrust",
    "cupy": "for_cupy.adapt",
    "numba.cuda.cudadrv.libs": "for_numba.find_libraries",
    "numba.cuda.cudadrv.driver": "for_numba.link_to_ptx",
    "numba.cuda.cudadrv.nvvm": "for_numba.explain_missing_nvvm",
    "numba.cuda.dispatcher": "for_numba.keep_lines",
    "pycuda.compiler": "for_pycuda.keep_lines",
    "torch": "for_profile.watch",
    "torch.version": "stand_ins.load",
    "torch.accelerator": "for_torch.guard_accelerator",
    "torch.amp.grad_scaler": "for_forecast.step_unless_overflow_is_known",
    "torch.backends.cudnn": "stand_ins.keep_cudnn_to_convolutions",
    "torch.cuda": "for_torch.guard_cuda torch_cuda.adapt",
    "torch._inductor.runtime.cache_dir_utils": "for_torch.keep_tuning_apart",
    "torch._tensor_str": "for_forecast.format_on_host",
    "torch.utils.cpp_extension": "for_torch.build_extensions",
    "triton": "for_triton.activate",
}


def refuse(message: str) -> None:
    """Ends the run with status 103. An exception could be caught, and the program would go on without its GPU."""
    import ctypes

    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    ctypes.CDLL(RUNTIME)["__cudaRefuse"](os.fsencode(message))


class HookingFinder:
    """Finds a module as the other finders would, and has its hook follow it."""

    def __init__(self) -> None:
        self.finding: set[str] = set()  # numba-cuda's finder asks all the others, as this one does.

    def find_spec(self, name, path, target=None):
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
            for hook in HOOKS[name].split() if module.__name__ == name else ():
                file, function = hook.split(".")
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


def install() -> None:
    os.environ.setdefault("NUMBA_FORCE_CUDA_CC", "8.0")  # As for CUDA source, whatever the device.
    sys.meta_path.insert(0, HookingFinder())
    finish_before_exit()
