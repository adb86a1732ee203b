"""Named totals that tasks add to and the driver reads."""

from __future__ import annotations

from enum import Enum
from functools import cached_property
from operator import index

FRAMEWORK = "Map-Reduce Framework"
SENGI = "Sengi"

MAP_INPUT = (FRAMEWORK, "Map input records")
MAP_SKIPPED = (FRAMEWORK, "Map skipped records")
MAP_OUTPUT = (FRAMEWORK, "Map output records")
COMBINE_INPUT = (FRAMEWORK, "Combine input records")
COMBINE_OUTPUT = (FRAMEWORK, "Combine output records")
REDUCE_GROUPS = (FRAMEWORK, "Reduce input groups")
REDUCE_INPUT = (FRAMEWORK, "Reduce input records")
REDUCE_OUTPUT = (FRAMEWORK, "Reduce output records")
MAP_COMPILED = (SENGI, "Map records compiled")
MAP_INTERPRETED = (SENGI, "Map records interpreted")
REDUCE_COMPILED = (SENGI, "Reduce groups compiled")
REDUCE_INTERPRETED = (SENGI, "Reduce groups interpreted")
SCRIPT_COMPILED = (SENGI, "Script lines compiled")

_BUILT_IN = (
    *(MAP_INPUT, MAP_SKIPPED, MAP_OUTPUT, COMBINE_INPUT, COMBINE_OUTPUT, REDUCE_GROUPS, REDUCE_INPUT, REDUCE_OUTPUT),
    *(MAP_COMPILED, MAP_INTERPRETED, REDUCE_COMPILED, REDUCE_INTERPRETED, SCRIPT_COMPILED),
)
MAX_COUNTERS = 100_000


class Counter:
    """One total, as a task sees it."""

    __slots__ = ("value",)

    def __init__(self) -> None:
        self.value = 0

    def increment(self, n: int = 1) -> None:
        self.value += index(n)


class CounterGroup(dict[str, int]):
    """The totals of one group by name. One that was never incremented reads as 0."""

    def __missing__(self, name: str) -> int:
        return 0


class Counters(dict[str, CounterGroup]):
    """A job's totals: `counters[group][name]`."""

    @cached_property
    def trace(self) -> list[object]:
        """What tasks noted about themselves for the report. It is here so that every engine carries it."""
        return []

    def __missing__(self, group: str) -> CounterGroup:
        return CounterGroup()

    def add(self, counter: tuple[str, str], amount: int) -> None:
        group, name = counter
        self.setdefault(group, CounterGroup())[name] += amount

    def merge(self, other: Counters) -> None:
        self.trace.extend(other.trace)
        for group, totals in other.items():
            for name, amount in totals.items():
                self.add((group, name), amount)

    def report(self) -> str:
        """Hadoop's layout: the framework's counters first, then the rest by group and name."""
        present = {(group, name) for group, totals in self.items() for name in totals}
        ordered = [counter for counter in _BUILT_IN if counter in present] + sorted(present.difference(_BUILT_IN))
        lines = [f"Counters: {len(ordered)}"]
        previous = None
        for group, name in ordered:
            if group != previous:
                lines.append(f"\t{group}")
                previous = group
            lines.append(f"\t\t{name}={self[group][name]}")
        return "\n".join(lines)


class TaskCounters(dict[tuple[object, object], Counter]):
    """The counters that one task has touched, made on first use."""

    def __missing__(self, key: tuple[object, object]) -> Counter:
        if len(self) >= MAX_COUNTERS:
            raise OverflowError(f"a task may use {MAX_COUNTERS:,} counters; write such totals as records instead")
        counter = self[key] = self._new_counter()
        return counter

    def add_to(self, totals: Counters) -> None:
        for (group, name), counter in self.items():
            totals.add((_label(group), _label(name)), counter.value)

    def _new_counter(self) -> Counter:
        return Counter()


def _label(part: object) -> str:
    return part.name if isinstance(part, Enum) else str(part)
