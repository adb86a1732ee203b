"""Choosing how a job's keys are dealt to its reducers."""

from __future__ import annotations

import io
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from itertools import islice
from operator import index
from typing import Any

from sengi.context import Context
from sengi.counters import TaskCounters
from sengi.errors import JobFailed, SengiError
from sengi.shuffle import keys
from sengi.shuffle.base import Partitioning
from sengi.tasks.mapping import Mapping
from sengi.tasks.plan import MapTask, Plan
from sengi.tasks.reducing import call_on_key
from sengi.tasks.steps import RunningStep, brief

_SAMPLE_PLACES = 50
_SAMPLE_RECORDS = 10_000
_SAMPLE_KEYS = 200_000


def by_key(
    count: int, partitioner: Callable[[Any, int], int] | None, group_by: Callable[[Any], Any] | None
) -> Partitioning:
    """The user's partitioner, or else a hash of what reducers group by, so that a group stays together."""
    if partitioner:
        return Partitioning(count, partial(_checked_partition, partitioner, count))
    return Partitioning(count, partial(_group_partition, group_by, count) if group_by else None)


def by_range(plan: Plan, tasks: Sequence[MapTask]) -> Partitioning:
    """Ranges of keys that are about equally full in a sample of the mapper's output, as in TeraSort."""
    sample: list[Any] = []
    places = list(_sample_places(plan, tasks))
    for task in places:
        sample += _sample(plan, task, len(places))
    sample.sort(key=keys.encode)
    chosen = [sample[len(sample) * part // plan.reducers] for part in range(1, plan.reducers)] if sample else []
    if plan.group_by:  # here the sample holds groups
        bounds = list(map(keys.encode, chosen))
        return Partitioning(plan.reducers, partial(_group_range, plan.group_by, bounds))
    return Partitioning(plan.reducers, bounds=list(map(keys.encode, chosen)))


def _sample_places(plan: Plan, tasks: Sequence[MapTask]) -> Iterator[MapTask]:
    """Stretches spread evenly over the input."""
    stride = sum(task.split.length for task in tasks) // _SAMPLE_PLACES + 1
    ahead = 0
    for task in tasks:
        starts = range(task.split.start + ahead, task.split.end, stride)
        ahead += len(starts) * stride - task.split.length
        if not plan.sources[task.source].format.can_split(task.split.path):
            yield from [task] if starts else []
            continue
        for start in starts:
            yield task._replace(split=task.split._replace(start=start, length=min(stride, task.split.end - start)))


def _sample(plan: Plan, task: MapTask, places: int) -> list[Any]:
    found: list[Any] = []

    def write(key: Any, value: Any) -> None:
        if len(found) < _SAMPLE_KEYS // places:
            found.append(keys.canonical(plan.group_by(key) if plan.group_by else key))

    format, mapper = plan.sources[task.source]
    context = Context(plan.conf.copy(), write, TaskCounters(), lambda *_: lambda *_: None, task.split.path)
    # A mapper may fail when started in mid-file. A true failure comes back in the job itself.
    with suppress(SengiError), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        step = RunningStep(mapper, "mapper", context, "while sampling")
        Mapping(step, format, task.split).interpret(islice(format.records(task.split), _SAMPLE_RECORDS // places))
        step.run_hook("cleanup")
    return found


def _checked_partition(partitioner: Callable[[Any, int], int], count: int, key: Any) -> int:
    partition = call_on_key(partitioner, "the partitioner", key, count)
    if not hasattr(partition, "__index__") or not 0 <= partition < count:
        raise JobFailed(
            f"the partitioner gave {brief(partition)} for the key {brief(key)}, "
            f"but must give a whole number from 0 to {count - 1}"
        )
    return index(partition)


def _group_partition(group_by: Callable[[Any], Any], count: int, key: Any) -> int:
    return int(call_on_key(lambda key: keys.default_partition(group_by(key), count), "group_by", key))


def _group_range(group_by: Callable[[Any], Any], bounds: Sequence[bytes], key: Any) -> int:
    return bisect_right(bounds, call_on_key(lambda key: keys.encode(keys.canonical(group_by(key))), "group_by", key))
