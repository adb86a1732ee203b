"""The collector in native code, for mappers of either kind."""

from __future__ import annotations

import ctypes
import marshal
import struct
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from sengi import memory
from sengi.compiler.folds import Fold
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.errors import NotFoldable
from sengi.shuffle import keys, values
from sengi.shuffle.base import Collector, Partitioning, Workspace
from sengi.shuffle.native.merge import NativeMerge
from sengi.shuffle.native.spill import Assign
from sengi.shuffle.native.states import (
    EVERY_KEY,
    OF_EARLIER_TASKS,
    OF_THIS_TASK,
    PAIR_HEADER,
    Staging,
    Writing,
)
from sengi.shuffle.native.store import Store
from sengi.shuffle.native.table import Filing
from sengi.shuffle.runs import KeyRange, Run

_SIZES = struct.Struct("<II")
_STAGING_SIZE = 1 << 18
_STAGING = "sengi.shuffle.native.kernels.staging"
_WRITTEN_TYPES = (None, str, int, float)  # in the order of `Writing`
_STAGED_TYPES = (None, str, bytes, int, float, tuple)  # in the order of `Staging`
_USUAL_MAGNITUDE = 1 << 22  # floats that start out larger than this on average would soon have sums that are rounded


class NativeCollector(Collector):
    def __init__(
        self, partitioning: Partitioning, workspace: Workspace, fold: Fold, feeds_combiner: bool, assign: Assign
    ) -> None:
        super().__init__(partitioning, workspace, feeds_combiner)
        self._writing = Writing.from_buffer(shared := bytearray(Writing(id(self._batch), 0, *map(id, _WRITTEN_TYPES))))
        self.write = kernel(f"{_STAGING}:write").builtin("write", (shared, self.write))
        self._fold = fold
        self._assign = assign
        self._use(Filing(*fold[:3]))
        self._records_spilled = 0
        self._reserve(_STAGING_SIZE)
        self._task_runs: list[Run] = []  # while folding for a combiner: the keys of this task that have been spilled
        self._keys_before_task = self._stored_before_task = 0

    @property
    def intake_address(self) -> int:
        """For native code that offers its pairs itself. It adds those that are taken to `records`."""
        return self._store.intake_address

    @property
    def wants_small_pairs(self) -> bool:
        return self._store.table.wants_small_pairs

    def flush(self) -> None:
        super().flush()
        self._writing.batch_limit = self._batch_limit

    def take_staged(self, address: int, size: int, pairs: int) -> None:
        """Take in what native code wrote. Whatever `write` was given before that must have been flushed."""
        with self._fault:
            self._take(address, size, pairs)
            self.records += pairs

    def prepare_to_merge(self, floats: tuple[int, ...]) -> bool:
        """Returns whether it can take partial results of values in which these fields are floats."""
        self.flush()
        if self.folding and not self.records and floats != self._store.filing.floats:
            self._use(Filing(*self._fold[:3], floats))
        return self.folding and not self._store.buckets and floats == self._store.filing.floats

    @contextmanager
    def merging(self, terms: int) -> Iterator[None]:
        """Meanwhile the values are partial results for so many terms, which start with those of the job's fold."""
        table, self._store.may_use_buckets = self._store.table, False
        table.take_values_as(table.filing.of_partials(terms))
        try:
            yield
        finally:
            self._batch.clear()
            table.take_values_as(table.filing)

    def end_task(self) -> None:
        super().end_task()
        if not self._store.filing.by_task:
            return
        if self._task_runs:
            self._spill_in_task()
            self.groups_by_task += self._count_keys(self._task_runs)
            self._task_runs = []
        elif self._store.buckets:  # they do not tell tasks apart
            self.groups_by_task += self._spill()
        table = self._store.table
        self.groups_by_task += table.state.task_keys
        # A spill in mid-task costs a merge to count the keys, so make room for a task like the last.
        keys, stored = table.state.count - self._keys_before_task, table.stored - self._stored_before_task
        if not table.has_room(keys, max(0, stored)):
            self._spill()
        table = self._store.table
        self._keys_before_task, self._stored_before_task = table.state.count, table.stored
        table.state.task, table.state.task_keys = table.state.task + 1, 0

    def _use(self, filing: Filing) -> None:
        self.folding = bool(filing.terms)
        is_combiner = self.folding and self.feeds_combiner
        budget = self.workspace.memory * (2 if is_combiner else 1)  # with none to run, the half kept for it is free
        workspace = self.workspace._replace(memory=budget)
        self._store = Store(filing._replace(by_task=is_combiner), self._partitioning, workspace, self._assign)

    def _absorb(self, batch: list[Any]) -> int:
        start, room = address_of(self._staging), len(self._staging) - memory.PADDING
        state = Staging(id(batch), len(batch), start, start + room, address_of(self._spare), *map(id, _STAGED_TYPES))
        if (size := kernel(f"{_STAGING}:stage")(state) - start) < 0:
            data = staged(batch)
            if (size := len(data)) > room:
                self._reserve(size + size // 2)
            self._staging[:size] = data
        self._take(address_of(self._staging), size, len(batch) // 2)
        return size

    def _reserve(self, size: int) -> None:
        self._staging, self._spare = memory.allocate(size), memory.allocate(size)

    def _take(self, address: int, size: int, pairs: int) -> None:
        store = self._store
        if not store.has_room(pairs, size):
            self._spill_in_task() if store.filing.by_task else self._spill()
        if store.absorb(address, size, pairs):
            return
        if self.records or store.table.intake is not store.filing:
            raise NotFoldable
        if self._fold.takes_floats and (floats := _float_fields(address)):
            self._use(Filing(*self._fold[:3], floats))
            is_taken = self._store.absorb(address, size, pairs)
            if is_taken and self._store.table.state.magnitude < pairs * _USUAL_MAGNITUDE:
                return
        self._use(Filing())
        self._store.absorb(address, size, pairs)

    def _spill(self) -> int:
        """Returns how many keys there were."""
        if self._store.is_empty:
            return 0
        self._write(EVERY_KEY)
        keys = self._store.spiller.keys_written
        self._empty()
        return keys

    def _spill_in_task(self) -> None:
        if not self._store.is_empty:
            state = self._store.table.state
            if not self._task_runs and state.count > state.task_keys:
                self._write(OF_EARLIER_TASKS)
            self._task_runs.append(self._write(OF_THIS_TASK))
            self._empty()

    def _write(self, wanted: int) -> Run:
        self._runs.append(run := self._store.write(wanted))
        return run

    def _empty(self) -> None:
        self._store.empty(self.records - self._records_spilled)
        self._records_spilled = self.records

    def _count_keys(self, runs: list[Run]) -> int:
        total = 0
        for partition in set().union(*runs):
            segments = [run[partition] for run in runs if partition in run]
            with closing(NativeMerge(segments, KeyRange(), self.workspace)) as merge:
                total += merge.count_keys()
        return total


def _float_fields(pair: int) -> tuple[int, ...]:
    """Those of a staged pair's value."""
    key_size, size = _SIZES.unpack(ctypes.string_at(pair, PAIR_HEADER))
    value = marshal.loads(ctypes.string_at(pair + PAIR_HEADER + key_size, size))
    return tuple(at for at, field in enumerate(value if type(value) is tuple else [value]) if type(field) is float)


def staged(batch: Iterable[Any]) -> bytes:
    """Canonical keys and captured values, in turn, as staged pairs."""
    items = iter(batch)
    pairs = ((keys.encode(key), values.dump([value])) for key, value in zip(items, items, strict=True))
    return b"".join(_SIZES.pack(len(key), len(value)) + key + value for key, value in pairs)
