"""The merge in native code. CPython reads the blocks."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from sengi import memory
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.shuffle.base import Merge, Workspace
from sengi.shuffle.interpreted import pieces_of
from sengi.shuffle.native.packing import Packer
from sengi.shuffle.native.states import CUT, EXHAUSTED, NODE_SIZE, STREAM_SIZE, TOO_LARGE, Merging
from sengi.shuffle.runs import BLOCK_SIZE, KeyRange, Segment, fragments
from sengi.shuffle.values import Piece


class NativeMerge(Merge):
    """After `fill`, the next fragments are at `output[: state.size]`."""

    def __init__(self, segments: Sequence[Segment], keys: KeyRange, workspace: Workspace, prefix: int = 0) -> None:
        """With a `prefix`, a group is the tuple keys that share so many first items."""
        super().__init__(segments, keys, workspace)
        count = len(self._segments)
        self.state = state = Merging(stream_count=count, low_size=len(keys.low), high_size=len(keys.high))
        self.is_cut = False
        """Whether the last group in the output has more values to come."""
        self._is_exhausted = not count
        self._merge = kernel("sengi.shuffle.native.kernels.merging:merge", prefix=prefix).bound(state)
        self._unread = [iter(segment.blocks) for segment in self._segments]
        sizes = (max(block.size for block in segment.blocks) + memory.PADDING for segment in self._segments)
        self._packer = Packer()
        self._starts = [0, *accumulate(sizes)]
        self._blocks = memory.allocate(self._starts[-1], sparse=self._starts[-1] > workspace.memory)
        self._words = array("q", bytes((STREAM_SIZE + NODE_SIZE) * count + 8))
        self._bounds = bytearray(keys.low + keys.high + bytes(memory.PADDING))
        state.streams = address_of(self._words)
        state.losers = state.streams + STREAM_SIZE * count
        state.low = address_of(self._bounds)
        state.high = state.low + state.low_size
        self._set_capacity(max(4 * BLOCK_SIZE, workspace.memory // 4))
        for stream in range(count):
            self._read_block(stream)

    def fill(self, enough: int = BLOCK_SIZE) -> bool:
        """Replace the output with whole groups, unless one does not fit. False at the end."""
        state = self.state
        state.groups -= self.is_cut
        state.size, state.enough, stop = 0, enough, EXHAUSTED
        while not self._is_exhausted:
            if (stop := self._merge()) >= 0:
                self._read_block(stop)
            elif stop == TOO_LARGE:
                self._set_capacity(state.needed)
            else:
                break
        self.is_cut, self._is_exhausted = stop == CUT, stop == EXHAUSTED
        return state.size > 0

    def blocks(self) -> Iterator[memoryview]:
        self.state.capacity = 2 * BLOCK_SIZE
        while self.fill():
            yield memoryview(self.output)[: self.state.size]

    def pieces(self) -> Iterator[Piece]:
        return pieces_of(chain.from_iterable(fragments(bytes(block)) for block in self.blocks()))

    def count_keys(self) -> int:
        for _ in self.blocks():
            pass
        return self.state.groups

    def _set_capacity(self, size: int) -> None:
        self.output = memory.allocate(size)
        self.state.output, self.state.capacity = address_of(self.output), size

    def _read_block(self, stream: int) -> None:
        if block := next(self._unread[stream], None):
            first, start = stream * STREAM_SIZE // 8, self._starts[stream]
            self._words[first] = address_of(self._blocks) + start
            if block.packed_size:
                self._segments[stream].read_into(block, self._packer.room(block.packed_size))
                self._packer.unpack(block.packed_size, self._words[first])
            else:
                self._segments[stream].read_into(block, memoryview(self._blocks)[start:])
            self._words[first + 1] = self._words[first] + block.size
