"""The backend that compiles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar, cast

from sengi.compiler.folds import NO_FOLD, Fold
from sengi.errors import NotFoldable
from sengi.formats.base import InputFormat, Split
from sengi.formats.text import TextInput
from sengi.shuffle.base import Collector, Partitioning, Workspace
from sengi.shuffle.native.collector import NativeCollector
from sengi.shuffle.native.merge import NativeMerge
from sengi.shuffle.runs import KeyRange, Segment, size_of
from sengi.tasks.backend import Backend, Sink
from sengi.tasks.mapping import Mapping
from sengi.tasks.native.mapping import MapSession, line_roots
from sengi.tasks.native.proofs import take_partials
from sengi.tasks.native.reducing import ReduceSession
from sengi.tasks.native.session import output_roots
from sengi.tasks.plan import Plan
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep

S = TypeVar("S", MapSession, ReduceSession)

_SMALLEST_COMPILED_SHUFFLE = 1 << 16  # bytes


class NativeBackend(Backend):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._idle: dict[object, list[Any]] = {}

    def collector(self, partitioning: Partitioning, workspace: Workspace, fold: Fold = NO_FOLD) -> Collector:
        return NativeCollector(partitioning, workspace, fold)

    def map(self, step: RunningStep, format: InputFormat, split: Split, sink: Sink) -> Mapping:
        source, target = line_roots(format), output_roots(sink)
        if not source or not target or step.context.write is not sink.write:
            return super().map(step, format, split, sink)
        mapping = Mapping(step, format, split)
        with self._session(MapSession, step) as session:
            session.begin(step, sink, source | target)
            session.map(mapping, cast(TextInput, format))
        return mapping

    def reduce(
        self, reducing: Reducing, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace, sink: Sink
    ) -> None:
        folded = {segment.folded for segment in segments}
        if len(folded) > 1:
            raise NotFoldable
        if True in folded or self._plan.fold.drops_repeats:
            take_partials(reducing.step, self._plan)
        size = size_of(segments)
        is_small = size < _SMALLEST_COMPILED_SHUFFLE and not self._plan.compiles_all
        with closing(NativeMerge(segments, keys, workspace)) as merge:
            target = output_roots(sink)
            if is_small or not target or not reducing.writes_by_key_to(sink.write):
                reducing.interpret(merge.pieces())
                return
            with self._session(ReduceSession, reducing.step) as session:
                session.begin(reducing.step, sink, target | {"keeps_key": reducing.keeps_key})
                session.reduce(reducing, merge)

    @contextmanager
    def _session(self, kind: type[S], step: RunningStep) -> Iterator[S]:
        """A function keeps its session from task to task. Two threads may each need one."""
        function = getattr(step.call, "__func__", step.call)
        idle = self._idle.setdefault((kind, getattr(function, "__code__", None)), [])
        session = idle.pop() if idle else kind(self._plan.memory)
        yield session
        idle.append(session)
