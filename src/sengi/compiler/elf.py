"""Loading an x86-64 ELF object without LLVM, whose import takes as long as mapping 100 MB of a log."""

from __future__ import annotations

import ctypes
import mmap
import struct
from typing import NamedTuple

from sengi.compiler.layouts import address_of

_HEADER = struct.Struct("<6s12xH20xQ12xH")  # the magic, the machine, where the sections are, and how many
_MAGIC, _X86_64 = b"\x7fELF\2\1", 62
_SECTION, _SYMBOL, _RELOCATION = struct.Struct("<4xIQ8xQQIIQ8x"), struct.Struct("<I2xHQ8x"), struct.Struct("<QIIq")
_SYMBOLS, _RELOCATIONS, _ZEROS = 2, 4, 8
_WRITTEN, _LOADED = 1, 2
_RELATIVE = (2, 4)  # R_X86_64_PC32 and R_X86_64_PLT32
_FAR_JUMP = struct.Struct("<6sQ2x")
_JUMP_TO_WHAT_FOLLOWS = b"\xff\x25\0\0\0\0"


class NeedsLinker(Exception):
    """The object is for another processor or system, or uses more of ELF than is here."""


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    target: int
    alignment: int


class Loaded:
    """An object file in executable memory, with variables of its own."""

    def __init__(self, code: bytes, entry: str) -> None:
        magic, machine, start, count = _HEADER.unpack_from(code)
        if (magic, machine) != (_MAGIC, _X86_64):
            raise NeedsLinker
        self._code = code
        self._sections = [_Section(*_SECTION.unpack_from(code, start + _SECTION.size * at)) for at in range(count)]
        table = next(section for section in self._sections if section.kind == _SYMBOLS)
        names = self._bytes_of(self._sections[table.link])
        symbols = [
            (names[name : names.index(0, name)].decode(), section, offset)
            for name, section, offset in _SYMBOL.iter_unpack(self._bytes_of(table))
        ]
        self._places: dict[int, int] = {}
        # Each symbol gets room for a jump, since a function from outside may be too far away to call.
        variables = _aligned(self._lay_out(_FAR_JUMP.size * len(symbols), _LOADED), mmap.PAGESIZE)
        self._memory = mmap.mmap(-1, self._lay_out(variables, _LOADED | _WRITTEN), mmap.MAP_PRIVATE)
        for number, place in self._places.items():
            data = self._bytes_of(self._sections[number])
            self._memory[place : place + len(data)] = data
        places = [self._place_of(number, *symbol) for number, symbol in enumerate(symbols)]
        self._relocate(places)
        base = address_of(self._memory)
        if ctypes.pythonapi.mprotect(ctypes.c_void_p(base), variables, mmap.PROT_READ | mmap.PROT_EXEC):
            raise NeedsLinker
        self.address = base + places[[name for name, *_ in symbols].index(entry)]

    def _bytes_of(self, section: _Section) -> bytes:
        return b"" if section.kind == _ZEROS else self._code[section.offset : section.offset + section.size]

    def _lay_out(self, place: int, flags: int) -> int:
        for number, section in enumerate(self._sections):
            if section.flags & (_LOADED | _WRITTEN) == flags:
                self._places[number] = _aligned(place, section.alignment or 1)
                place = self._places[number] + section.size
        return place

    def _place_of(self, number: int, name: str, section: int, offset: int) -> int:
        if section or not name:
            return self._places.get(section, 0) + offset
        if not (function := getattr(ctypes.pythonapi, name, None)):  # which sees the C library too
            raise NeedsLinker
        address = ctypes.cast(function, ctypes.c_void_p).value
        _FAR_JUMP.pack_into(self._memory, _FAR_JUMP.size * number, _JUMP_TO_WHAT_FOLLOWS, address)
        return _FAR_JUMP.size * number

    def _relocate(self, places: list[int]) -> None:
        for section in self._sections:
            if section.kind == _RELOCATIONS and section.target in self._places:
                for offset, kind, symbol, addend in _RELOCATION.iter_unpack(self._bytes_of(section)):
                    if kind not in _RELATIVE:
                        raise NeedsLinker
                    place = self._places[section.target] + offset
                    struct.pack_into("<i", self._memory, place, places[symbol] + addend - place)


def _aligned(place: int, alignment: int) -> int:
    return -(-place // alignment) * alignment
