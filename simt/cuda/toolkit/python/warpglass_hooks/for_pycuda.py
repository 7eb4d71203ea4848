"""PyCUDA compiles a string in a file that it then deletes. This points the compiler at where the string came from."""

from __future__ import annotations

import functools
import os
from typing import Any

from .origins import cache_home, with_origin


def keep_lines(compiler: Any) -> None:
    usual_compile = compiler.compile

    @functools.wraps(usual_compile)
    def compile_with_origin(source: str, *rest: Any, **options: Any) -> bytes:
        folder = os.environ.get("PYCUDA_CACHE_DIR") or cache_home() / "pycuda"
        return usual_compile(with_origin(str(source), folder), *rest, **options)

    compiler.compile = compile_with_origin
