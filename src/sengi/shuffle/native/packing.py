"""Keeping blocks of small fragments packed on disk, where they take about a third of the room."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from sengi import memory
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import Function, kernel
from sengi.shuffle.native.states import Packing

_KERNELS = "sengi.shuffle.native.kernels.packing"


class Packer:
    def __init__(self) -> None:
        self._packed = memory.allocate(0)

    def pack(self, block: Any) -> memoryview:
        """The result is valid until the next call."""
        start = address_of(block)
        room = self.room(2 * len(block))
        return room[: self._pack(Packing(start, start + len(block), address_of(self._packed)))]

    def room(self, size: int) -> memoryview:
        """Where a packed block is to be put."""
        if len(self._packed) < size + memory.PADDING:
            self._packed = memory.allocate(2 * size)
        return memoryview(self._packed)[:size]

    def unpack(self, size: int, target: int) -> None:
        start = address_of(self._packed)
        self._unpack(Packing(start, start + size, target))

    @cached_property
    def _pack(self) -> Function:
        return kernel(f"{_KERNELS}:pack")

    @cached_property
    def _unpack(self) -> Function:
        return kernel(f"{_KERNELS}:unpack")
