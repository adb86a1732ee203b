"""Write one input: python -m benchmarks.data.write KIND BYTES PATH."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.data import prose, records
from benchmarks.data.columns import Blocks, Random
from benchmarks.data.log import log

SEED = 2004
BOOKS = 50
ONE_LINE_FILES = 5000

english = partial(prose.prose, prose.ENGLISH)

SINGLE_FILES: dict[str, Callable[[Random], Blocks]] = {
    "prose": english,
    "accented": partial(prose.prose, prose.ACCENTED),
    "cyrillic": partial(prose.prose, prose.CYRILLIC),
    "chinese": partial(prose.prose, prose.CHINESE),
    "log": log,
    "lines": records.lines,
    "temperatures": records.temperatures,
    "sales": records.sales,
    "edges": records.edges,
    "weather": records.weather,
    "events": records.events,
    "orders": records.orders,
}


def write_file(path: Path, blocks: Blocks, size: int) -> None:
    """Write as many whole lines as fit in `size` bytes."""
    with path.open("wb") as file:
        for block in blocks:
            room = size - file.tell()
            if len(block) >= room:
                file.write(block[: block.rfind(b"\n", 0, room) + 1])
                break
            file.write(block)
        # Otherwise the kernel would write this out during the first measurement.
        file.flush()
        os.fsync(file.fileno())


def write(kind: str, size: int, path: Path) -> None:
    random = np.random.default_rng(SEED)
    match kind:
        case "books":
            path.mkdir()
            blocks = english(random)
            for number in range(BOOKS):
                write_file(path / f"book-{number:02}.txt", blocks, size // BOOKS)
        case "one-line-files":
            path.mkdir()
            for number, line in enumerate(next(english(random)).splitlines(keepends=True)[:ONE_LINE_FILES]):
                (path / f"line-{number:04}.txt").write_bytes(line)
        case "ratings":
            path.with_name("titles.tsv").write_bytes(records.titles(random))
            write_file(path, records.ratings(random), size)
        case _:
            write_file(path, SINGLE_FILES[kind](random), size)


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
