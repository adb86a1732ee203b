"""The choice between CPython and native code, made once for each job."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

from sengi.compiler.folds import NO_FOLD, Fold
from sengi.formats.base import InputFormat, Split
from sengi.shuffle.base import Collector, Merge, Partitioning, Workspace
from sengi.shuffle.interpreted import InterpretedCollector, InterpretedMerge
from sengi.shuffle.runs import KeyRange, Segment
from sengi.tasks.mapping import Mapping
from sengi.tasks.parts import Part
from sengi.tasks.plan import Plan
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep

Sink = Collector | Part
"""Where a step's pairs go."""


class Backend:
    """Runs steps and the shuffle in CPython. The compiled backend extends it."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def collector(
        self, partitioning: Partitioning, workspace: Workspace, fold: Fold = NO_FOLD, feeds_combiner: bool = False
    ) -> Collector:
        return InterpretedCollector(partitioning, workspace, feeds_combiner)

    def merge(self, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace) -> Merge:
        return InterpretedMerge(segments, keys, workspace)

    def map(self, step: RunningStep, format: InputFormat, split: Split, sink: Sink) -> Mapping:
        mapping = Mapping(step, format, split)
        mapping.run()
        return mapping

    def reduce(
        self, reducing: Reducing, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace, sink: Sink
    ) -> None:
        with closing(self.merge(segments, keys, workspace)) as merge:
            reducing.interpret(merge.pieces())


def backend_for(plan: Plan) -> Backend:
    if not plan.shuffles_natively:
        return Backend(plan)
    from sengi.tasks.native.backend import NativeBackend

    return NativeBackend(plan)
