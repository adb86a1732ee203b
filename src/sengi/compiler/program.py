"""Compiled code, together with what it assumes and what it leaves to CPython."""

from __future__ import annotations

import struct
from array import array
from mmap import mmap
from typing import Any, NamedTuple

from sengi import memory
from sengi.compiler.guards import Guard, Recipe, Roots
from sengi.compiler.layouts import address_of

ENTRY = "entry"
SLOT_WORDS = 3  # a number; or an address, a size and whether the text is ASCII


class Note(NamedTuple):
    """A place from which records go to CPython, and why."""

    reason: str
    file: str = ""
    line: int = 0
    column: int = 0
    width: int = 1


class Blob(NamedTuple):
    """Bytes for native code, which `memory.PADDING` and then `room` bytes will follow: a zero, and `room` itself."""

    data: bytes
    room: int


class Program(NamedTuple):
    code: bytes
    """An object file, or nothing if the program would be of no use."""
    imports: frozenset[str]
    guards: tuple[Guard, ...]
    slots: tuple[Recipe, ...]
    """The values that the code is given by each task."""
    notes: tuple[Note, ...]

    def broken_guard(self, roots: Roots, seen: dict[str, Any]) -> Guard | None:
        return next((guard for guard in self.guards if not guard.holds(roots, seen)), None)

    def changed_scalars(self, roots: Roots, seen: dict[str, Any]) -> list[str]:
        """The keys of the numbers and texts that are no longer what the code takes them for."""
        read = (guard for guard in self.guards if guard.recipe.function)  # a root chooses between programs
        broken = (guard.recipe.key for guard in read if not guard.holds(roots, seen))
        return [key for key in broken if fits_slot(seen.get(key))]


def fits_slot(value: Any) -> bool:
    return type(value) in (str, bytes, float, bool, Blob) or (type(value) is int and abs(value) < 1 << 63)


class Slots:
    """The values of a program's slots, laid out in memory."""

    def __init__(self, values: list[Any], program: Program | None = None) -> None:
        self.size = sum(len(value.data) for value in values if isinstance(value, Blob))
        self._values = values
        self._program = program  # which builds tables in here, in shapes of its own
        self._buffers: list[mmap] = []
        self._words = array("q", [0] * SLOT_WORDS * (len(values) + 1))
        for number, value in enumerate(values):
            self._words[number * SLOT_WORDS : (number + 1) * SLOT_WORDS] = array("q", self._words_of(value))
        self.address = address_of(self._words)

    def holds(self, program: Program, values: list[Any]) -> bool:
        pairs = zip(self._values, values, strict=True)
        return program is self._program and all(old is new or (old == new != 0) for old, new in pairs)  # -0.0 == 0.0

    def _words_of(self, value: Any) -> tuple[int, int, int]:
        if isinstance(value, int):
            return value, 0, 0
        if isinstance(value, float):
            return struct.unpack("q", struct.pack("d", value))[0], 0, 0
        data, room = value if isinstance(value, Blob) else (value, 0)
        data = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
        self._buffers.append(buffer := memory.allocate(len(data) + memory.PADDING + room))
        buffer[: len(data)] = data
        if room:
            struct.pack_into("q", buffer, len(data) + memory.PADDING + 8, room)
        return address_of(buffer), len(data), not isinstance(value, str) or value.isascii()
