"""Boil an output down to a small value, equal to that of any output that agrees with it."""

import hashlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

Summary: TypeAlias = Callable[[list[Path]], object]


def output_files(output: Path) -> list[Path]:
    return sorted(output.glob("part-*")) if output.is_dir() else [output]


def chunks(files: list[Path]) -> Iterator[bytes]:
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                yield chunk


def lines(files: list[Path]) -> Iterator[bytes]:
    for path in files:
        with path.open("rb") as file:
            yield from file


def same_bytes(files: list[Path]) -> bytes:
    digest = hashlib.sha256()
    for chunk in chunks(files):
        digest.update(chunk)
    return digest.digest()


def same_lines(files: list[Path]) -> int:
    """For a filter, whose lines a parallel SQL engine may write in any order."""
    return sum(int.from_bytes(hashlib.sha256(line).digest()) for line in lines(files))


def close_floats(files: list[Path]) -> list[tuple[object, ...]]:
    """For a key followed by floats, which peers add up in other orders and print in other ways."""
    rows = (line.split(b"\t") for line in lines(files))
    return [(key, *map(Roughly, values)) for key, *values in rows]


class Roughly:
    def __init__(self, text: bytes) -> None:
        self.value = float(text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Roughly) and math.isclose(self.value, other.value, rel_tol=1e-9, abs_tol=1e-12)
