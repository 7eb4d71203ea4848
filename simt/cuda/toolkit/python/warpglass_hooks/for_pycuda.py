"""PyCUDA compiles a string in a file that it then deletes. This points the compiler at where the string came from."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def files_of_callers() -> Iterator[tuple[Path, int]]:
    """The Python files on the stack, innermost first, each with its current line, and the CUDA files beside them."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        file = Path(frame.f_code.co_filename)
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("pycuda", "pytools", __package__) and file.is_file():
            yield file, line or 0
            yield from ((beside, 0) for beside in sorted(file.parent.glob("*.cu")))


def best_offset(lines: list[str], file: Path, near: int) -> tuple[int, int]:
    """How well the file holds the lines at best, and after how many of its own.

    A line scores 2 if it is there, and 1 if only its beginning is, as when it was made from a template.
    """
    whole = file.read_text(errors="replace")
    held = whole.split("\n")
    votes: Counter[int] = Counter()
    for number, line in enumerate(lines):
        if line and (beginning := line[:10]) in whole:
            for offset, text in enumerate(held[number:]):
                if beginning in text:
                    votes[offset] += 1 + (line in text)
    offset = max(votes, key=lambda offset: (votes[offset], -abs(offset - near)), default=0)
    return votes[offset], offset


def saved_copy(source: str) -> Path:
    """For generated code, such as that of gpuarray's operators."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("PYCUDA_CACHE_DIR") or Path(cache, "pycuda")) / "warpglass"
    file = folder / f"{hashlib.sha256(source.encode()).hexdigest()[:12]}.cu"
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text(source)
    return file


def with_origin(source: str) -> str:
    lines = [line.strip() if len(line.strip()) > 2 else "" for line in source.split("\n")]  # A brace is no evidence.
    matches = [(*best_offset(lines, file, near), file) for file, near in files_of_callers()]
    votes, offset, file = max(matches, key=lambda match: match[0], default=(0, 0, Path()))
    if votes <= sum(map(bool, lines)):
        offset, file = 0, saved_copy(source)
    return f"#line {offset + 1} {json.dumps(str(file), ensure_ascii=False)}\n{source}"


def keep_lines(compiler: Any) -> None:
    usual_compile = compiler.compile

    @functools.wraps(usual_compile)
    def compile_with_origin(source: str, *rest: Any, **options: Any) -> bytes:
        return usual_compile(with_origin(str(source)), *rest, **options)

    compiler.compile = compile_with_origin
