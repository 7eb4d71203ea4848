"""Puts a launch's NumPy arrays on the device, and brings back what the kernel wrote."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from . import _core
from ._arguments import Arguments, Memory, describe
from ._arrays import Array, bytes_of
from ._backend import Backend, get_backend
from ._data import TensorData
from ._errors import ArgumentError, warn_of_finding
from ._interrupts import uninterrupted


@dataclass
class _Copy:
    name: str
    array: Array
    address: int
    writable: bool


def _same_elements(a: Array, b: Array) -> bool:
    if a.ctypes.data != b.ctypes.data or a.nbytes != b.nbytes:
        return False
    return (a.flags.c_contiguous and b.flags.c_contiguous) or (a.shape, a.strides) == (b.shape, b.strides)


def _home(arguments: Arguments) -> Backend:
    """The device that the tensors are on; with none, the current one."""
    homes = {
        memory.values._backend: memory.name for memory in arguments.memories if isinstance(memory.values, TensorData)
    }
    if len(homes) > 1:
        first, second, *_ = homes.values()
        raise ArgumentError(f"{arguments.kernel}: parameters '{first}' and '{second}' are on different devices")
    return get_backend(next(iter(homes), "simt"))


class Staging(ExitStack):
    """Within it, every argument that points to memory holds a device address."""

    def __init__(self, arguments: Arguments) -> None:
        super().__init__()
        self.backend = _home(arguments)
        self._arguments = arguments
        self._copies: list[_Copy] = []
        self._allocations: dict[int, Memory] = {}

    def place(self) -> None:
        for memory in self._arguments.memories:
            if isinstance(memory.values, TensorData):
                native = memory.values._native
                address, allocation = native.address(), native.storage().address()
            else:
                address = allocation = self._upload(memory, memory.values)
            memory.slot[:] = address.to_bytes(8, "little")
            self._allocations.setdefault(allocation, memory)

    def _upload(self, memory: Memory, array: Array) -> int:
        for copy in self._copies:
            if _same_elements(copy.array, array):
                copy.writable |= memory.writable
                return copy.address
            if copy.writable and memory.writable and np.shares_memory(copy.array, array):
                raise ArgumentError(
                    f"{self._arguments.kernel}: the arrays for parameters '{copy.name}' and '{memory.name}' overlap, "
                    "and each is copied to the device by itself; use views of one tensor"
                )
        address = _core.allocate(self.backend._native, array.nbytes)
        self.callback(_core.free, self.backend._native, address)
        _core.upload(self.backend._native, address, bytes_of(np.ascontiguousarray(array)))
        self._copies.append(_Copy(memory.name, array, address, memory.writable))
        return address

    def bring_back(self) -> None:
        """Into all of the arrays, or none."""
        results = []
        for copy in self._copies:
            if not copy.writable:
                continue
            result = np.empty(copy.array.shape, copy.array.dtype)
            _core.download(self.backend._native, copy.address, bytes_of(result))
            if copy.array.flags.writeable:
                results.append((copy.array, result))
            elif result.tobytes() != copy.array.tobytes():
                raise ArgumentError(
                    f"{self._arguments.kernel} wrote to parameter '{copy.name}', whose array is read-only"
                )
        with uninterrupted():
            for array, result in results:
                array[...] = result
        warn_of_finding()

    def name_allocations(self, message: str) -> str:
        """Says which parameter each allocation in a finding's message is."""

        def named(match: re.Match[str]) -> str:
            memory = self._allocations.get(int(match[1], 16))
            return match[0] if memory is None else f"{match[0]} (parameter '{memory.name}', {describe(memory.values)})"

        return re.sub(r"allocation at (0x[0-9a-f]+)", named, message)
