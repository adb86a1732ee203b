"""Running a mapper as the two halves that `compiler.tallying` or `compiler.postponing` makes of it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from types import FunctionType, MethodType
from typing import Any

from sengi.compiler.folds import SUM, Fold
from sengi.compiler.postponing import postponed
from sengi.compiler.tallying import UNWRITTEN, Halves, halves_of
from sengi.context import Context
from sengi.counters import TaskCounters
from sengi.errors import NotFoldable, SengiError
from sengi.shuffle.base import Collector, Workspace
from sengi.shuffle.native.collector import NativeCollector
from sengi.shuffle.native.tally import Tally
from sengi.shuffle.runs import Run, Segment, removed_after
from sengi.tasks.mapping import Mapping
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep

Apply = Callable[[Reducing, Sequence[Segment]], None]

_MEMORY_SHARE = 4  # the tally gets this part of the collector's memory, on top
_FEWEST_ENTRIES = 2000  # a smaller table stays in the cache, so that a look-up is as quick as the tally
_LEAST_REPEATS = 4  # of each item on average, for the tally to repay itself


class Tallier:
    """For one mapper function and one collector, over their tasks."""

    def __init__(self, halves: Halves, sink: NativeCollector) -> None:
        self.pays = True
        self._halves = halves
        self._sink = sink
        self._tally = new_tally(sink.workspace, halves.fold or SUM)

    @staticmethod
    def of(step: RunningStep, fold: Fold, sink: NativeCollector, is_eager: bool) -> Tallier | None:
        is_summed, function, halves = fold[:2] == SUM[:2] and sink.folding, step.function, None
        if not isinstance(function, FunctionType):
            return None
        if is_summed or fold.drops_repeats:
            halves = halves_of(function, function is not step.call, is_summed)
        if not halves and sink.folding:
            halves = postponed(step.call, fold, 0 if is_eager else _FEWEST_ENTRIES)
        return Tallier(halves, sink) if halves else None

    def map(
        self, step: RunningStep, count: Callable[[RunningStep, Collector], Mapping], apply: Apply
    ) -> Mapping | None:
        """`count` maps the split, and `apply` reduces. After `None`, nothing is done, and the whole mapper must run."""
        tally, sink, counters = self._tally, self._sink, TaskCounters()
        before, was_folding, self.pays = tally.records, sink.folding, False
        if not (counted := tallied(step, self._halves.counting, count, tally, counters)):
            return None
        mapping, runs = counted
        applying = Reducing(_half(step, self._halves.applying, sink, counters))
        if (fold := self._halves.fold) and not tally.fits(sink, runs):
            with removed_after(run[0] for run in runs):
                return None
        with sink.merging(len(fold.terms)) if fold else nullcontext():
            has_succeeded = _succeeds(apply, applying, runs, sink)
        if not has_succeeded:
            count(step, sink)  # raises the mapper's own exception, with its record
            raise NotFoldable
        if sink.folding != was_folding:
            raise NotFoldable
        sink.records += counters.pop(UNWRITTEN).value if UNWRITTEN in counters else 0
        add_counters(counters, step)
        self.pays = tally.records - before >= _LEAST_REPEATS * (applying.compiled + applying.interpreted)
        return mapping


def new_tally(workspace: Workspace, fold: Fold = SUM) -> Tally:
    return Tally(workspace._replace(memory=workspace.memory // _MEMORY_SHARE), fold)


def tallied(
    step: RunningStep,
    counting: Callable[..., Any],
    count: Callable[[RunningStep, Collector], Mapping],
    tally: Tally,
    counters: TaskCounters,
) -> tuple[Mapping, list[Run]] | None:
    """Map with `counting` in the step's place. `None` if it fails, or writes anything but plain keys and integers."""
    try:
        return count(_half(step, counting, tally, counters), tally), tally.take_runs()
    except (SengiError, NotFoldable):
        return None


def add_counters(counters: TaskCounters, step: RunningStep) -> None:
    for (group, name), counter in counters.items():
        step.context.counter(group, name).increment(counter.value)  # type: ignore[arg-type]


def _succeeds(apply: Apply, applying: Reducing, runs: Sequence[Run], sink: Collector) -> bool:
    try:
        for run in runs:
            with removed_after(run.values()) as segments:
                apply(applying, segments)
        sink.flush()
    except SengiError:
        return False
    return True


def _half(step: RunningStep, function: Callable[..., Any], sink: Collector, counters: TaskCounters) -> RunningStep:
    half, context = copy.copy(step), step.context
    half.call = MethodType(function, step.call.__self__) if isinstance(step.call, MethodType) else function
    half.context = Context(context.conf, sink.write, counters, lambda *_: sink.write, context.input_file)
    return half
