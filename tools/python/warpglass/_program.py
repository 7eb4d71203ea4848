"""Kernels of the user's own: `compile`, and `kernel[blocks, threads](...)`."""

from __future__ import annotations

import dataclasses
import operator
import os
import re
import shlex
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._arguments import Arguments
from ._arrays import ShapeLike, integers
from ._backend import Backend
from ._c_types import KernelParameter
from ._errors import Error, Finding, InputError, KernelError, KernelWarning, read_finding
from ._files_read import note_file, note_includes
from ._run import Launch
from ._signatures import DebugInformation, ptx_parameters
from ._staging import Staging

_COMMENTS = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_MOST_UNSIGNED = 2**32 - 1


def _sizes(what: str, given: ShapeLike) -> tuple[int, ...]:
    try:
        sizes = integers(given)
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3 or not all(1 <= size <= _MOST_UNSIGNED for size in sizes):
        raise InputError(f"{what} must be one to three positive integers below 2**32, not {given!r}")
    return (*sizes, 1, 1)[:3]


class Kernel:
    """Launch it as `kernel[blocks, threads](...)`, or `kernel[blocks, threads, shared_bytes](...)`.

    A pointer takes a tensor on `simt`, or a NumPy array or PyTorch tensor, which is copied in and back. A bug raises
    `KernelError`, and leaves those arrays as they were. The result is the `Launch`.
    """

    def __init__(self, program: Program, symbol: str, name: str, parameters: list[KernelParameter]) -> None:
        self._program, self._symbol = program, symbol
        self.name, self.parameters = name, parameters

    def __getitem__(self, config: tuple[Any, ...]) -> Callable[..., Launch]:
        if isinstance(config, tuple) and len(config) == 4 and not config[2]:
            config = (*config[:2], config[3])  # Numba's order, with the default stream.
        if not isinstance(config, tuple) or len(config) not in (2, 3):
            raise InputError(f"launch {self.name} as kernel[blocks, threads] or kernel[blocks, threads, shared_bytes]")
        grid, block = _sizes("blocks", config[0]), _sizes("threads", config[1])
        shared_bytes = operator.index(config[2]) if len(config) == 3 else 0
        if not 0 <= shared_bytes <= _MOST_UNSIGNED:
            raise InputError(f"shared_bytes must be from 0 to below 2**32, not {shared_bytes}")

        def launch(*given: Any, **named: Any) -> Launch:
            return self._launch(grid, block, shared_bytes, Arguments(self.name, self.parameters, given, named))

        return launch

    def __call__(self, *_: Any, **__: Any) -> None:
        raise TypeError(f"a launch needs its sizes: {self.name}[blocks, threads](...)")

    def _launch(self, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int, arguments: Arguments) -> Launch:
        with Staging(arguments) as staging:
            loaded = self._program._on(staging.backend)
            staging.place()

            def explained(finding: Finding) -> Finding:
                return dataclasses.replace(finding, message=staging.name_allocations(finding.message))

            try:
                timing, metrics, found = loaded.launch(
                    self._symbol, grid, block, shared_bytes, list(map(bytes, arguments.packed))
                )
            except Error as error:
                if not error.findings:
                    raise
                raise self._program._error(type(error), list(map(explained, error.findings))) from None
            finally:
                if output := _core.take_output():
                    print(output, end="")
            findings = [explained(read_finding(fields)) for fields in found]
            if any(finding.severity == "error" for finding in findings):
                raise self._program._error(
                    KernelError, sorted(findings, key=lambda finding: finding.severity != "error")
                )
            staging.bring_back()

        for finding in findings:
            warnings.warn(KernelWarning(self._program._quoted(finding), finding), stacklevel=3)
        return Launch(self.name, grid, block, *_core.label(), timing.name, metrics)

    def __repr__(self) -> str:
        return f"<Kernel {self.name}({', '.join(map(repr, self.parameters))})>"


class Program(Mapping[str, Kernel]):
    """Kernels by name. It belongs to no device: each loads it at its first launch there."""

    def __init__(
        self, name: str, source: str, ptx: str, debug_information: str, flags: Sequence[str] = (), capability: str = ""
    ) -> None:
        self.name, self.source, self.ptx = name, source, ptx
        self._flags, self._capability = flags, capability
        described = DebugInformation(debug_information)
        self._kernels: dict[str, tuple[str, list[KernelParameter]]] = {}
        for symbol, source_name, demangled, declared in _core.declared_kernels(ptx, name):
            parameters = described.parameters(symbol)
            if [parameter.type.dtype.itemsize for parameter in parameters] != [size for _, _, size, _ in declared]:
                parameters = ptx_parameters(demangled, declared)
            self._kernels[symbol] = (source_name, parameters)

    def _matches(self, name: str) -> list[str]:
        """By its name in the PTX, in the source, or in the source less its template arguments and namespaces."""
        wanted = "".join(str(name).split())
        spellings = {symbol: "".join(source.split()) for symbol, (source, _) in self._kernels.items()}
        return (
            [symbol for symbol in spellings if symbol == wanted]
            or [symbol for symbol, source in spellings.items() if source == wanted]
            or [symbol for symbol, source in spellings.items() if source.split("<")[0].split("::")[-1] == wanted]
        )

    def __getitem__(self, name: str) -> Kernel:
        matches = self._matches(name)
        if len(matches) == 1:
            return Kernel(self, matches[0], *self._kernels[matches[0]])
        if matches:
            raise KeyError(f"{self.name} has several kernels named {name}; it has {', '.join(self)}")
        hint = " (a template needs an explicit instantiation)" * ("template" in self.source)
        raise KeyError(f"{self.name} has no kernel named {name}; it has {', '.join(self) or 'none'}{hint}")

    def __iter__(self) -> Iterator[str]:
        names = [name for name, _ in self._kernels.values()]
        return (name if names.count(name) == 1 else symbol for symbol, name in zip(self._kernels, names))

    def __len__(self) -> int:
        return len(self._kernels)

    def __repr__(self) -> str:
        return f"<Program {self.name}: {', '.join(self)}>"

    def _on(self, backend: Backend) -> _core.Loaded:
        key = (self.name, self.ptx, self.source, *self._flags)
        if key not in backend._loaded:
            backend._loaded[key] = _core.load(backend._native, self._ptx_for(backend), self.name, self.source)
        return backend._loaded[key]

    def _ptx_for(self, backend: Backend) -> str:
        """CUDA is compiled again for a device with another `__CUDA_ARCH__`."""
        capability = backend.device.figures["compute_capability"] if backend.device and self._capability else ""
        if capability in ("", self._capability):
            return self.ptx
        return _core.compile(self.source, self.name, [*self._flags, f"--compute-capability={capability}"])[0]

    def _quoted(self, finding: Finding) -> str:
        lines = self.source.split("\n")
        places = [(finding.file, finding.line), *filter(None, [finding.other])]
        own = [line for file, line in places if Path(file) == Path(self.name) and 1 <= line <= len(lines)]
        return str(finding) + "".join(f"\n{line:7} | {lines[line - 1].strip()}" for line in sorted(set(own)))

    def _error(self, kind: type[Error], findings: list[Finding]) -> Error:
        return kind("\n".join(map(self._quoted, findings)), findings)


def compile(source: str | os.PathLike[str], name: str | None = None, flags: str | Sequence[str] = ()) -> Program:
    """Compiles CUDA, or reads PTX, given as text or as the path of a file.

    `name` stands for the text in errors and reports. `flags` are nvcc's, such as "-DTILE=16", "-Iinclude" or "-G".
    CUDA needs clang; PTX needs nothing.
    """
    if not isinstance(source, str) or re.fullmatch(r"[^\n{;]*\.(cu|ptx)", source, re.IGNORECASE):
        name = name or os.fspath(source)
        note_file(source)
        source = Path(source).read_text(encoding="utf-8", errors="replace")
    source = source.removeprefix("\ufeff")
    code = _COMMENTS.sub(" ", source)
    note_includes(code)
    if code.lstrip().startswith(".") or (name or "").lower().endswith(".ptx"):
        return Program(name or "module.ptx", source, source, "")

    if name is None:
        first = re.search(r"__global__\b[^;{]{0,200}?\b(?!__)(\w+)\s*\(", code)
        name = f"{first[1] if first else 'kernel'}.cu"
    flags = shlex.split(flags) if isinstance(flags, str) else list(flags)
    ptx, debug_information, remarks, capability = _core.compile(source, name, flags)
    if remarks:
        warnings.warn(KernelWarning(remarks.rstrip()), stacklevel=2)
    return Program(name, source, ptx, debug_information, flags, capability)
