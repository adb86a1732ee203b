"""The backend that shuffles in native code, and compiles unless told not to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, TypeVar, cast

from sengi.compiler import cache
from sengi.compiler.effects import is_harmless_call
from sengi.compiler.folds import NO_FOLD, Fold
from sengi.compiler.program import Note
from sengi.formats.base import InputFormat, Split
from sengi.formats.text import TextInput
from sengi.shuffle.base import Collector, Merge, Partitioning, Workspace
from sengi.shuffle.native.collector import NativeCollector
from sengi.shuffle.native.merge import NativeMerge
from sengi.shuffle.runs import KeyRange, Segment, are_folded, size_of
from sengi.tasks.backend import Backend, Sink
from sengi.tasks.mapping import Mapping
from sengi.tasks.native.accumulating import accumulate
from sengi.tasks.native.mapping import MapSession, line_roots
from sengi.tasks.native.partitioning import assign
from sengi.tasks.native.reducing import ReduceSession
from sengi.tasks.native.session import output_roots
from sengi.tasks.native.tallying import Tallier
from sengi.tasks.plan import Plan
from sengi.tasks.proofs import prefix_of, take_partials
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep

S = TypeVar("S", MapSession, ReduceSession)

_SMALLEST_COMPILED_SHUFFLE = 1 << 16  # bytes
_SMALLEST_TALLIED_SPLIT = 1 << 22

_OTHER_INPUT = "a mapper is compiled for formats with a record on each line, and the usual line endings"
_OTHER_OUTPUT = "a step is compiled if it writes to the shuffle, or in a format that has `encode`, as text and jsonl do"
_OWN_WRITE = "context.write has been replaced, or its writes are held back so that bad records can be skipped"
_GROUPED = "a reducer is compiled if group_by only picks the key's first items, as key[0] and key[:2] do"


class NativeBackend(Backend):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        cache.surroundings()  # once, before any worker is forked
        self.notes: Sequence[Note] = ()
        """Why the latest step, or some of it, was not compiled."""
        self._idle: dict[object, list[Any]] = {}
        self._not_accumulated: set[int] = set()
        self._talliers: dict[object, Tallier | None] = {}  # only the latest, since each holds memory

    def collector(
        self, partitioning: Partitioning, workspace: Workspace, fold: Fold = NO_FOLD, feeds_combiner: bool = False
    ) -> Collector:
        return NativeCollector(partitioning, workspace, fold, feeds_combiner, partial(assign, self._plan))

    def merge(self, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace) -> Merge:
        return NativeMerge(segments, keys, workspace)

    def map(self, step: RunningStep, format: InputFormat, split: Split, sink: Sink) -> Mapping:
        if not self._plan.compiles:
            return super().map(step, format, split, sink)
        lines, target, self.notes = format.by_line(split), output_roots(sink, self._plan.output_format), []
        if not isinstance(lines, TextInput) or not target or step.context.write is not sink.write:
            self.notes = [Note(_OTHER_INPUT if not lines else _OTHER_OUTPUT if not target else _OWN_WRITE)]
            return super().map(step, format, split, sink)
        source = line_roots(lines)

        def run(step: RunningStep, sink: Sink) -> Mapping:
            mapping = Mapping(step, format, split)
            with self._session(MapSession, step) as session:
                session.begin(step, sink, self._plan.output_format, source | target)
                session.map(mapping, lines)
            return mapping

        def apply(reducing: Reducing, segments: Sequence[Segment]) -> None:
            self._reduce(reducing, segments, KeyRange(), cast(Collector, sink).workspace, sink)

        is_large = split.length >= _SMALLEST_TALLIED_SPLIT or self._plan.compiles_all
        if not is_large or step.skipper or not isinstance(sink, NativeCollector):
            return run(step, sink)
        tallier = self._tallier(step, sink)
        if tallier and tallier.pays and is_harmless_call(step.call) and is_harmless_call(source["parse"]):
            return tallier.map(step, run, apply) or run(step, sink)
        if (function := id(step.function)) not in self._not_accumulated:
            if mapping := accumulate(step, source["parse"], run, sink.workspace):
                return mapping
            self._not_accumulated.add(function)
        return run(step, sink)

    def reduce(
        self, reducing: Reducing, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace, sink: Sink
    ) -> None:
        if are_folded(segments) or self._plan.fold.drops_repeats:
            take_partials(reducing.step, self._plan)
        self.notes = []
        self._reduce(reducing, segments, keys, workspace, sink)

    def _tallier(self, step: RunningStep, sink: NativeCollector) -> Tallier | None:
        if (key := (step.function, sink, sink.folding)) not in self._talliers:
            self._talliers = {key: Tallier.of(step, self._plan.fold, sink, self._plan.compiles_all)}
        return self._talliers[key]

    def _reduce(
        self, reducing: Reducing, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace, sink: Sink
    ) -> None:
        size = size_of(segments)
        is_small = size < _SMALLEST_COMPILED_SHUFFLE and not self._plan.compiles_all
        target = output_roots(sink, self._plan.output_format)
        prefix = prefix_of(reducing.group_by) if reducing.group_by else 0
        with closing(NativeMerge(segments, keys, workspace, prefix)) as merge:
            is_grouped = bool(reducing.group_by) and not prefix
            if is_small or not self._plan.compiles or not target or is_grouped or not reducing.writes_to(sink.write):
                self.notes = [Note(_OTHER_OUTPUT if not target else _GROUPED if is_grouped else _OWN_WRITE)]
                reducing.interpret(merge.pieces())
                return
            with self._session(ReduceSession, reducing.step) as session:
                roots = target | {"keeps_key": reducing.keeps_key, "prefix": prefix}
                session.begin(reducing.step, sink, self._plan.output_format, roots)
                session.reduce(reducing, merge)

    @contextmanager
    def _session(self, kind: type[S], step: RunningStep) -> Iterator[S]:
        """A function keeps its session from task to task. Two threads may each need one."""
        idle = self._idle.setdefault((kind, getattr(step.function, "__code__", None)), [])
        session: S = idle.pop() if idle else kind(self._plan.memory)
        yield session
        self.notes = list(dict.fromkeys([*self.notes, *session.runner.notes]))
        idle.append(session)
