"""One step's compiled code over its tasks: its output and its counters."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from sengi import memory
from sengi.compiler.effects import is_harmless_call
from sengi.compiler.layouts import address_of
from sengi.compiler.pacing import Paced
from sengi.compiler.runner import Runner
from sengi.formats.base import OutputFormat
from sengi.formats.text import TextOutput
from sengi.shuffle import values
from sengi.shuffle.native.collector import NativeCollector, staged
from sengi.tasks.backend import Sink
from sengi.tasks.native.ledger import Ledger
from sengi.tasks.native.states import ENCODED, NAMED_BATCH, SHUFFLE, TEXT, Step
from sengi.tasks.parts import Part
from sengi.tasks.steps import RunningStep

S = TypeVar("S", bound=Step)

_SHUFFLE_BATCH, _TEXT_BATCH = 1 << 13, 1 << 18  # bytes; the first stays in the fastest cache
_METHODS = ("counter", "output")  # of a context, which a user could replace
_LEAST_ROOM = 1 << 20


def output_roots(sink: Sink, job_format: OutputFormat) -> dict[str, Any] | None:
    """What compiled code needs to know of where its pairs go, or `None` if it cannot write there."""
    if isinstance(sink, NativeCollector):
        return {"target": SHUFFLE, **_text_roots(job_format)}
    if not isinstance(sink, Part) or type(sink.format).writer is not OutputFormat.writer:
        return None
    if (text := _text_roots(sink.format))["separator"] is None:
        return {"target": ENCODED, "encode": sink.format.encode, **text}
    return {"target": TEXT, **text}


def _text_roots(format: OutputFormat) -> dict[str, Any]:
    kind = type(format)
    if not isinstance(format, TextOutput) or (kind.encode, kind.writer) != (TextOutput.encode, TextOutput.writer):
        return {"separator": None}
    return {"separator": format.separator.encode("utf-8", "surrogateescape"), "multiline": format.multiline}


def room_for(task_memory: int) -> int:
    """What one record or group may write, and what it may build. One that needs more goes to CPython."""
    return max(_LEAST_ROOM, task_memory // 4)


class Session(Paced, Generic[S]):
    def __init__(self, entry: str, state: S, task_memory: int) -> None:
        self.state = state
        self._ledger = Ledger(state)
        state.capacity = room = room_for(task_memory)
        self._output, self._journal = memory.allocate(room), memory.allocate(room)
        state.output, state.journal = address_of(self._output), address_of(self._journal)
        self._named = memory.allocate(room + NAMED_BATCH)
        state.named = address_of(self._named)
        callouts: dict[str, Any] = {
            "staged": lambda key, value: staged(values.capture_pair(key, value)),
            "counter": lambda _, group, name: self._ledger.number(group, name),
            "output": lambda *asked: self._ledger.number_of_output(self._step.context.opened_outputs.get(asked[-1])),
        }
        super().__init__(Runner(entry, state, room, callouts))

    def begin(self, step: RunningStep, sink: Sink, job_format: OutputFormat, roots: dict[str, Any]) -> None:
        self._step, self._sink, self._write = step, sink, step.context.write
        self.state.enough = _SHUFFLE_BATCH if isinstance(sink, NativeCollector) else _TEXT_BATCH
        self._ledger.begin_task(job_format)
        self.start_with({"call": step.call, "context": step.context, "ledger": self._ledger, **roots})

    def run(self) -> int:
        """Call the entry point, and pass on what its whole records wrote and counted."""
        state, sink = self.state, self._sink
        if isinstance(sink, NativeCollector):
            sink.flush()  # what CPython wrote comes first
            state.intake, state.wants_small_pairs = sink.intake_address, sink.wants_small_pairs
        status = self.runner.run()
        sink.records += state.passed_on
        if state.pairs and isinstance(sink, NativeCollector):
            sink.take_staged(state.output, state.output_size, state.pairs)
        elif state.pairs and isinstance(sink, Part):
            sink.stream.write(memoryview(self._output)[: state.output_size])
            sink.records += state.pairs
        if state.named_size:
            self._ledger.write_out(memoryview(self._named)[: state.named_size])
        if state.touched_count:
            self._ledger.settle(self._step.context)
        self.note_compiled(state.records + state.passed_on + state.pairs, state.asked)
        return status

    def _prepare(self) -> bool:
        context = self._step.context
        return context.write is self._write and vars(context).keys().isdisjoint(_METHODS) and super()._prepare()

    def _is_harmless(self) -> bool:
        return all(map(is_harmless_call, map(self.roots.get, ("call", "parse", "encode"))))
