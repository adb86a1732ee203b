"""Passing over bad records on request. A record's writes and counts are held until its mapper has returned."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import index
from typing import Any

from sengi import counters
from sengi.context import Write
from sengi.counters import Counter, Counters, TaskCounters
from sengi.errors import is_fault
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split
from sengi.shuffle import values
from sengi.shuffle.base import Collector
from sengi.tasks import skipped
from sengi.tasks.parts import Part, TaskOutputs
from sengi.tasks.skipped import BadRecord
from sengi.tasks.steps import RunningStep, brief


class Skipper:
    """One map task's bad records. The mapper's context takes `write`, `named` and `counters` from here."""

    def __init__(
        self, limit: int, format: InputFormat, split: Split, sink: Collector | Part, outputs: TaskOutputs
    ) -> None:
        self.count = 0
        self.counters = _UndoableCounters()
        self.format = format.skipping(self)
        self.write: Write = sink.write if isinstance(sink, Collector) else partial(self._write, sink)
        self._limit = limit
        self._split = split
        self._outputs = outputs
        self._collector = sink if isinstance(sink, Collector) else None
        self._held: list[Callable[[], None]] | None = None
        self._line: Pair | None = None
        self._save: Write | None = None

    def named(self, name: str, format: Any) -> Write:
        return partial(self._write, self._outputs.named_part(name, format))

    def follow(self, lines: Iterator[Pair]) -> Iterator[Pair]:
        for self._line in lines:
            yield self._line

    def begin(self) -> None:
        self._held = []
        self.counters.begin()
        if self._collector:
            self._collector.hold()

    def keep(self) -> None:
        held, self._held = self._held, None
        for write in held or ():
            write()
        if self._collector:
            self._collector.release(keep=True)

    def drop(self, error: BaseException, number: int, key: Any, value: Any) -> bool:
        """Skip the record on which the mapper raised `error`, unless the record cannot be to blame."""
        if is_fault(error) or isinstance(error, MemoryError | SystemExit):
            return False
        self._held = None
        self.counters.undo()
        if self._collector:
            self._collector.release(keep=False)
        problem = f"{type(error).__name__}: {error}"
        if self._line:
            self.skip(*self._line, problem)
        else:
            self._add(BadRecord(self._split.path, self.locate(self._split, number, key), problem, brief(value)))
        return True

    def locate(self, split: Split, number: int, key: Any) -> str:
        """The format's `locate` for the current record, where `number` leaves out those that were skipped."""
        if self._line:
            return self.format.line_at(split, self._line[0])
        return self.format.locate(split, number + self.count, key)

    def skip(self, offset: int, record: Any, problem: str) -> None:
        text = record.decode("utf-8", "backslashreplace") if isinstance(record, bytes) else record
        self._add(BadRecord(self._split.path, offset, problem, text))

    def add_to(self, totals: Counters) -> None:
        self.counters.add_to(totals)
        totals.add(counters.MAP_SKIPPED, self.count)

    def _add(self, record: BadRecord) -> None:
        self.count += 1
        if self.count > self._limit:
            raise skipped.too_many(self._limit, record, self.format, self._split)
        self._save = self._save or self._outputs.hidden(skipped.NAME, skipped.FORMAT)
        self._save(None, record)

    def _write(self, part: Part, key: Any, value: Any) -> None:
        if self._held is None:
            part.write(key, value)
        elif type(part.format).writer is OutputFormat.writer:
            self._held.append(partial(_put, part, part.format.encode(key, value)))
        else:  # the format has state, which could not be undone
            self._held.append(partial(part.write, *pickle.loads(values.pickled((key, value)))))


def heedless(step: RunningStep, format: InputFormat) -> InputFormat:
    """Make a mapper pass over bad records with no trace, as a sample needs. Returns a format that does so too."""
    call = step.call

    def guarded(key: Any, value: Any, context: Any) -> None:
        with suppress(Exception):
            step.emit(call(key, value, context))

    step.call = guarded
    return format.skipping(_Untraced())


class _Untraced:
    def follow(self, lines: Iterator[Pair]) -> Iterator[Pair]:
        return lines

    def skip(self, offset: int, record: Any, problem: str) -> None:
        pass


def _put(part: Part, data: bytes) -> None:
    part.stream.write(data)
    part.records += 1


class _LoggedCounter(Counter):
    __slots__ = ("_log",)

    def __init__(self, log: list[tuple[Counter, int]]) -> None:
        super().__init__()
        self._log = log

    def increment(self, n: int = 1) -> None:
        super().increment(n)
        self._log.append((self, index(n)))


class _UndoableCounters(TaskCounters):
    def __init__(self) -> None:
        super().__init__()
        self._log: list[tuple[Counter, int]] = []
        self._known = 0
        self._undone: set[tuple[object, object]] = set()  # made by a skipped record; the mapper may still hold them

    def begin(self) -> None:
        self._log.clear()
        self._known = len(self)

    def undo(self) -> None:
        for counter, amount in self._log:
            counter.value -= amount
        self._undone.update(name for name, _ in zip(reversed(self), range(len(self) - self._known), strict=False))

    def add_to(self, totals: Counters) -> None:
        for name in self._undone:
            if not self[name].value:
                del self[name]
        super().add_to(totals)

    def _new_counter(self) -> Counter:
        return _LoggedCounter(self._log)
