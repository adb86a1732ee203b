"""The two functions that engines call: one for a bundle of map tasks, and one for a reduce task."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

from sengi import counters, properties
from sengi.context import Context, Write
from sengi.counters import Counters, TaskCounters
from sengi.formats.base import InputFormat, Split
from sengi.progress import meter
from sengi.shuffle.base import Collector, Workspace
from sengi.shuffle.interpreted import InterpretedCollector
from sengi.shuffle.runs import KeyRange, Run, Segment, removed_after, size_of
from sengi.tasks.backend import Backend, Sink, backend_for
from sengi.tasks.external import ExternalStep, Tally, Task
from sengi.tasks.parts import TaskOutputs
from sengi.tasks.plan import MapTask, Plan, ReduceTask, StepLike
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep
from sengi.tasks.tracing import span

if TYPE_CHECKING:
    from sengi.tasks.skipping import Skipper


class MapResult(NamedTuple):
    counters: Counters
    runs: list[Run]


def run_maps(plan: Plan, tasks: Sequence[MapTask], scratch: str) -> MapResult:
    """Run map tasks that are neighbours in the input. They share a collector, which changes no answer."""
    with plan.in_folder():
        bundle = _Bundle(plan, scratch)
        for task in tasks:
            bundle.run(task)
        return bundle.finish()


def run_reduce(plan: Plan, task: ReduceTask, scratch: str) -> Counters:
    totals, touched = Counters(), TaskCounters()
    with (
        span(totals, "reduce", f"partition {task.partition}"),
        meter.task(size_of(task.segments)),
        plan.in_folder(),
        TaskOutputs(plan, "r", task.partition, task.section) as outputs,
    ):
        part = outputs.main()
        context = _context(plan, part.write, touched, outputs, task.partition)
        workspace, place = Workspace(scratch, plan.memory), f"for partition {task.partition}"
        groups = _reduce(Task(plan, backend_for(plan), workspace, context, part, "reducer", place), task)
    if plan.conf.get(properties.REPORT):
        from sengi.tasks.skew import note_share

        note_share(totals, backend_for(plan), task, workspace)
    touched.add_to(totals)
    totals.add(counters.REDUCE_GROUPS, groups.given)
    totals.add(counters.REDUCE_INPUT, 0)  # map tasks count it, since they know what they folded
    totals.add(counters.REDUCE_OUTPUT, part.records)
    totals.add(counters.REDUCE_COMPILED, groups.compiled)
    totals.add(counters.REDUCE_INTERPRETED, groups.interpreted)
    return totals


def _map(task: Task, mapper: StepLike, format: InputFormat, split: Split, skipper: Skipper | None = None) -> Tally:
    if isinstance(mapper, ExternalStep):
        return mapper.map_split(task, format, split)
    step = RunningStep(mapper, task.role, task.context, task.place)
    step.skipper = skipper
    mapping = task.backend.map(step, format, split, task.sink)
    step.run_hook("cleanup")
    return Tally(mapping.compiled + mapping.interpreted, mapping.compiled, mapping.interpreted)


def _map_skipping(
    task: Task, mapper: StepLike, format: InputFormat, split: Split, outputs: TaskOutputs, totals: Counters
) -> Tally:
    from sengi.tasks.skipping import Skipper

    skipper = Skipper(task.plan.skip_limit, format, split, task.sink, outputs)
    context = Context(task.context.conf, skipper.write, skipper.counters, skipper.named, split.path)
    tally = _map(task._replace(context=context), mapper, skipper.format, split, skipper)
    skipper.add_to(totals)
    return tally


def _reduce(task: Task, share: ReduceTask) -> Tally:
    if isinstance(task.plan.reducer, ExternalStep):
        return task.plan.reducer.reduce_segments(task, share.segments)
    step = RunningStep(task.plan.reducer, task.role, task.context, task.place)
    reducing = Reducing(step, task.plan.group_by)
    task.backend.reduce(reducing, share.segments, share.keys, task.workspace, task.sink)
    step.run_hook("cleanup")
    return Tally(reducing.compiled + reducing.interpreted, reducing.compiled, reducing.interpreted)


class _Bundle:
    """Map tasks on their way to the reducers: mapper, `_first`, then for each task the combiner and `_combined`."""

    def __init__(self, plan: Plan, scratch: str) -> None:
        self._plan = plan
        self._backend: Backend = backend_for(plan)
        self._totals = Counters()
        self._workspace = Workspace(scratch, plan.memory // 2 if plan.combiner else plan.memory)
        self._first: Collector | None = None
        self._combined: Collector | None = None
        if plan.reducers:
            self._first = self._backend.collector(plan.partitioning, self._workspace, plan.fold, bool(plan.combiner))

    def run(self, task: MapTask) -> None:
        format, mapper = self._plan.sources[task.source]
        touched = TaskCounters()
        with (
            span(self._totals, "map", f"{task.split.path}:{task.split.start}+{task.split.length}"),
            meter.task(task.split.length),
            TaskOutputs(self._plan, "m", task.number) as outputs,
        ):
            sink: Sink = self._first or outputs.main()
            before = sink.records
            work = self._task("mapper", task, sink, touched, outputs)
            if self._plan.skip_limit:
                records = _map_skipping(work, mapper, format, task.split, outputs, self._totals)
            else:
                records = _map(work, mapper, format, task.split)
            if self._first:
                self._first.end_task()
                if self._plan.combiner and not self._first.folding:
                    self._combined = self._combined or self._backend.collector(self._plan.partitioning, self._workspace)
                    _combine(self._task("combiner", task, self._combined, touched, outputs), self._first)
        touched.add_to(self._totals)
        self._totals.add(counters.MAP_INPUT, records.given)
        self._totals.add(counters.MAP_OUTPUT, sink.records - before)
        self._totals.add(counters.MAP_COMPILED, records.compiled)
        self._totals.add(counters.MAP_INTERPRETED, records.interpreted)

    def finish(self) -> MapResult:
        if not self._first:
            return MapResult(self._totals, [])
        last = self._combined or self._first
        with span(self._totals, "sort", "the map output"):
            runs = last.take_runs()
        shuffled = last.records
        if self._plan.combiner:
            shuffled = last.groups_by_task if last.folding else shuffled
        self._totals.add(counters.COMBINE_INPUT, self._first.records if self._plan.combiner else 0)
        self._totals.add(counters.COMBINE_OUTPUT, shuffled if self._plan.combiner else 0)
        self._totals.add(counters.REDUCE_INPUT, shuffled)
        return MapResult(self._totals, runs)

    def _task(self, role: str, task: MapTask, sink: Sink, touched: TaskCounters, outputs: TaskOutputs) -> Task:
        context = _context(self._plan, sink.write, touched, outputs, task.number, task.split.path)
        return Task(self._plan, self._backend, self._workspace, context, sink, role, f"for {task.split.path}")


def _combine(task: Task, source: Collector) -> None:
    """Run the combiner once for each of the task's keys, so that float totals depend on the splits alone."""
    if isinstance(task.plan.combiner, ExternalStep):
        with _spilled(source) as segments:
            task.plan.combiner.reduce_segments(task, segments)
        return
    step = RunningStep(task.plan.combiner, task.role, task.context, task.place)
    combining = Reducing(step)
    combining.insist_on_key()
    if isinstance(source, InterpretedCollector) and (pieces := source.take_pieces()):
        combining.interpret(pieces)
    else:
        with _spilled(source) as segments:
            task.backend.reduce(combining, segments, KeyRange(), task.workspace, task.sink)
    task.context.write = task.sink.write
    step.run_hook("cleanup")


def _spilled(source: Collector) -> AbstractContextManager[list[Segment]]:
    return removed_after(segment for run in source.take_runs() for segment in run.values())


def _context(
    plan: Plan, write: Write, touched: TaskCounters, outputs: TaskOutputs, number: int, input_file: str = ""
) -> Context[Any, Any]:
    conf = plan.conf.copy()
    conf[properties.TASK_PARTITION] = number
    conf[properties.TASK_IS_MAP] = bool(input_file)
    if input_file:
        conf[properties.MAP_INPUT_FILE] = input_file
    return Context(conf, write, touched, outputs.named, input_file)
