"""Counting a job's keys, when a report was asked for. The notes travel with the counters."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from sengi.counters import Counters
from sengi.shuffle import keys
from sengi.shuffle.base import Workspace
from sengi.shuffle.runs import fragments
from sengi.tasks import partitioning
from sengi.tasks.backend import Backend
from sengi.tasks.external import ExternalStep
from sengi.tasks.plan import MapTask, Plan, ReduceTask
from sengi.tasks.steps import brief
from sengi.tasks.tracing import span

HOT_KEYS = 10


class HotKey(NamedTuple):
    values: int
    size: int
    text: str


class Share(NamedTuple):
    """What one reduce task was given."""

    partition: int
    keys: int
    values: int
    size: int
    folded: bool
    hottest: list[HotKey]


class Sample(NamedTuple):
    """The commonest keys among some of the mapper's pairs, each with its count."""

    pairs: int
    hottest: list[tuple[str, int]]


def shares_of(totals: Counters) -> list[Share]:
    return [entry for entry in totals.trace if isinstance(entry, Share)]


def note_share(totals: Counters, backend: Backend, task: ReduceTask, workspace: Workspace) -> None:
    """Go through a reduce task's input once more, to count it by key for the report."""
    hottest = [(0, 0, b"")] * HOT_KEYS
    distinct = all_values = all_size = 0
    with (
        span(totals, "report", f"counting the keys of partition {task.partition}"),
        closing(backend.merge(task.segments, task.keys, workspace)) as merge,
    ):
        merged = chain.from_iterable(fragments(bytes(block)) for block in merge.blocks())
        for key, group in groupby(merged, itemgetter(0)):
            values, size = 0, len(key)
            for _, count, data in group:
                values += count
                size += len(data)
            heapq.heappushpop(hottest, (values, size, key))
            distinct, all_values, all_size = distinct + 1, all_values + values, all_size + size
    shown = [HotKey(values, size, brief(keys.decode(key))) for values, size, key in hottest if key]
    folded = any(segment.folded for segment in task.segments)
    totals.trace.append(Share(task.partition, distinct, all_values, all_size, folded, shown))


def note_sample(plan: Plan, tasks: Sequence[MapTask], totals: Counters) -> None:
    """Reducers cannot tell the hottest keys once the values are combined or folded, so ask the mapper."""
    is_folded = any(share.folded for share in shares_of(totals))
    if not (plan.combiner or is_folded) or any(isinstance(source.mapper, ExternalStep) for source in plan.sources):
        return
    with span(totals, "report", "sampling the mapper's keys"), plan.in_folder():
        counts = Counter(partitioning.sample_keys(plan, tasks))
    if counts:
        hottest = [(brief(key), count) for key, count in counts.most_common(HOT_KEYS)]
        totals.trace.append(Sample(counts.total(), hottest))
