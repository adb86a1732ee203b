"""Running a mapper that counts in a dict of its own, as `compiler.accumulating` rewrites it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from types import FunctionType
from typing import Any

from sengi.compiler.accumulating import accumulating
from sengi.compiler.effects import is_harmless
from sengi.counters import TaskCounters
from sengi.shuffle.base import Collector, Workspace
from sengi.shuffle.native.merge import NativeMerge
from sengi.shuffle.runs import KeyRange, removed_after
from sengi.tasks.mapping import Mapping
from sengi.tasks.native.tallying import add_counters, new_tally, tallied
from sengi.tasks.steps import RunningStep


def accumulate(
    step: RunningStep, parse: Any, count: Callable[[RunningStep, Collector], Mapping], workspace: Workspace
) -> Mapping | None:
    """`count` maps the split. After `None`, nothing is done, and the mapper itself must run."""
    function, owner = step.function, getattr(step.call, "__self__", None)
    rewritten = isinstance(function, FunctionType) and accumulating(function, function is not step.call)
    if not rewritten or (table := rewritten.table_of(step.call)) is None:
        return None
    calls = [(rewritten.writing, owner), (getattr(parse, "__func__", parse), getattr(parse, "__self__", None))]
    if not all(is_harmless(call, of, unseen=table) for call, of in calls if call):
        return None
    if not (counted := tallied(step, rewritten.writing, count, new_tally(workspace), counters := TaskCounters())):
        return None
    mapping, runs = counted
    for run in runs:
        with removed_after(run.values()) as segments, closing(NativeMerge(segments, KeyRange(), workspace)) as merge:
            for key, sums in merge.pieces():
                table[key] = table.get(key, 0) + sum(sums)
    add_counters(counters, step)
    return mapping
