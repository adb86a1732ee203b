"""Build text a column at a time, which is fast enough to draw every line afresh."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Random: TypeAlias = np.random.Generator
Integers: TypeAlias = npt.NDArray[np.integer[Any]]
Column: TypeAlias = pa.StringArray
Blocks: TypeAlias = Iterator[bytes]  # endless; each block is whole lines

ROWS = 100_000  # in a block


class Weighted:
    """Draws indexes in proportion to their weights, by one table look-up each."""

    def __init__(self, weights: npt.ArrayLike, resolution: int = 10_000) -> None:
        shares = np.asarray(weights, dtype=float)
        slots = np.maximum(1, np.rint(shares / shares.sum() * resolution)).astype(int)
        self._table = np.repeat(np.arange(len(slots), dtype=np.int32), slots)

    def draw(self, random: Random, count: int = ROWS) -> Integers:
        return self._table.take(random.integers(len(self._table), size=count))


def zipf(count: int) -> Weighted:
    return Weighted(1 / np.arange(1, count + 1), resolution=30 * count)


def strings(values: Iterable[str]) -> Column:
    return pa.array(list(values), pa.string())


def digits(numbers: Integers) -> Column:
    return pa.array(numbers).cast(pa.string())


def uniform(random: Random, values: Column) -> Column:
    return values.take(random.integers(len(values), size=ROWS))


def mixed(random: Random, weights: dict[str, float]) -> Column:
    return strings(weights).take(Weighted(list(weights.values())).draw(random))


def sometimes(random: Random, share: float, rare: Column | str, usual: Column | str) -> Column:
    return pc.if_else(random.random(ROWS) < share, rare, usual)


def join(*parts: Column | str, separator: str = "") -> Column:
    return pc.binary_join_element_wise(*parts, separator)


def concatenate(column: Column) -> bytes:
    """The values end to end, which is how Arrow already holds them."""
    _, offsets, text = column.buffers()
    bounds = np.frombuffer(offsets, np.int32)[column.offset :]
    return bytes(memoryview(text)[bounds[0] : bounds[len(column)]])


def clock() -> Column:
    """Every second of a day, in order."""
    return strings(f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}" for second in range(86_400))
