"""The collector in native code, for mappers of either kind."""

from __future__ import annotations

import ctypes
import marshal
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from sengi import memory
from sengi.compiler.folds import Fold
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.errors import NotFoldable
from sengi.shuffle import keys, values
from sengi.shuffle.base import Collector, Partitioning, Workspace
from sengi.shuffle.native.buckets import BUCKETS, Buckets
from sengi.shuffle.native.merge import NativeMerge
from sengi.shuffle.native.spill import Assign, Spiller, bytes_to_spill
from sengi.shuffle.native.states import (
    EVERY_KEY,
    MOST_FLOAT_STEPS,
    OF_EARLIER_TASKS,
    OF_THIS_TASK,
    PAIR_HEADER,
    Staging,
    Writing,
)
from sengi.shuffle.native.table import Filing, Table
from sengi.shuffle.runs import KeyRange, Run

_SIZES = struct.Struct("<II")
_STAGING_SIZE = 1 << 18
_STAGING = "sengi.shuffle.native.kernels.staging"
_WRITTEN_TYPES = (None, str, int, float)  # in the order of `Writing`
_STAGED_TYPES = (None, str, bytes, int, float, tuple)  # in the order of `Staging`
_SMALLEST_PAIR = PAIR_HEADER
_MANY_KEYS = 200_000  # from here on a table is slower than buckets, unless it folds most pairs away
_MOST_REPEATS = 3
_CACHED_LOG, _AMPLE_PER_KEY = 1 << 24, 1 << 14  # bytes. With so much for each key, a longer run would save nothing
_MOST_PARTITIONS = 16  # with more, each bucket would make many small blocks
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
        self._buckets: Buckets | None = None
        self._may_use_buckets = not (fold.drops_repeats or partitioning.function or partitioning[0] > _MOST_PARTITIONS)
        self._records_spilled = 0
        self._reserve(_STAGING_SIZE)
        self._task_runs: list[Run] = []  # while folding for a combiner: the keys of this task that have been spilled
        self._keys_before_task = self._stored_before_task = 0

    @property
    def intake_address(self) -> int:
        """For native code that offers its pairs itself. It adds those that are taken to `records`."""
        return ctypes.addressof((self._buckets or self._table).state)

    @property
    def wants_small_pairs(self) -> bool:
        return self._table.wants_small_pairs

    def flush(self) -> None:
        super().flush()
        self._writing.batch_limit = self._batch_limit

    def take_staged(self, address: int, size: int, pairs: int) -> None:
        """Take in what native code wrote. Whatever `write` was given before that must have been flushed."""
        with self._fault:
            self._store(address, size, pairs)
            self.records += pairs

    def can_merge(self, tally: Tally, runs: Sequence[Run]) -> bool:
        """Whether partial results from the tally's runs can be taken in any order, and any number of times."""
        floats, magnitude = tally._table.filing.floats, sum(run[0].folded.magnitude for run in runs if run[0].folded)
        self.flush()
        if self.folding and not self.records and floats != self._table.filing.floats:
            self._use(Filing(*self._fold[:3], floats))
        is_alike = self.folding and not self._buckets and floats == self._table.filing.floats
        return is_alike and tally._table.state.signs >= 0 and magnitude < MOST_FLOAT_STEPS

    @contextmanager
    def merging(self, terms: int) -> Iterator[None]:
        """Meanwhile the values are partial results for so many terms, which start with those of the job's fold."""
        table, self._may_use_buckets = self._table, False
        table.take_values_as(table.filing.of_partials(terms))
        try:
            yield
        finally:
            self._batch.clear()
            table.take_values_as(table.filing)

    def end_task(self) -> None:
        super().end_task()
        if not (self.folding and self.feeds_combiner):
            return
        if self._task_runs:
            self._spill_in_task()
            self.groups_by_task += self._count_keys(self._task_runs)
            self._task_runs = []
        elif self._buckets:  # they do not tell tasks apart
            self.groups_by_task += self._spill()
        self.groups_by_task += self._table.state.task_keys
        # A spill in mid-task costs a merge to count the keys, so make room for a task like the last.
        keys, stored = self._table.state.count - self._keys_before_task, self._table.stored - self._stored_before_task
        if not self._table.has_room(keys, max(0, stored)):
            self._spill()
        state = self._table.state
        self._keys_before_task, self._stored_before_task = state.count, self._table.stored
        state.task, state.task_keys = state.task + 1, 0

    def _use(self, filing: Filing) -> None:
        self.folding = bool(filing.terms)
        is_combiner = self.folding and self.feeds_combiner
        budget = self.workspace.memory * (2 if is_combiner else 1)  # with none to run, the half kept for it is free
        self._table = Table(filing._replace(by_task=is_combiner), budget, bytes_to_spill(self._partitioning))
        self._spiller = Spiller(self._table, self.workspace.scratch, self._assign)

    def _absorb(self, batch: list[Any]) -> int:
        start, room = address_of(self._staging), len(self._staging) - memory.PADDING
        state = Staging(id(batch), len(batch), start, start + room, address_of(self._spare), *map(id, _STAGED_TYPES))
        if (size := kernel(f"{_STAGING}:stage")(state) - start) < 0:
            data = staged(batch)
            if (size := len(data)) > room:
                self._reserve(size + size // 2)
            self._staging[:size] = data
        self._store(address_of(self._staging), size, len(batch) // 2)
        return size

    def _reserve(self, size: int) -> None:
        self._staging, self._spare = memory.allocate(size), memory.allocate(size)

    def _store(self, address: int, size: int, pairs: int) -> None:
        if not self._has_room(pairs, size):
            self._spill_in_task() if self.folding and self.feeds_combiner else self._spill()
        if self._buckets:
            self._buckets.absorb(address, size)
            return
        if self._table.absorb(address, size, pairs):
            self._table.renew_allowance()
            return
        if self.records or self._table.intake is not self._table.filing:
            raise NotFoldable
        if self._fold.takes_floats and (floats := _float_fields(address)):
            self._use(Filing(*self._fold[:3], floats))
            if self._table.absorb(address, size, pairs) and self._table.state.magnitude < pairs * _USUAL_MAGNITUDE:
                return
        self._use(Filing())
        self._table.absorb(address, size, pairs)

    def _has_room(self, pairs: int, size: int) -> bool:
        if self._buckets:
            return self._buckets.has_room(size)
        keys = self._table.state.count
        is_crowded = self._may_use_buckets and keys >= _MANY_KEYS
        is_ripe = self._table.stored >= max(_CACHED_LOG, keys * _AMPLE_PER_KEY)
        return (self.folding or not (is_crowded or is_ripe)) and self._table.has_room(pairs, size)

    @property
    def _is_empty(self) -> bool:
        return self._buckets.is_empty if self._buckets else not self._table.state.count

    def _spill(self) -> int:
        """Returns how many keys there were."""
        if self._is_empty:
            return 0
        self._write(EVERY_KEY)
        return self._empty()

    def _spill_in_task(self) -> None:
        if not self._is_empty:
            if not self._task_runs and self._table.state.count > self._table.state.task_keys:
                self._write(OF_EARLIER_TASKS)
            self._task_runs.append(self._write(OF_THIS_TASK))
            self._empty()

    def _write(self, wanted: int) -> Run:
        fillings = self._fill_from(self._buckets) if self._buckets else (0,)
        self._runs.append(run := self._spiller.write(self._partitioning, wanted, fillings))
        return run

    def _fill_from(self, buckets: Buckets) -> Iterator[int]:
        table, keys_per_byte = self._table, 0.0
        for stretches, shared in buckets.contents():
            total = sum(size for _, size in stretches)
            table.expect(int(total * keys_per_byte), stretches[0][1] // _SMALLEST_PAIR)
            if not all(table.absorb(address, size, size // _SMALLEST_PAIR) for address, size in stretches):
                raise NotFoldable
            keys_per_byte = table.state.count / total
            yield shared
            table.empty()

    def _empty(self) -> int:
        """Take up buckets or give them up, going by the keys that were just written. Returns how many those were."""
        keys, pairs = self._spiller.keys_written, self.records - self._records_spilled
        self._records_spilled = self.records
        is_spread = keys >= _MANY_KEYS and (not self.folding or pairs < _MOST_REPEATS * keys)
        if self._buckets:
            self._may_use_buckets = self._buckets.is_even
            self._buckets.empty()
            self._buckets = self._buckets if is_spread and self._may_use_buckets else None
        elif is_spread and self._may_use_buckets:
            self._buckets = Buckets(self._spiller.bounds(BUCKETS), self._table.budget)
            self._use(self._table.filing)  # a small one
        else:
            self._table.empty()
        return keys

    def _count_keys(self, runs: list[Run]) -> int:
        total = 0
        for partition in set().union(*runs):
            segments = [run[partition] for run in runs if partition in run]
            with closing(NativeMerge(segments, KeyRange(), self.workspace)) as merge:
                total += merge.count_keys()
        return total


class Tally(NativeCollector):
    """Folds the values of each key, and takes none that it cannot. Its runs have the keys in their first order."""

    def __init__(self, workspace: Workspace, fold: Fold) -> None:
        super().__init__(Partitioning(), workspace, fold, False, lambda state, _: state.item_count)
        self._may_use_buckets = False
        write = self.write

        def write_or_give_up(key: Any, value: Any) -> None:
            try:
                write(key, value)
            except Exception:
                with self._fault:  # the mapper as it was written might not have raised, so it must not hide this
                    raise NotFoldable from None

        self.write = write_or_give_up

    def _use(self, filing: Filing) -> None:
        if not filing.terms:
            raise NotFoldable
        super()._use(filing)

    def _write(self, wanted: int) -> Run:
        self._runs.append(run := self._spiller.write_unsorted())
        return run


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
