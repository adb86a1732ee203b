"""One step's compiled code over its tasks: its output, its counters, and whether it still pays."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from sengi import memory
from sengi.compiler.effects import is_harmless_call
from sengi.compiler.layouts import address_of
from sengi.compiler.runner import Runner
from sengi.formats.base import OutputFormat
from sengi.formats.text import TextOutput
from sengi.shuffle import values
from sengi.shuffle.native.collector import NativeCollector, staged
from sengi.tasks.backend import Sink
from sengi.tasks.native.ledger import Ledger
from sengi.tasks.native.states import Step
from sengi.tasks.parts import Part
from sengi.tasks.steps import RunningStep

S = TypeVar("S", bound=Step)

_SHUFFLE_BATCH, _TEXT_BATCH = 1 << 13, 1 << 18  # bytes; the first stays in the fastest cache
_LEAST_ROOM = 1 << 20

# Credit is counted in records that CPython would have run. Native code earns it, and each return to CPython costs.
_FIRST_CREDIT, _MOST_CREDIT = 5_000, 50_000
_BAIL_COST, _CALLOUT_COST, _CHECK_COST, _TABLE_BYTES_PER_CREDIT = 15, 3, 150, 10
_RETRY_SHARE = 0.01  # of the work that CPython does, which may be spent on trying native code again


def output_roots(sink: Sink) -> dict[str, Any] | None:
    """What compiled code needs to know of where its pairs go, or `None` if it cannot write there."""
    if isinstance(sink, NativeCollector):
        return {"separator": None, "multiline": True}
    return text_roots(sink.format) if isinstance(sink, Part) else None


def text_roots(format: OutputFormat) -> dict[str, Any] | None:
    is_text = all(getattr(type(format), name, None) is getattr(TextOutput, name) for name in ("encode", "writer"))
    if not is_text or not isinstance(format, TextOutput):
        return None
    return {"separator": format.separator.encode("utf-8", "surrogateescape"), "multiline": format.multiline}


def room_for(task_memory: int) -> int:
    """What one record or group may write, and what it may build. One that needs more goes to CPython."""
    return max(_LEAST_ROOM, task_memory // 4)


class Session(Generic[S]):
    def __init__(self, entry: str, state: S, task_memory: int) -> None:
        self.state = state
        self.roots: dict[str, Any] = {}
        self._ledger = Ledger(state)
        state.capacity = room = room_for(task_memory)
        self._output, self._journal = memory.allocate(room), memory.allocate(room)
        state.output, state.journal = address_of(self._output), address_of(self._journal)
        callouts: dict[str, Any] = {
            "staged": lambda key, value: staged(values.capture_pair(key, value)),
            "counter": lambda _, group, name: self._ledger.number(group, name),
        }
        self.runner = Runner(entry, state, room, callouts)
        self._credit: float = _FIRST_CREDIT
        self._is_ready = self._is_stale = False

    def begin(self, step: RunningStep, sink: Sink, roots: dict[str, Any]) -> None:
        self._step, self._sink, self._write = step, sink, step.context.write
        self.state.enough = _SHUFFLE_BATCH if isinstance(sink, NativeCollector) else _TEXT_BATCH
        self._ledger.begin_task()
        self._is_harmless: bool | None = None
        self.roots = {"call": step.call, "context": step.context, "ledger": self._ledger, **roots}
        self.invalidate()

    def invalidate(self) -> None:
        self._is_stale = True

    def is_ready(self) -> bool:
        """Whether `run` may be called, and is worth it."""
        if self._credit < 0:
            return False
        if self._is_stale:
            self._is_stale = False
            self._credit -= _CHECK_COST + self.runner.table_bytes / _TABLE_BYTES_PER_CREDIT
            context = self._step.context
            is_intact = context.write is self._write and "counter" not in vars(context)
            self._is_ready = is_intact and self.runner.prepare(self.roots)
        if self._is_ready and isinstance(self._sink, NativeCollector):
            self._sink.flush()  # what CPython wrote comes first
        return self._is_ready

    def run(self) -> int:
        """Call the entry point, and pass on what its whole records wrote and counted."""
        state, sink = self.state, self._sink
        if isinstance(sink, NativeCollector):
            state.table, state.wants_small_pairs = sink.table_address, sink.wants_small_pairs
        status = self.runner.run()
        sink.records += state.passed_on
        if state.pairs and isinstance(sink, NativeCollector):
            sink.take_staged(state.output, state.output_size, state.pairs)
        elif state.pairs and isinstance(sink, Part):
            sink.stream.write(memoryview(self._output)[: state.output_size])
            sink.records += state.pairs
        if state.touched_count:
            self._ledger.settle(self._step.context)
        self._earn(state.records + state.passed_on + state.pairs - _CALLOUT_COST * state.asked)
        return status

    def note_bail(self, work: int = 1) -> None:
        """CPython has run one record, or a group of `work` values."""
        self._credit -= _BAIL_COST
        self.note_interpreted(work)

    def note_interpreted(self, work: int) -> None:
        self._earn(work * _RETRY_SHARE)
        if self._is_harmless is None and self._is_ready:
            self._is_harmless = all(map(is_harmless_call, (self.roots["call"], self.roots.get("parse"))))
        if not self._is_harmless:
            self.invalidate()

    def _earn(self, credit: float) -> None:
        self._credit = min(_MOST_CREDIT + self.runner.table_bytes, self._credit + credit)
