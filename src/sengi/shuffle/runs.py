"""Runs: the sorted files in which map output waits for the reducers.

A run is a sequence of blocks in order of partition and key, and a block is a sequence of fragments:

    key size, values size, value count (32 bits each, little-endian), the encoded key, the values

A key with many values has several fragments in a row, so that neither a fragment nor a block grows without bound.
"""

from __future__ import annotations

import io
import os
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from mmap import mmap
from typing import Any, BinaryIO, NamedTuple

from sengi import properties
from sengi.errors import NotFoldable, SengiError
from sengi.progress import meter

FRAGMENT = struct.Struct("<III")
BLOCK_SIZE = 1 << 17
INDEX_KEY_SIZE = 64
FLOAT_STEPS, EXACT_MAGNITUDE = 16, 1 << 52
"""Floats that are whole sixteenths, such as ratings, have the same sum in any order while they total less than this."""


class Block(NamedTuple):
    offset: int
    size: int
    first_key: bytes
    """No more than `INDEX_KEY_SIZE` bytes of it."""
    packed_size: int = 0
    """Set if native code has packed it."""

    @property
    def stored_size(self) -> int:
        return self.packed_size or self.size


class KeyRange(NamedTuple):
    """Encoded keys from `low` up to but not including `high`. An empty `high` sets no limit."""

    low: bytes = b""
    high: bytes = b""


class Partials(NamedTuple):
    """What is known of a run's partial results."""

    floats: tuple[int, ...]
    """The fields that are floats."""
    magnitude: int
    """The total, without signs, of the floats that were added up, in units of `1 / FLOAT_STEPS`."""


class Segment(NamedTuple):
    """Blocks of one partition in one run."""

    path: str
    blocks: Sequence[Block]
    folded: Partials | None = None
    """Set if the values are partial results of the job's fold, and not what the mapper wrote."""

    def within(self, keys: KeyRange) -> Segment:
        """The blocks that may hold keys in the range."""
        starts = [block.first_key for block in self.blocks]
        last = bisect_left(starts, keys.high) if keys.high else len(starts)
        return self._replace(blocks=self.blocks[max(0, bisect_left(starts, keys.low) - 1) : last])

    def read_into(self, block: Block, buffer: Any) -> None:
        """As it is stored. The file is opened for each block, so that a merge of any width holds no descriptors."""
        try:
            with io.FileIO(self.path) as stream:
                stream.seek(block.offset)
                if stream.readinto(memoryview(buffer)[: block.stored_size]) != block.stored_size:
                    raise OSError(f"{self.path} is cut short")
        except OSError:
            with scratch_errors(os.path.dirname(self.path)):
                raise
        meter.advance(block.size)


Run = dict[int, Segment]
"""By partition; an empty partition is left out."""


class RunWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self.run: Run = {}
        self._stream = stream
        self._blocks: dict[int, list[Block]] = {}

    def add(self, partition: int, block: bytes | memoryview, packed: bytes | memoryview = b"") -> None:
        if partition not in self.run:
            self.run[partition] = Segment(self._stream.name, self._blocks.setdefault(partition, []))
        key_size = min(FRAGMENT.unpack_from(block)[0], INDEX_KEY_SIZE)
        first_key = bytes(block[FRAGMENT.size : FRAGMENT.size + key_size])
        self._blocks[partition].append(Block(self._stream.tell(), len(block), first_key, len(packed)))
        self._stream.write(packed or block)


@contextmanager
def new_run(scratch: str) -> Iterator[RunWriter]:
    with scratch_errors(scratch), open(os.path.join(scratch, f"run-{os.urandom(8).hex()}"), "xb") as stream:
        yield RunWriter(stream)


@contextmanager
def scratch_errors(folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SengiError(
            f"cannot use the spill folder {folder}: {error.strerror or error}; "
            f"make room there, or name another with -D {properties.SCRATCH}=FOLDER"
        ) from error


def fragments(block: bytes | mmap, at: int = 0, end: int | None = None) -> Iterator[tuple[bytes, int, bytes]]:
    """The encoded key, value count and values of each fragment."""
    end = len(block) if end is None else end
    while at < end:
        key_size, values_size, count = FRAGMENT.unpack_from(block, at)
        values_at = at + FRAGMENT.size + key_size
        at = values_at + values_size
        yield block[values_at - key_size : values_at], count, block[values_at:at]


def size_of(segments: Sequence[Segment]) -> int:
    return sum(block.size for segment in segments for block in segment.blocks)


def are_folded(segments: Sequence[Segment]) -> bool:
    """A reducer can take plain values or partial results, but all of one kind, and none that would be rounded."""
    runs = [segment.folded for segment in segments]
    if len({run and run.floats for run in runs}) > 1 or sum(run.magnitude for run in runs if run) >= EXACT_MAGNITUDE:
        raise NotFoldable
    return any(runs)


def key_ranges(segments: Sequence[Segment], shares: Sequence[int]) -> list[KeyRange]:
    """Ranges that cover every key, and hold about these shares of the blocks. There may be fewer."""
    starts = sorted(block.first_key for segment in segments for block in segment.blocks)
    places = [len(starts) * part // sum(shares) for part in accumulate(shares[:-1])]
    cuts = sorted({starts[place] for place in places} - {starts[0]}) if starts else []
    return [KeyRange(low, high) for low, high in zip([b"", *cuts], [*cuts, b""], strict=True)]


@contextmanager
def removed_after(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """For runs of one partition that are read only once."""
    yield (listed := list(segments))
    for segment in listed:
        os.remove(segment.path)
