"""The file from which a sweep resumes. Each line is JSON, and the first says whose it is. The others hold:

function   the fingerprint of the function, for the points that follow
changes    entries of such fingerprints that the function itself changes, such as a counter; they do not count
point      a point that succeeded, with the fingerprint of its values, its outcome and the files that it read
"""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _core
from ._errors import InputError
from ._files_read import file_digest
from ._fingerprint import FILE, Fingerprint, differences, fingerprint
from ._points import TOTALS, Outcome, Point

FORMAT = 1


class Journal:
    """Nothing is ever removed from it, so the points of an earlier function count again if that is brought back."""

    def __init__(self, path: str | os.PathLike[str], name: str, function: Callable[..., Any]) -> None:
        self._path, self._function = Path(path).absolute(), function
        self._fingerprint = fingerprint(function)
        self._file_digest = functools.cache(file_digest)
        self._values: dict[str, Fingerprint] = {}
        if not self._path.exists() or not self._path.stat().st_size:
            _core.write_file(str(self._path), json.dumps({"sweep": name, "format": FORMAT}) + "\n")
        lines = self._read(name)
        self._changing = {entry for line in lines for entry in line.get("changes", ())}
        functions = [line["function"] for line in lines if "function" in line]
        self._entries = self._of_this_function(lines, functions[0] if functions else self._fingerprint)
        if functions[-1:] != [self._fingerprint]:
            self._append({"function": self._fingerprint})

    def _read(self, name: str) -> list[dict[str, Any]]:
        text = self._path.read_bytes()
        # A line that was cut short is a point to run again.
        header, *lines = map(_parse, text.split(b"\n"))
        if "sweep" not in header:
            raise InputError(f"{self._path} is not the file of a sweep, so it is left alone; give another name")
        if header.get("format") != FORMAT:
            raise InputError(f"{self._path} has format {header.get('format')}, and this version reads {FORMAT}")
        if header["sweep"] != name:
            raise InputError(f"{self._path} holds a sweep of {header['sweep']}, not of {name}; give another name")
        with self._path.open("a") as file:  # Fails now if it cannot be written.
            file.write("" if text.endswith(b"\n") else "\n")
        return lines

    def _of_this_function(self, lines: list[dict[str, Any]], first: Fingerprint) -> dict[str, list[dict[str, Any]]]:
        """Points that come before any fingerprint belong to the function that first resumed them."""
        entries: dict[str, list[dict[str, Any]]] = {}
        is_current = differences(first, self._fingerprint) <= self._changing
        for line in lines:
            if "function" in line:
                is_current = differences(line["function"], self._fingerprint) <= self._changing
            elif is_current and {"point", "row"} <= set(line):
                entries.setdefault(line["point"], []).append(line)
        return entries

    def find(self, key: str, point: Point) -> Outcome | None:
        """The point's outcome, unless it has none or what it came from has changed. This comes before `add`."""
        values = self._values[key] = fingerprint(list(point.values()))
        del values[""]  # The key stands for the plain values.
        entries = self._entries.get(key, [])
        if entries and "totals" not in entries[-1]:  # It was stored with no fingerprint, and its totals in its row.
            row = entries[-1]["row"]
            outcome = Outcome(row, {name: row.pop(name) for name in TOTALS if name in row})
            self.add(key, outcome)
            return outcome
        for entry in reversed(entries):
            if entry.get("values") == values and all(
                self._file_digest(path) == digest for path, digest in entry["files"].items()
            ):
                return Outcome(entry["row"], entry["totals"], entry["files"])
        return None

    def add(self, key: str, outcome: Outcome) -> None:
        self._append(
            {
                "point": key,
                "row": outcome.returned,
                "totals": outcome.totals,
                "values": self._values[key],
                "files": outcome.files,
            }
        )

    def note_what_the_function_changed(self) -> None:
        changed = {
            name for name in differences(self._fingerprint, fingerprint(self._function)) if not name.startswith(FILE)
        }
        if changed - self._changing:
            self._append({"changes": sorted(changed)})

    def _append(self, line: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")


def _parse(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}
