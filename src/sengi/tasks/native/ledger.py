"""A task's counters and named outputs by number, which is how native code knows them."""

from __future__ import annotations

import struct
from array import array
from itertools import count
from typing import Any

from sengi.compiler.layouts import address_of
from sengi.context import Context, NamedOutput
from sengi.counters import Counter
from sengi.formats.base import OutputFormat
from sengi.tasks.native.states import IS_LINE, Step
from sengi.tasks.parts import Part

_LINE = struct.Struct("<II")
_MOST_COUNTERS = 1 << 14  # records that use any more go to CPython


class Ledger:
    _serials = count()

    def __init__(self, state: Step) -> None:
        self.serial = 0
        self._state = state
        self._numbers: dict[Any, int] = {}
        self._counters: list[Counter | tuple[Any, Any]] = []
        self._parts: list[Part] = []
        self._text: OutputFormat | None = None
        self._totals = array("q", bytes(16 * _MOST_COUNTERS))
        self._touched = array("I", bytes(4 * _MOST_COUNTERS))
        state.totals, state.touched = address_of(self._totals), address_of(self._touched)

    def begin_task(self, text: OutputFormat) -> None:
        """`text` is the format in which native code writes to named outputs."""
        self._text, self._parts = text, []
        self.serial = next(self._serials)
        self._numbers.clear()
        self._counters.clear()

    def number(self, group: Any, name: Any) -> int:
        """The counter itself is made only once native code has touched it."""
        return self.number_of((group, name))

    def number_of(self, counter: Counter | tuple[Any, Any]) -> int:
        if counter not in self._numbers and len(self._counters) < _MOST_COUNTERS:
            self._numbers[counter] = len(self._counters)
            self._counters.append(counter)
        return self._numbers.get(counter, -1)

    def number_of_output(self, output: NamedOutput | None) -> int:
        if not (part := output and Part.behind(output.write)) or part.format is not self._text:
            return -1
        if part not in self._parts:
            self._parts.append(part)
        return self._parts.index(part)

    def write_out(self, lines: memoryview) -> None:
        at, end, parts, read = 0, len(lines), self._parts, _LINE.unpack_from
        while at < end:
            number, size = read(lines, at)
            part, at = parts[number - IS_LINE], at + _LINE.size + size
            part.stream.write(lines[at - size : at])
            part.records += 1

    def settle(self, context: Context[Any, Any]) -> None:
        """Add what native code has counted to the task's own counters."""
        totals = self._totals
        for number in self._touched[: self._state.touched_count]:
            counter = self._counters[number]
            (context.counter(*counter) if isinstance(counter, tuple) else counter).value += totals[2 * number]
            totals[2 * number] = totals[2 * number + 1] = 0
        self._state.touched_count = 0
