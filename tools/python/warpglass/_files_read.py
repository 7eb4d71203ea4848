"""The files that the package reads during a point of a sweep. The point is stale once one of them has changed."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_QUOTED_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"\n]+)"', re.MULTILINE)
_CUDA_SUFFIXES = (".cu", ".cuh", ".h", ".hpp")


class _Recording(threading.local):
    digests: dict[str, str] | None = None


_recording = _Recording()


def file_digest(path: str | os.PathLike[str]) -> str:
    """Of the file and the headers that it includes from beside it. It is empty if there is no such file."""
    digest, pending, seen = hashlib.sha256(), [Path(path)], set()
    while pending:
        file = pending.pop()
        if not os.path.isfile(file) or file.resolve() in seen:
            continue
        seen.add(file.resolve())
        digest.update(contents := file.read_bytes())
        if file.suffix in _CUDA_SUFFIXES:
            pending += (file.parent / name for name in _QUOTED_INCLUDE.findall(contents.decode(errors="replace")))
    return digest.hexdigest()[:16] if seen else ""


def note_file(path: str | os.PathLike[str]) -> None:
    if _recording.digests is not None and os.path.isfile(path):
        _recording.digests.setdefault(os.fspath(path), file_digest(path))


def note_includes(source: str) -> None:
    for name in _QUOTED_INCLUDE.findall(source):
        note_file(name)


@contextmanager
def recording_files() -> Iterator[dict[str, str]]:
    """Gives a digest for each file that this thread notes within it, by path."""
    digests: dict[str, str] = {}
    before, _recording.digests = _recording.digests, digests
    try:
        yield digests
    finally:
        _recording.digests = before
