"""Where pairs wait when their keys are too many for the processor's cache.

Each bucket is for a range of keys, and keeps its pairs in order. One at a time they fill a small table, so that
grouping and sorting stay in the cache.
"""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

from sengi import memory
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.shuffle.native.states import BUCKET_BITS, BUCKET_SIZE, STRETCH_HEADER, Bucketing
from sengi.shuffle.native.table import GROWTH_PER_BYTE

BUCKETS = 1 << BUCKET_BITS

_STRETCHES_PER_BUCKET = 24  # when memory is full. On average half of the last one is unused
_MOST_WASTE = 4  # bytes of stretches for each byte of pairs, beyond each bucket's last stretch
_MOST_SHARE = 8  # the keys are spread well while no bucket has more than this part of all pairs


class Bucket(NamedTuple):
    stretches: list[tuple[int, int]]
    """The address and size of each stretch of its pairs."""
    shared: int
    """Its keys all start with so many same bytes."""


class Buckets:
    def __init__(self, bounds: Sequence[bytes], budget: int) -> None:
        """`bounds` are the last keys of all buckets but the last. They only affect speed."""
        self._budget = budget
        self._deal = kernel("sengi.shuffle.native.kernels.bucketing:deal")
        prefix = _common_start(*bounds)
        self._prefix = bytearray(prefix + bytes(memory.PADDING))
        padded = [key[len(prefix) :][:8].ljust(8, b"\0") for key in bounds]
        self._shared = [0, *(_shared_size(prefix, *ends) for ends in pairwise(padded)), 0]
        words = list(map(int.from_bytes, padded))
        steps = (BUCKETS >> level for level in range(BUCKET_BITS))
        self._bounds = array("Q", [0, *(word for step in steps for word in words[step // 2 - 1 :: step])])
        self._buckets = array("q", bytes(BUCKET_SIZE * BUCKETS))
        self.state = state = Bucketing(absorb=self._deal.address, most_keys=budget, prefix_size=len(prefix))
        state.prefix, state.bounds, state.buckets = map(address_of, (self._prefix, self._bounds, self._buckets))
        state.stretch_size = max(1024, budget // (BUCKETS * _STRETCHES_PER_BUCKET))
        self._reserve(budget)

    @property
    def is_empty(self) -> bool:
        return self.state.top == self._start

    @property
    def is_even(self) -> bool:
        return self.state.largest * _MOST_SHARE <= self.state.top - self._start

    def has_room(self, size: int) -> bool:
        """Within the budget, which also covers the table that the largest bucket will need."""
        return size <= self._allowance()

    def absorb(self, address: int, size: int) -> None:
        """Take in staged pairs, which need room unless the buckets are empty."""
        if _MOST_WASTE * size > self._capacity:
            self._reserve(_MOST_WASTE * size)
        self.state.pairs, self.state.pairs_end = address, address + size
        self._deal(self.state)
        self.state.allowance = self._allowance()

    def contents(self) -> Iterator[Bucket]:
        """Those that are not empty, in order."""
        for shared, first in zip(self._shared, range(0, len(self._buckets), BUCKET_SIZE // 8), strict=True):
            stretches, (end, _, stretch) = [], self._buckets[first : first + 3]
            while stretch:
                stretches.append((stretch + STRETCH_HEADER, end - stretch - STRETCH_HEADER))
                header = _header_at(stretch)
                stretch, end = header[0], header[1]
            if stretches:
                yield Bucket(stretches[::-1], shared)

    def empty(self) -> None:
        state = self.state
        ctypes.memset(state.buckets, 0, BUCKET_SIZE * BUCKETS)
        state.top, state.largest, state.allowance = self._start, 0, 0

    def _allowance(self) -> int:
        used = self.state.top - self._start + GROWTH_PER_BYTE * self.state.largest
        return (self._budget - used) // (_MOST_WASTE + GROWTH_PER_BYTE)

    def _reserve(self, size: int) -> None:
        self._capacity = size
        self._memory = memory.allocate(size + 2 * BUCKETS * self.state.stretch_size)
        self._start = self.state.top = address_of(self._memory)


def _common_start(*keys: bytes) -> bytes:
    return commonprefix(keys) or b""  # noqa: RUF071


def _shared_size(prefix: bytes, low: bytes, high: bytes) -> int:
    """Zeros may be padding, and the highest word stands for every key beyond the prefix."""
    return 0 if high == b"\xff" * 8 else len(prefix + _common_start(low, high).rstrip(b"\0"))


_header_at = (ctypes.c_int64 * 2).from_address
