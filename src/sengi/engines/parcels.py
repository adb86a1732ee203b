"""Map output on its way between machines. A parcel is some whole blocks of one partition in one run."""

from __future__ import annotations

import mmap
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sengi.shuffle.runs import Block, Partials, Run, Segment, scratch_errors


class Parcel(NamedTuple):
    partition: int
    origin: tuple[int, int]
    """The numbers of its bundle of map tasks, and of its run in that bundle."""
    blocks: Sequence[Block]
    """With their offsets in the run."""
    folded: Partials | None
    data: Any
    """The blocks' bytes, as any buffer."""


def cut(bundle: int, runs: Sequence[Run], size: int) -> Iterator[Parcel]:
    """Parcels of up to `size` bytes, or else of one block. Their data are views of the files, and outlive them."""
    for number, run in enumerate(runs):
        views = {path: _view(path) for path in {segment.path for segment in run.values()}}
        for partition, segment in run.items():
            for blocks in _stretches(segment.blocks, size):
                data = views[segment.path][blocks[0].offset : blocks[-1].offset + blocks[-1].stored_size]
                yield Parcel(partition, (bundle, number), blocks, segment.folded, data)


def land(parcels: Iterable[Parcel], scratch: str) -> dict[int, list[Segment]]:
    """Write parcels, which may come in any order, to one file. Gives each partition's segments in the input's order."""
    path = os.path.join(scratch, f"parcels-{os.urandom(8).hex()}")
    landed: defaultdict[tuple[int, tuple[int, int], Partials | None], list[tuple[int, Block]]] = defaultdict(list)
    with scratch_errors(scratch), open(path, "xb") as stream:
        for parcel in parcels:
            shift = stream.tell() - parcel.blocks[0].offset
            moved = [(block.offset, block._replace(offset=block.offset + shift)) for block in parcel.blocks]
            landed[parcel.partition, parcel.origin, parcel.folded] += moved
            stream.write(parcel.data)
    segments: defaultdict[int, list[Segment]] = defaultdict(list)
    for (partition, _, folded), blocks in sorted(landed.items()):
        segments[partition].append(Segment(path, [block for _, block in sorted(blocks)], folded))
    return segments


def _view(path: str) -> memoryview:
    with scratch_errors(os.path.dirname(path)), open(path, "rb") as stream:
        return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))


def _stretches(blocks: Sequence[Block], size: int) -> Iterator[list[Block]]:
    stretch: list[Block] = []
    for block in blocks:
        adjoins = stretch and stretch[-1].offset + stretch[-1].stored_size == block.offset
        if stretch and not (adjoins and block.offset + block.stored_size - stretch[0].offset <= size):
            yield stretch
            stretch = []
        stretch.append(block)
    if stretch:
        yield stretch
