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
from sengi.formats.base import Split
from sengi.shuffle import keys
from sengi.shuffle.base import Partitioning
from sengi.storage import FileStatus, filesystem
from sengi.tasks.mapping import Mapping
from sengi.tasks.plan import MapTask, Plan, Source
from sengi.tasks.reducing import call_on_key
from sengi.tasks.steps import RunningStep, brief

_SAMPLE_PLACES = 50
_RECORDS_AT_A_PLACE = 200
_KEYS_AT_A_PLACE = 4000


def by_key(
    count: int, partitioner: Callable[[Any, int], int] | None, group_by: Callable[[Any], Any] | None
) -> Partitioning:
    """The user's partitioner, or else a hash of what reducers group by, so that a group stays together."""
    if partitioner:
        return Partitioning(count, partial(_checked_partition, partitioner, count), partitioner=partitioner)
    return Partitioning(count, partial(_group_partition, group_by, count) if group_by else None, group_by=group_by)


def by_range(plan: Plan, tasks: Sequence[MapTask]) -> Partitioning:
    """Ranges of keys that are about equally full in a sample of the mapper's output, as in TeraSort."""
    sample = sorted(sample_keys(plan, tasks), key=keys.encode)
    chosen = [sample[len(sample) * part // plan.reducers] for part in range(1, plan.reducers)] if sample else []
    if plan.group_by:  # here the sample holds groups
        bounds = list(map(keys.encode, chosen))
        return Partitioning(plan.reducers, partial(_group_range, plan.group_by, bounds))
    return Partitioning(plan.reducers, bounds=list(map(keys.encode, chosen)))


def sample_keys(plan: Plan, tasks: Sequence[MapTask]) -> list[Any]:
    """Run the mapper on records from all over the input, and give the keys that it writes, or their groups."""
    return [key for file in _sample_places(plan, tasks) for key in _sample(plan, *file)]


def _sample_places(plan: Plan, tasks: Sequence[MapTask]) -> Iterator[tuple[Source, str, dict[Split, int]]]:
    """Spread places evenly over the input. For each file that gets any, say how many fall in each of its pieces."""
    sizes = {(task.source, task.split.path): task.split.file_size for task in tasks}
    stride = sum(sizes.values()) // _SAMPLE_PLACES + 1
    passed = 0

    def places(start: int, end: int) -> int:
        return len(range(0, passed + end, stride)) - len(range(0, passed + start, stride))

    for (number, path), size in sizes.items():
        if places(0, size):
            source = plan.sources[number]
            pieces = source.format.splits(FileStatus(path, filesystem(path).split(path)[1], size, False), stride)
            yield source, path, {piece: count for piece in pieces if (count := places(piece.start, piece.end))}
        passed += size


def _sample(plan: Plan, source: Source, path: str, pieces: dict[Split, int]) -> list[Any]:
    """The keys that one instance of the mapper writes for the first records of each piece."""
    found: list[Any] = []
    room = 0

    def write(key: Any, value: Any) -> None:
        if len(found) < room:
            found.append(keys.canonical(plan.group_by(key) if plan.group_by else key))

    context = Context(plan.conf.copy(), write, TaskCounters(), lambda *_: lambda *_: None, path)
    # A mapper may fail when started in mid-file. A true failure comes back in the job itself.
    with suppress(SengiError), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        step = RunningStep(source.mapper, "mapper", context, "while sampling")
        format = source.format
        if plan.skip_limit:
            from sengi.tasks.skipping import heedless

            format = heedless(step, format)
        for piece, places in pieces.items():
            room = len(found) + places * _KEYS_AT_A_PLACE
            with suppress(SengiError):
                records = islice(format.records(piece), places * _RECORDS_AT_A_PLACE)
                Mapping(step, format, piece).interpret(records)
        room = sum(pieces.values()) * _KEYS_AT_A_PLACE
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
