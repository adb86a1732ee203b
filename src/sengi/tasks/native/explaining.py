"""Trying a job's steps on the start of its input, to say what is compiled and why the rest is not."""

from __future__ import annotations

import io
import linecache
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

from sengi.compiler.program import Note
from sengi.context import Context
from sengi.counters import TaskCounters
from sengi.errors import NotFoldable, SengiError
from sengi.formats.base import InputFormat
from sengi.formats.text import TextInput
from sengi.shuffle.base import Collector, Partitioning, Workspace
from sengi.shuffle.runs import KeyRange
from sengi.tasks.backend import Sink
from sengi.tasks.external import ExternalStep
from sengi.tasks.mapping import Mapping
from sengi.tasks.native.backend import NativeBackend
from sengi.tasks.parts import Part
from sengi.tasks.plan import MapTask, Plan, StepLike
from sengi.tasks.reducing import Reducing
from sengi.tasks.scratch import scratch_folder
from sengi.tasks.steps import RunningStep, name_of

_RECORDS = 2000  # of a format that is not read in chunks
_MOST_NOTES = 8


class Verdict(NamedTuple):
    title: str
    is_compiled: bool
    text: str


def explain(plan: Plan, tasks: Sequence[MapTask]) -> list[Verdict]:
    """Runs users' code, but writes nothing to the job's output."""
    with plan.in_folder(), scratch_folder(plan.conf) as scratch, redirect_stdout(io.StringIO()), ExitStack() as parts:
        return list(_Trial(plan._replace(compiles_all=True), scratch, parts).verdicts(tasks))


class _Trial:
    def __init__(self, plan: Plan, scratch: str, parts: ExitStack) -> None:
        self._plan = plan
        self._backend = NativeBackend(plan)
        self._workspace = Workspace(scratch, plan.memory)
        self._parts = parts

    def verdicts(self, tasks: Sequence[MapTask]) -> Iterator[Verdict]:
        plan = self._plan
        sink = self._backend.collector(Partitioning(), self._workspace, plan.fold) if plan.reducers else self._part()
        kinds = [(type(format), id(mapper)) for format, mapper in plan.sources]
        for kind, (format, mapper) in [(kind, plan.sources[kinds.index(kind)]) for kind in dict.fromkeys(kinds)]:
            splits = [task.split for task in tasks if kinds[task.source] == kind]
            split = next((split for split in splits if split.length), None)
            if not split or isinstance(mapper, ExternalStep):
                yield _untried("mapper", mapper)
                continue
            try:
                step = self._step(mapper, "mapper", sink, split.path)
                mapping = self._backend.map(step, _start_of(format), split, sink)
                step.run_hook("cleanup")
                yield self._verdict(mapping, "records")
            except (SengiError, NotFoldable) as error:
                yield _failed("mapper", mapper, error)
        if isinstance(sink, Collector):
            if plan.combiner and sink.folding:
                yield Verdict(f"combiner {name_of(plan.combiner)}", True, "folded into the map side, and never called")
            elif plan.combiner:
                source, sink = sink, self._backend.collector(Partitioning(), self._workspace)
                yield self._reduce("combiner", plan.combiner, source, sink)
            yield self._reduce("reducer", plan.reducer, sink, self._part())

    def _reduce(self, role: str, reducer: StepLike, source: Collector, sink: Sink) -> Verdict:
        try:
            segments = [segment for run in source.take_runs() for segment in run.values()]
            if not segments or isinstance(reducer, ExternalStep):
                return _untried(role, reducer)
            reducing = Reducing(self._step(reducer, role, sink), self._plan.group_by if role == "reducer" else None)
            if role == "combiner":
                reducing.insist_on_key()
            self._backend.reduce(reducing, segments, KeyRange(), self._workspace, sink)
        except (SengiError, NotFoldable) as error:
            return _failed(role, reducer, error)
        operations = dict.fromkeys(operation for operation, _ in self._plan.fold.terms)
        folded = f"; folded on the map side: {', '.join(operations)}" if source.folding else ""
        return self._verdict(reducing, "groups", folded)

    def _verdict(self, work: Mapping | Reducing, unit: str, more: str = "") -> Verdict:
        tally = f"{work.compiled:,} of {work.compiled + work.interpreted:,} {unit} tried ran natively"
        lines = [f"{'compiled' if work.compiled else 'not compiled'} ({tally}){more}"]
        if notes := self._backend.notes[:_MOST_NOTES]:
            lines += [f"  {unit.capitalize()} that get here are run by CPython:"] * bool(work.compiled)
            lines += (f"  {line}" for note in notes for line in _shown(note))
        elif work.interpreted:
            lines.append(f"  The other {unit} raise an exception, or hold something rare such as a huge integer.")
        return Verdict(work.step.title, work.compiled > 0, "\n".join(lines))

    def _step(self, step: StepLike, role: str, sink: Sink, input_file: str = "") -> RunningStep:
        conf = self._plan.conf.copy()
        context: Context[Any, Any] = Context(
            conf, sink.write, TaskCounters(), lambda *_: self._part().write, input_file
        )
        return RunningStep(step, role, context, "while it was tried")

    def _part(self) -> Part:
        format, stream = self._plan.output_format, io.BytesIO()
        return Part(format, stream, self._parts.enter_context(format.writer(stream)))


def _start_of(format: InputFormat) -> InputFormat:
    short: Any = copy(format)
    short.records = lambda split: islice(format.records(split), _RECORDS)
    short.by_line = lambda split: _first_chunk_of(format.by_line(split))
    return short  # type: ignore[no-any-return]


def _first_chunk_of(lines: InputFormat | None) -> InputFormat | None:
    if not isinstance(lines, TextInput):
        return None
    short: Any = copy(lines)
    short.chunks = lambda split: islice(type(lines).chunks(short, split), 1)
    return short  # type: ignore[no-any-return]


def _shown(note: Note) -> list[str]:
    line = linecache.getline(note.file, note.line).rstrip().encode()  # columns count bytes
    if not line:
        return [note.reason]
    before, marked = (part.decode() for part in (line[: note.column], line[note.column :][: note.width]))
    caret = " " * len(before.lstrip()) + "^" * len(marked)
    return [f"{note.file}:{note.line}: {note.reason}", f"    {line.decode().lstrip()}", f"    {caret}"]


def _untried(role: str, step: StepLike) -> Verdict:
    reason = "it is a program" if isinstance(step, ExternalStep) else "the start of the input gave it nothing"
    return Verdict(f"{role} {name_of(step)}", False, f"not tried, since {reason}")


def _failed(role: str, step: StepLike, error: BaseException) -> Verdict:
    reason = "its values turned out not to fold exactly" if isinstance(error, NotFoldable) else str(error)
    return Verdict(f"{role} {name_of(step)}", False, f"could not be tried: {reason}")
