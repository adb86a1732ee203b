"""The two functions that engines call: one for a bundle of map tasks, and one for a reduce task."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from sengi import counters, properties
from sengi.context import Context, Write
from sengi.counters import Counters, TaskCounters
from sengi.shuffle.base import Collector, Workspace
from sengi.shuffle.interpreted import InterpretedCollector
from sengi.shuffle.runs import KeyRange, Run
from sengi.tasks.backend import Backend, Sink, backend_for
from sengi.tasks.parts import TaskOutputs
from sengi.tasks.plan import MapTask, Plan, ReduceTask
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep


class MapResult(NamedTuple):
    counters: Counters
    runs: list[Run]


def run_maps(plan: Plan, tasks: Sequence[MapTask], scratch: str) -> MapResult:
    """Run map tasks that are neighbours in the input. They share a collector, which changes no answer."""
    bundle = _Bundle(plan, scratch)
    for task in tasks:
        bundle.run(task)
    return bundle.finish()


def run_reduce(plan: Plan, task: ReduceTask, scratch: str) -> Counters:
    totals, touched = Counters(), TaskCounters()
    with TaskOutputs(plan, "r", task.partition, task.section) as outputs:
        part = outputs.main()
        context = _context(plan, part.write, touched, outputs, task.partition)
        step = RunningStep(plan.reducer, "reducer", context, f"for partition {task.partition}")
        reducing = Reducing(step, plan.group_by)
        backend_for(plan).reduce(reducing, task.segments, task.keys, Workspace(scratch, plan.memory), part)
        step.run_hook("cleanup")
    touched.add_to(totals)
    totals.add(counters.REDUCE_GROUPS, reducing.compiled + reducing.interpreted)
    totals.add(counters.REDUCE_INPUT, 0)  # map tasks count it, since they know what they folded
    totals.add(counters.REDUCE_OUTPUT, part.records)
    totals.add(counters.REDUCE_COMPILED, reducing.compiled)
    totals.add(counters.REDUCE_INTERPRETED, reducing.interpreted)
    return totals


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
            self._first = self._backend.collector(plan.partitioning, self._workspace, plan.may_fold)
            self._first.feeds_combiner = plan.combiner is not None

    def run(self, task: MapTask) -> None:
        format, mapper = self._plan.sources[task.source]
        touched = TaskCounters()
        with TaskOutputs(self._plan, "m", task.number) as outputs:
            sink: Sink = self._first or outputs.main()
            before = sink.records
            context = _context(self._plan, sink.write, touched, outputs, task.number, task.split.path)
            step = RunningStep(mapper, "mapper", context, f"for {task.split.path}")
            mapping = self._backend.map(step, format, task.split, sink)
            step.run_hook("cleanup")
            if self._first:
                self._first.end_task()
                if self._plan.combiner and not self._first.folding:
                    self._combine(self._first, task, touched, outputs)
        touched.add_to(self._totals)
        self._totals.add(counters.MAP_INPUT, mapping.compiled + mapping.interpreted)
        self._totals.add(counters.MAP_OUTPUT, sink.records - before)
        self._totals.add(counters.MAP_COMPILED, mapping.compiled)
        self._totals.add(counters.MAP_INTERPRETED, mapping.interpreted)

    def finish(self) -> MapResult:
        if not self._first:
            return MapResult(self._totals, [])
        last = self._combined or self._first
        runs = last.take_runs()
        shuffled = last.records
        if self._plan.combiner:
            shuffled = last.groups_by_task if last.folding else shuffled
        self._totals.add(counters.COMBINE_INPUT, self._first.records if self._plan.combiner else 0)
        self._totals.add(counters.COMBINE_OUTPUT, shuffled if self._plan.combiner else 0)
        self._totals.add(counters.REDUCE_INPUT, shuffled)
        return MapResult(self._totals, runs)

    def _combine(self, source: Collector, task: MapTask, touched: TaskCounters, outputs: TaskOutputs) -> None:
        """Run the combiner once for each of the task's keys, so that float totals depend on the splits alone."""
        self._combined = sink = self._combined or self._backend.collector(self._plan.partitioning, self._workspace)
        context = _context(self._plan, sink.write, touched, outputs, task.number, task.split.path)
        step = RunningStep(self._plan.combiner, "combiner", context, f"for {task.split.path}")
        combining = Reducing(step)
        combining.insist_on_key()
        if isinstance(source, InterpretedCollector) and (pieces := source.take_pieces()):
            combining.interpret(pieces)
        else:
            runs = source.take_runs()
            segments = [segment for run in runs for segment in run.values()]
            self._backend.reduce(combining, segments, KeyRange(), self._workspace, sink)
            for segment in segments:
                os.remove(segment.path)
        context.write = sink.write
        step.run_hook("cleanup")


def _context(
    plan: Plan, write: Write, touched: TaskCounters, outputs: TaskOutputs, number: int, input_file: str = ""
) -> Context[Any, Any]:
    conf = plan.conf.copy()
    conf[properties.TASK_PARTITION] = number
    conf[properties.TASK_IS_MAP] = bool(input_file)
    if input_file:
        conf[properties.MAP_INPUT_FILE] = input_file
    return Context(conf, write, touched, outputs.named, input_file)
