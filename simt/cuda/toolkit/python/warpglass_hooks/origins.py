"""Finds where a string of CUDA was written, so that findings and profiles point there and not into a temporary file."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

PACKAGES = ("cupy", "cupyx", "pycuda", "pytools", "torch", __package__)  # These only pass the string on.


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def files_of_callers() -> Iterator[tuple[Path, int]]:
    """The Python files on the stack, innermost first, each with its current line, and the CUDA files beside them."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        file = Path(frame.f_code.co_filename)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in PACKAGES and file.is_file():
            yield file, line or 0
            yield from ((beside, 0) for beside in sorted(file.parent.glob("*.cu")))


def best_offset(lines: dict[int, str], whole: str, near: int) -> tuple[int, dict[int, int]]:
    """After how many of its own lines a file holds most of these, and the score of each that it holds there.

    A line scores 2 if it is there, and 1 if only its beginning is, as when it was made from a template.
    """
    held = whole.split("\n")
    scores: dict[int, dict[int, int]] = defaultdict(dict)
    for number, line in lines.items():
        if (beginning := line[:10]) in whole:
            for place, text in enumerate(held):
                if beginning in text:
                    scores[place - number][number] = 1 + (line in text)
    offset = max(scores, key=lambda offset: (sum(scores[offset].values()), -abs(offset - near)), default=0)
    return offset, scores[offset]


def pieces(lines: dict[int, str], files: dict[Path, tuple[str, int]]) -> Iterator[tuple[range, Path, int]]:
    """The runs of lines that some file holds, each with its offset there. Strings are often joined from several."""
    matches = [(*best_offset(lines, text, near), file) for file, (text, near) in files.items()]
    offset, scores, file = max(matches, key=lambda match: sum(match[1].values()), default=(0, {}, Path()))
    run = range(min(scores, default=0), max(scores, default=-1) + 1)
    # A stray match, such as of an #include, proves nothing, and two must not claim the lines between them.
    if sum(scores.values()) > max(min(3, len(lines)), sum(number in run for number in lines)):
        yield from pieces({number: line for number, line in lines.items() if number < run.start}, files)
        yield run, file, offset
        yield from pieces({number: line for number, line in lines.items() if number >= run.stop}, files)


def saved_copy(source: str, folder: Path) -> Path:
    """For generated code, such as that of an array's operators."""
    file = folder / f"{hashlib.sha256(source.encode()).hexdigest()[:12]}.cu"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(source)
    return file


def with_origin(source: str, cache: str | Path) -> str:
    """The source with #line directives. What no file holds is saved under `cache`, so that the report can quote it."""
    lines = source.split("\n")
    telling = {number: line.strip() for number, line in enumerate(lines) if len(line.strip()) > 2}  # Unlike a brace.
    files: dict[Path, tuple[str, int]] = {}
    for caller, near in files_of_callers():
        files.setdefault(caller, (caller.read_text(errors="replace"), near))
    found = list(pieces(telling, files))
    result: list[str] = []
    current = None
    for number, line in enumerate(lines):
        if number in telling and not (number and lines[number - 1].rstrip().endswith("\\")):
            origin = next(((file, offset) for run, file, offset in found if number in run), (None, 0))
            if origin != current:
                file, offset = current = origin
                name = str(file or saved_copy(source, Path(cache, "warpglass")))
                result.append(f"#line {number + offset + 1} {json.dumps(name, ensure_ascii=False)}")
        result.append(line)
    return "\n".join(result)
