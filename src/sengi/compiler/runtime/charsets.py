"""Sets of characters, prepared at compile time from CPython's own Unicode tables."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, cached_property

Ranges = tuple[tuple[int, int], ...]
"""In order and apart, each from its first member to its last."""

_END = 0x110000
_LEADS = [  # each first byte of UTF-8, with the characters that start with it
    *((0xC0 + high, high << 6, (high << 6) + 0x3F) for high in range(2, 32)),
    *((0xE0 + high, max(high << 12, 0x800), (high << 12) + 0xFFF) for high in range(16)),
    *((0xF0 + high, max(high << 18, 0x10000), min((high << 18) + 0x3FFFF, _END - 1)) for high in range(5)),
]


class CharSet:
    """Made by `charset`, so that equal sets are one object."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.has_last = self.holds(_END - 1, _END - 1)
        self.limit = max(128, ranges[-1][0] if self.has_last else ranges[-1][1] + 1 if ranges else 0)
        """From here on, every character is a member if the last one is."""
        self.is_uniform = self.limit == 128
        self.only_byte = ranges[0][0] if len(ranges) == 1 and ranges[0][0] == ranges[0][1] < 128 else -1

    def holds(self, first: int, last: int) -> bool:
        at = bisect_right(self.ranges, (first, _END)) - 1
        return at >= 0 and self.ranges[at][1] >= last

    @cached_property
    def others(self) -> CharSet:
        starts, ends = [0, *(last + 1 for _, last in self.ranges)], [*(first - 1 for first, _ in self.ranges), _END - 1]
        return charset((first, last) for first, last in zip(starts, ends, strict=True) if first <= last)

    @cached_property
    def exceptions(self) -> Ranges:
        """The ASCII characters that differ from the last character."""
        ranges = self.others.ranges if self.has_last else self.ranges
        return tuple((first, min(last, 127)) for first, last in ranges if first < 128)

    @cached_property
    def exception_rows(self) -> bytes:
        """For each low half of a byte, a bit for each high half that makes one of the `exceptions`."""
        codes = [code for first, last in self.exceptions for code in range(first, last + 1)]
        return bytes(sum(1 << (code >> 4) for code in codes if code & 15 == low) for low in range(16))

    @cached_property
    def sure_leads(self) -> Ranges:
        """The first bytes that only members start with."""
        return charset((lead, lead) for lead, first, last in _LEADS if self.holds(first, last)).ranges

    @cached_property
    def bitmap(self) -> bytes:
        """A bit for each character up to and including `limit`, and for at least 256."""
        size = max(256, self.limit + 1)
        bits = sum((1 << min(last + 1, size)) - (1 << first) for first, last in self.ranges if first < size)
        return bits.to_bytes(size // 8 + 1, "little")

    def overlaps(self, other: CharSet) -> bool:
        return not all(other.others.holds(*one) for one in self.ranges)


def charset(ranges: Iterable[tuple[int, int]]) -> CharSet:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return _interned(tuple(merged))


_interned = cache(CharSet)


def of_characters(characters: str | bytes) -> CharSet:
    codes = characters if isinstance(characters, bytes) else map(ord, characters)
    return charset((code, code) for code in codes)


def of_runs(runs: re.Pattern[str]) -> CharSet:
    """The characters that a pattern such as `[a-z]+` is made of."""
    return charset((run.start(), run.end() - 1) for run in runs.finditer(every_character()))


def of_flags(flags: Iterable[bool]) -> CharSet:
    return charset((run.start(), run.end() - 1) for run in re.finditer(b"\1+", bytes(flags)))


def passing(kind: type, test: str) -> CharSet:
    """The characters, or the bytes, for which a method such as `isalpha` is true."""
    return _passing(kind is str, test)


@cache
def _passing(is_text: bool, test: str) -> CharSet:
    kind = str if is_text else bytes
    if kind is str and test == "isspace":  # the same set, several times faster
        return of_runs(re.compile(r"\s+"))
    characters = every_character() if kind is str else [bytes([code]) for code in range(128)]
    return of_flags(map(getattr(kind, test), characters))


@cache
def every_character() -> str:
    plane = bytearray(array("I", range(0x10000)))
    whole = bytearray()
    for number in range(_END >> 16):
        plane[2::4] = bytes([number]) * 0x10000
        whole += plane
    return (
        whole[: 4 * 0xD800].decode("utf-32-le")
        + "".join(map(chr, range(0xD800, 0xE000)))
        + whole[4 * 0xE000 :].decode("utf-32-le")
    )


@cache
def case_table(method: str) -> bytes:
    """For each character of two bytes, the two bytes that `lower` or `upper` gives."""
    return b"".join(getattr(chr(code), method)().encode()[:2].ljust(2) for code in range(0x800))


@cache
def hard_to_case(method: str) -> CharSet:
    """The characters that `case_table` cannot convert. A capital sigma depends on its neighbours."""
    convert, text = getattr(str, method), every_character()
    pages = (text[at : at + 128] for at in range(128, _END, 128))
    changing = (one for page in pages if convert(page) != page for one in page if convert(one) != one)
    hard = [one for one in changing if len(one.encode()) != 2 or len(convert(one).encode()) != 2]
    return of_characters("".join(hard) + ("Σ" if method == "lower" else ""))


def against_case(kind: type, test: str) -> CharSet:
    """The characters that make `islower` or `isupper` false for any text that has one."""
    cased = [one for name in ("islower", "istitle") for one in passing(kind, name).ranges]
    return charset([*charset(cased).others.ranges, *passing(kind, test).ranges]).others
