"""Running a job's partitioner or `group_by` over a table's keys in native code."""

from __future__ import annotations

from collections.abc import Callable

from sengi.compiler.effects import is_harmless_call
from sengi.compiler.runner import Runner
from sengi.shuffle import keys
from sengi.shuffle.native.states import Spilling
from sengi.tasks.native.reducing import key_kind
from sengi.tasks.native.states import Dealing
from sengi.tasks.plan import Plan

ENTRY = "sengi.tasks.native.kernels.partitioning:assign"

_FEWEST_KEYS = 10_000
_SAMPLED_KEYS = 200
_ROOM = 1 << 20


def assign(plan: Plan, table: Spilling, key_at: Callable[[int], bytes]) -> int:
    """An `Assign`. The function must have no effects, since CPython is given the keys that are left afterwards."""
    partitioning, count = plan.partitioning, table.item_count
    call = partitioning.partitioner or partitioning.group_by
    if not call or not plan.compiles or (count < _FEWEST_KEYS and not plan.compiles_all) or not is_harmless_call(call):
        return count
    state = Dealing(items=table.items, item_count=count, partitions=table.partitions)
    state.partition_count = partitioning.partitions
    kind = key_kind(keys.decode(key_at(index)) for index in range(0, count, count // _SAMPLED_KEYS + 1))
    runner = Runner(ENTRY, state, _ROOM, {})
    is_ready = runner.prepare({"call": call, "key_kind": kind, "gives_group": not partitioning.partitioner})
    return runner.run() if is_ready else count
