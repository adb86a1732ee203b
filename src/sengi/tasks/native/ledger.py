"""A task's counters by number, which is how native code knows them."""

from __future__ import annotations

from array import array
from itertools import count
from typing import Any

from sengi.compiler.layouts import address_of
from sengi.context import Context
from sengi.counters import Counter
from sengi.tasks.native.states import Step

_MOST_COUNTERS = 1 << 14  # records that use any more go to CPython


class Ledger:
    _serials = count()

    def __init__(self, state: Step) -> None:
        self.serial = 0
        self._state = state
        self._numbers: dict[Any, int] = {}
        self._counters: list[Counter | tuple[Any, Any]] = []
        self._totals = array("q", bytes(16 * _MOST_COUNTERS))
        self._touched = array("I", bytes(4 * _MOST_COUNTERS))
        state.totals, state.touched = address_of(self._totals), address_of(self._touched)

    def begin_task(self) -> None:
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

    def settle(self, context: Context[Any, Any]) -> None:
        """Add what native code has counted to the task's own counters."""
        totals = self._totals
        for number in self._touched[: self._state.touched_count]:
            counter = self._counters[number]
            (context.counter(*counter) if isinstance(counter, tuple) else counter).value += totals[2 * number]
            totals[2 * number] = totals[2 * number + 1] = 0
        self._state.touched_count = 0
