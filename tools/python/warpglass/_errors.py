"""Findings, and the exceptions that carry them."""

from __future__ import annotations

import importlib.util
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _core


class SourceLine(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Finding:
    """A bug, a likely one, or advice, with its place in the source."""

    kind: str
    severity: str  # "error", "warning" or "advice"
    kernel: str
    file: str
    line: int
    block: tuple[int, ...]
    thread: tuple[int, ...]
    message: str
    count: int = 1
    other: SourceLine | None = None  # The second access of a race.
    cure: str | None = None  # Advice only, as is the next.
    ceiling: float | None = None  # The measured speed-up without the flaw.

    def __str__(self) -> str:
        lines = [f"{self.file}:{self.line}: " * bool(self.file) + f"{self.severity}: {self.kind}: {self.message}"]
        if self.other:
            lines.append(f"the other access is at {self.other}")
        if self.cure:
            lines.append(self.cure)
        elif self.kernel:
            lines.append(f"in kernel {self.kernel}, block {self.block}, thread {self.thread}")
        return "\n  ".join(lines)


def read_finding(fields: Mapping[str, Any]) -> Finding:
    """From the form that it has in a run's JSON."""
    known = {name: value for name, value in fields.items() if name in Finding.__dataclass_fields__}
    known |= {name: tuple(fields[name]) for name in ("block", "thread")}
    if other := fields.get("other"):
        known["other"] = SourceLine(other["file"], other["line"])
    return Finding(**known)


class Error(Exception):
    """Everything that Warpglass raises on purpose."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)

    @property
    def finding(self) -> Finding | None:
        """The first of `findings`, if a kernel is at fault."""
        return self.findings[0] if self.findings else None


class InputError(Error, ValueError):
    """A bad argument, file or launch."""


class ArgumentError(InputError, TypeError):
    """The arguments of a launch do not fit the kernel's parameters."""


class CompileError(Error):
    """CUDA that does not compile, or malformed PTX."""


class KernelError(Error):
    """A kernel did something illegal."""


class LimitError(Error):
    """A limit was reached, or a kernel hangs."""


class UnsupportedError(Error, NotImplementedError):
    """Valid, but not something that Warpglass implements."""


class KernelWarning(UserWarning):
    """A likely bug in a kernel, from the compiler or from a checker."""

    def __init__(self, message: str, finding: Finding | None = None) -> None:
        super().__init__(message)
        self.finding = finding


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Raises unless these modules, which an extra of the package installs, are there."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise ModuleNotFoundError(f"{feature} needs {module}: pip install 'warpglass[{extra}]'", name=module)


def warn_of_finding() -> None:
    """Of what the checkers have found in this thread's tensor ops, at the user's own line."""
    if fields := _core.take_finding():
        finding = read_finding(fields)
        level = 1
        while sys._getframe(level - 1).f_back and sys._getframe(level - 1).f_globals.get("__package__") == __package__:
            level += 1
        warnings.warn(KernelWarning(str(finding), finding), stacklevel=level)


_BY_KIND = {
    _core.ErrorKind.input: InputError,
    _core.ErrorKind.compile: CompileError,
    _core.ErrorKind.fault: KernelError,
    _core.ErrorKind.limit: LimitError,
    _core.ErrorKind.unsupported: UnsupportedError,
}


def from_native(kind: _core.ErrorKind, message: str, finding: Mapping[str, Any] | None) -> Error:
    """`_core` calls this for each error that it raises."""
    return _BY_KIND[kind](message, [read_finding(finding)] if finding else [])


# Tracebacks show the names that users know.
for _class in (Error, ArgumentError, KernelWarning, *_BY_KIND.values()):
    _class.__module__ = "warpglass"
