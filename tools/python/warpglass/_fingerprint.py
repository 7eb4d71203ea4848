"""What a function's results depend on, as digests that are the same from one process to the next."""

from __future__ import annotations

import dis
import functools
import hashlib
import importlib.util
import os
import sys
import sysconfig
import types
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._files_read import file_digest

Fingerprint = dict[str, str]
FILE = "file "  # Starts the name of an entry that stands for one.

_SOURCE_SUFFIXES = (".cu", ".cuh", ".ptx", ".toml")


def _hash(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()[:16]


@functools.cache
def _is_library_file(file: str) -> bool:
    path = Path(file)
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return installed or path.is_relative_to(sysconfig.get_path("stdlib")) or path.parent == Path(__file__).parent


def _is_library(module: types.ModuleType | None) -> bool:
    """An installed package stands for itself by name. The user's own code is looked into."""
    if module is None or module.__name__ == "__main__":
        return False
    file = getattr(module, "__file__", None)
    return file is None or _is_library_file(file)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _instructions(inner)


class _Walk:
    """Each function, variable, attribute and file is an entry of its own, so that a change can be traced to it."""

    def __init__(self) -> None:
        self.entries: Fingerprint = {}
        self._seen: dict[int, tuple[object, str]] = {}  # It holds the objects, so that no id is used again.

    def add(self, name: str, value: object) -> None:
        digest = self.digest(value)
        self.entries[name] = _hash(self.entries.get(name, ""), digest)

    def digest(self, value: Any) -> str:
        if isinstance(value, (str, Path)) and str(value).endswith(_SOURCE_SUFFIXES) and os.path.isfile(value):
            self.entries[f"{FILE}{value}"] = file_digest(value)
        if value is None or type(value) in (bool, int, float, complex, str, types.EllipsisType):
            return _hash(repr(value))
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, "a cycle")
            self._seen[id(value)] = (value, self._compound(value))
        return self._seen[id(value)][1]

    def _compound(self, value: Any) -> str:
        if type(value) is bytes:
            return _hash(value)
        if type(value) in (list, tuple, dict):
            return _hash(type(value).__name__, *map(self.digest, value.items() if type(value) is dict else value))
        if isinstance(value, (set, frozenset)):
            return _hash("set", *sorted(map(self.digest, value)))
        if isinstance(value, types.CodeType):
            return self.digest((value.co_code, value.co_consts, value.co_names, value.co_varnames))
        if isinstance(value, types.ModuleType):
            return _hash(value.__name__)
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.MethodType):
            return self.digest((value.__func__, value.__self__))
        if isinstance(value, property):
            return self.digest(value.fget)
        if isinstance(value, type):
            return self._class(value)
        return self._instance(value)

    def _function(self, function: types.FunctionType) -> str:
        name, code = function.__qualname__, function.__code__
        if _is_library_file(function.__globals__.get("__file__") or ""):
            return _hash(name, self.digest(getattr(function, "__wrapped__", None)))
        self.add(name, (code, function.__defaults__, function.__kwdefaults__))
        used = dict.fromkeys((step.opname, step.argval) for step in _instructions(code) if isinstance(step.argval, str))
        variables = {
            key: function.__globals__[key]
            for op, key in used
            if op in ("LOAD_GLOBAL", "LOAD_NAME") and key in function.__globals__
        }
        for key, cell in zip(code.co_freevars, function.__closure__ or ()):
            with suppress(ValueError):  # The variable has no value yet.
                variables[key] = cell.cell_contents
        attributes = [key for op, key in used if op in ("LOAD_ATTR", "LOAD_METHOD")]
        for key, value in variables.items():
            self._variable(f"{name}: {key}", value, attributes)
        for op, key in used:
            if op == "IMPORT_NAME":
                self._imported(key)
        return _hash(name)

    def _variable(self, name: str, value: object, attributes: list[str]) -> None:
        self.add(name, value)
        if isinstance(value, types.ModuleType) and not _is_library(value):
            for key in attributes:
                if key in vars(value):
                    self._variable(f"{name}.{key}", vars(value)[key], [other for other in attributes if other != key])

    def _imported(self, module: str) -> None:
        """One that a function imports for itself may not be loaded yet, so its file stands for it."""
        for name in (module.partition(".")[0], module):
            try:
                spec = importlib.util.find_spec(name)
            except (ImportError, ValueError):
                return
            if spec is None or (spec.origin and (not spec.has_location or _is_library_file(spec.origin))):
                return
            self.entries[f"{FILE}of {name}"] = file_digest(spec.origin or "")

    def _class(self, kind: type) -> str:
        if not _is_library(sys.modules.get(kind.__module__)):
            self.add(kind.__qualname__, kind.__bases__)
            for key, member in list(vars(kind).items()):
                if not key.startswith("__") or isinstance(member, types.FunctionType):
                    self.add(f"{kind.__qualname__}: {key}", member)
        return _hash(kind.__qualname__)

    def _instance(self, value: Any) -> str:
        kind = self.digest(type(value))
        try:
            if hasattr(value, "__wrapped__"):  # A static method, or a function with a cache.
                return self.digest(value.__wrapped__)
            recipe = value.__reduce_ex__(4)  # What pickle would store of it.
            if isinstance(recipe, str):
                return _hash(kind, recipe)
            parts: list[Any] = [list(part) if isinstance(part, Iterator) else part for part in recipe]
            if not _is_library(sys.modules.get(type(value).__module__)) and parts[2:] and isinstance(parts[2], dict):
                for key, attribute in parts.pop(2).items():
                    self.add(f"{type(value).__qualname__}().{key}", attribute)
            return _hash(kind, self.digest(parts))
        except Exception:  # noqa: BLE001
            return kind  # A lock, an open file or a connection, which has no value to compare.


def fingerprint(value: object) -> Fingerprint:
    """Of a value's contents, of the user's code that it leads to, and of the variables and source files they name."""
    walk = _Walk()
    walk.add("", value)
    return walk.entries


def differences(first: Fingerprint, second: Fingerprint) -> set[str]:
    return {name for name in first.keys() | second.keys() if first.get(name) != second.get(name)}
