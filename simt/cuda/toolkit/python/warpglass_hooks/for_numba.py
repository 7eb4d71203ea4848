"""Both Numba's built-in CUDA target and the numba-cuda package, which replaces it under the same names."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import sys
from pathlib import Path
from typing import Any

from . import DRIVER, RUNTIME

JIT_INPUTS = {"cubin": 0, "ptx": 1, "fatbin": 2, "object": 3, "library": 4, "ltoir": 5}


def is_numba_cuda(module: Any) -> bool:
    return Path(module.__file__).match("numba_cuda/numba/cuda/cudadrv/*")


def in_wheels(pattern: str) -> str | None:
    """A file that one of NVIDIA's packages has installed."""
    return next((str(file) for folder in sys.path for file in sorted(Path(folder).glob(f"nvidia/{pattern}"))), None)


def find_libraries(libs: Any) -> None:
    """The built-in target only looks in conda environments and toolkits. This adds NVIDIA's wheels, and our runtime."""
    if is_numba_cuda(libs):
        return
    known = {
        "cudart": RUNTIME,
        "cudadevrt": str(Path(RUNTIME).with_name("libcudadevrt.a")),
        "nvvm": in_wheels("cuda_nvcc/nvvm/lib64/libnvvm.so*"),
        "nvrtc": in_wheels("cuda_nvrtc/lib/libnvrtc.so*"),
    }
    libdevice = in_wheels("cuda_nvcc/nvvm/libdevice/libdevice*.bc")
    usual_library, usual_libdevice = libs.get_cudalib, libs.get_libdevice
    libs.get_cudalib = lambda name, *rest, **options: known.get(name) or usual_library(name, *rest, **options)
    libs.get_libdevice = lambda: libdevice or usual_libdevice()


def explain_missing_nvvm(nvvm: Any) -> None:
    """Without NVVM, is_available() is quietly false and a course's tests are skipped. This says why, at the end."""
    package = "'numba-cuda[cu13]'" if is_numba_cuda(nvvm) else "nvidia-cuda-nvcc-cu12"
    advice = f"Numba compiles kernels with NVIDIA's NVVM and libdevice, which were not found: pip install {package}"
    usual_is_available = nvvm.is_available
    missing = (nvvm.NvvmSupportError, RuntimeError)  # The second is numba-cuda's.

    @functools.cache
    def explain() -> None:
        atexit.register(print, f"warpglass: {advice}", file=sys.__stderr__)

    def explained(step: Any) -> Any:
        def attempt(subject: Any) -> Any:
            try:
                return step(subject)
            except missing as error:
                explain()
                raise nvvm.NvvmSupportError(advice) from error

        return attempt

    def is_available() -> bool:
        with contextlib.suppress(*missing):
            if usual_is_available():
                return True
        explain()
        return False

    nvvm.NVVM.__new__ = staticmethod(explained(nvvm.NVVM.__new__))
    nvvm.NVVM.__init__ = explained(nvvm.NVVM.__init__)
    nvvm.is_available = is_available
    nvvm.MISSING_LIBDEVICE_FILE_MSG = advice


def keep_lines(dispatcher: Any) -> None:
    """Compiles every function as if it had lineinfo=True, and to PTX."""
    usual_init = dispatcher.CUDADispatcher.__init__

    def init(self: Any, py_func: Any, targetoptions: dict[str, Any], *rest: Any, **options: Any) -> None:
        targetoptions = {**targetoptions, "lineinfo": not targetoptions.get("debug")}
        if "lto" in targetoptions:
            targetoptions["lto"] = False
        usual_init(self, py_func, targetoptions, *rest, **options)

    dispatcher.CUDADispatcher.__init__ = init
    # Numba's cache on disk would mix our images with a real GPU's.
    dispatcher.CUDADispatcher.enable_caching = lambda self: None


def link_to_ptx(driver: Any) -> None:
    """numba-cuda links with nvJitLink, whose machine code we cannot run. This has it use our driver's linker."""
    if not hasattr(driver, "ObjectCode"):
        return
    cuda = ctypes.CDLL(DRIVER)

    def check(result: int) -> None:
        if result != 0:
            raise driver.LinkerError(f"linking failed with CUresult {result}; warpglass gives the cause at the end")

    class PtxLinker:
        """What numba-cuda uses of cuda.core.Linker."""

        def __init__(self, *inputs: Any, options: Any = None) -> None:
            self.inputs = inputs

        def link(self, _target: str) -> Any:
            link, image, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
            check(cuda.cuLinkCreate_v2(0, None, None, ctypes.byref(link)))
            try:
                for item in self.inputs:
                    data, name = bytes(item.code), item.name.encode()
                    kind = JIT_INPUTS[item.code_type]
                    check(cuda.cuLinkAddData_v2(link, kind, data, ctypes.c_size_t(len(data)), name, 0, None, None))
                check(cuda.cuLinkComplete(link, ctypes.byref(image), ctypes.byref(size)))
                return driver.ObjectCode.from_cubin(ctypes.string_at(image, size.value))
            finally:
                cuda.cuLinkDestroy(link)

        def get_info_log(self) -> str:
            return ""

        get_error_log = close = get_info_log

    driver.Linker = PtxLinker
