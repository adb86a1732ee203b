"""The two halves of the shuffle. Each exists in CPython and in native code, over the same runs."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sengi.context import Write
from sengi.errors import FirstFault
from sengi.shuffle import values
from sengi.shuffle.runs import BLOCK_SIZE, KeyRange, Run, Segment, new_run
from sengi.shuffle.values import Piece

_BATCH_BYTES = 1 << 17
_PLAIN_KEYS = frozenset((str, int, bytes))


class Partitioning(NamedTuple):
    """Which reducer a key goes to: by `function` if there is one, else by `bounds` if there are any, else by hash."""

    partitions: int = 1
    function: Callable[[Any], int] | None = None
    bounds: Sequence[bytes] | None = None
    """The smallest encoded key of each partition after the first."""
    partitioner: Callable[[Any, int], int] | None = None
    group_by: Callable[[Any], Any] | None = None
    """With `partitioner`, the user's own function, if `function` only checks it or hashes what it gives."""


class Workspace(NamedTuple):
    """What one collector or merge may use."""

    scratch: str
    memory: int


class Collector(ABC):
    """Gathers a mapper's pairs by key, and spills them as a sorted run whenever its memory is full."""

    folding = False
    """Whether values are being folded into partial results, which stand in for the combiner too."""
    groups_by_task = 0
    """While folding, the sum over tasks of their distinct keys: what a combiner would have written."""

    def __init__(self, partitioning: Partitioning, workspace: Workspace, feeds_combiner: bool = False) -> None:
        self.records = 0
        self.feeds_combiner = feeds_combiner
        """Whether runs, unless folded, go to a combiner, which needs no partitions."""
        self._final_partitioning = partitioning
        self.workspace = workspace
        self._runs: list[Run] = []
        self._fault = FirstFault()
        self._batch: list[Any] = []  # key, value, key, value, ...
        self._batch_limit = 2
        self._before_hold = (0, 2)
        self.write = self._writer()

    def flush(self) -> None:
        """Take in the pairs that `write` has batched."""
        self._fault.check()
        if batch := self._batch:
            with self._fault:
                size = self._absorb(batch)
            self.records += len(batch) // 2
            # Batches start small, since their values may be huge.
            self._batch_limit = max(2, min(self._batch_limit * 4, len(batch) * _BATCH_BYTES // size))
            batch.clear()

    def hold(self) -> None:
        """Keep what `write` is given from now on in the batch, from which `release` can still drop it."""
        self._before_hold, self._batch_limit = (len(self._batch), self._batch_limit), sys.maxsize

    def release(self, keep: bool) -> None:
        size, self._batch_limit = self._before_hold
        if not keep:
            del self._batch[size:]
        elif len(self._batch) >= self._batch_limit:
            self.flush()

    def end_task(self) -> None:
        self.flush()

    def take_runs(self) -> list[Run]:
        """Everything written since the last call, as runs in the order of writing."""
        self.flush()
        self._spill()
        runs, self._runs = self._runs, []
        return runs

    @property
    def _partitioning(self) -> Partitioning:
        return Partitioning() if self.feeds_combiner and not self.folding else self._final_partitioning

    @abstractmethod
    def _absorb(self, batch: list[Any]) -> int:
        """Store canonical keys and captured values, and return their size in bytes."""

    @abstractmethod
    def _spill(self) -> object:
        """Turn what is stored, if anything, into a run."""

    def _writer(self) -> Write:
        batch, scalars, plain_keys = self._batch, values.SCALARS, _PLAIN_KEYS

        def write(key: Any, value: Any) -> None:
            kind = type(key)
            if kind is not str and kind is not int and not (kind is tuple and plain_keys.issuperset(map(type, key))):
                key, value = values.capture_pair(key, value)
            elif type(value) is not int and type(value) not in scalars:
                value = values.capture(value)
            batch.append(key)
            batch.append(value)
            if len(batch) >= self._batch_limit:
                self.flush()

        return write


class Merge(ABC):
    """The fragments of several segments in key order. Equal keys keep the order of their segments."""

    def __init__(self, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace) -> None:
        self._keys = keys
        self._workspace = workspace
        self._own_files: list[str] = []
        self._segments = [segment for segment in (segment.within(keys) for segment in segments) if segment.blocks]
        width = max(2, workspace.memory // (4 * BLOCK_SIZE))
        while len(self._segments) > width:
            wide = self._segments
            self._segments = [one for at in range(0, len(wide), width) for one in self._merged(wide[at : at + width])]

    @abstractmethod
    def blocks(self) -> Iterator[bytes | memoryview]:
        """The result as blocks, each valid until the next."""

    @abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """The result as Python objects."""

    def close(self) -> None:
        while self._own_files:
            os.remove(self._own_files.pop())

    def _merged(self, segments: Sequence[Segment]) -> list[Segment]:
        with new_run(self._workspace.scratch) as writer:
            for block in type(self)(segments, self._keys, self._workspace).blocks():
                writer.add(0, block)
        self._own_files += [segment.path for segment in writer.run.values()]
        return list(writer.run.values())
