"""Everything that a task needs to know about its job."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, chdir, nullcontext
from typing import Any, NamedTuple

from sengi import storage
from sengi.compiler.folds import NO_FOLD, Fold
from sengi.configuration import Configuration
from sengi.formats.base import InputFormat, OutputFormat, Split
from sengi.shuffle.base import Partitioning
from sengi.shuffle.runs import KeyRange, Segment

StepLike = Any
"""A mapper or reducer as users give it: a class, an instance to copy for each task, or a plain function."""


class Source(NamedTuple):
    """How one of the job's inputs is read and mapped."""

    format: InputFormat
    mapper: StepLike


class Plan(NamedTuple):
    conf: Configuration
    sources: Sequence[Source]
    combiner: StepLike | None
    reducer: StepLike
    reducers: int
    partitioning: Partitioning
    group_by: Callable[[Any], Any] | None
    output_format: OutputFormat
    staging: str
    """The folder that tasks write their parts in."""
    memory: int
    """What one task may hold, in bytes."""
    shuffles_natively: bool
    compiles: bool
    """Whether to compile what can be compiled of the user's code. It implies the native shuffle."""
    compiles_all: bool
    """Whether to compile even where there is too little work to repay it."""
    fold: Fold = NO_FOLD
    """What map tasks may do to values for a reducer that only sums, counts or compares them."""
    folder: str = ""
    """The tasks' working folder, if the job has side files."""
    skip_limit: int = 0
    """How many bad records the job may skip."""

    def in_folder(self) -> AbstractContextManager[None]:
        """User code runs inside this."""
        storage.configure(self.conf)
        return chdir(self.folder) if self.folder else nullcontext()


class MapTask(NamedTuple):
    number: int
    source: int
    split: Split


class ReduceTask(NamedTuple):
    partition: int
    segments: Sequence[Segment]
    """In the order of the input."""
    keys: KeyRange = KeyRange()
    section: int = 0
    """Where several tasks share a partition, this one's place among them."""


def bundles(sizes: Sequence[int], count: int) -> list[range]:
    """Cut a sequence into at most `count` stretches of neighbours, of about equal total size."""
    total, seen = sum(sizes), 0
    starts: dict[int, int] = {}
    for index, size in enumerate(sizes):
        starts.setdefault((2 * seen + size) * count // (2 * total + 1), index)
        seen += size
    edges = [*starts.values(), len(sizes)]
    return [range(edges[at], edges[at + 1]) for at in range(len(starts))]
