"""Adding up the meters of calls that run on this machine."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import TypeVar

from sengi.progress import meter, watch

T = TypeVar("T")


class Phase:
    """The map or the reduce calls of a job. `sizes` are the bytes that each has to read."""

    def __init__(self, name: str, sizes: Sequence[int], scratch: str) -> None:
        self._name = name
        self._sizes = sizes
        self._paths = [os.path.join(scratch, f"{name}-{index}.read") for index in range(len(sizes))]
        self._due = monotonic() + meter.INTERVAL

    def call_here(self, index: int, call: Callable[[], T]) -> T:
        """Run a call in the driver, after those before it."""
        return meter.metered(call, lambda read: self._show(sum(self._sizes[:index]) + read))

    def for_worker(self, index: int, call: Callable[[], T]) -> Callable[[], T]:
        """The call, made to leave its readings in a file for `poll`."""
        return partial(meter.metered, call, partial(_write, self._paths[index]))

    def poll(self, finished: Container[int]) -> None:
        if (now := monotonic()) >= self._due:
            self._due = now + meter.INTERVAL
            self._show(sum(size if at in finished else _read(self._paths[at]) for at, size in enumerate(self._sizes)))

    def _show(self, done: int) -> None:
        watch.update(self._name, done, sum(self._sizes))


def _write(path: str, read: int) -> None:
    # Written in place, so the file is never empty again. No job should fail for the sake of its progress.
    with suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as stream:
        stream.write(read.to_bytes(8))


def _read(path: str) -> int:
    with suppress(OSError), open(path, "rb") as stream:
        return int.from_bytes(stream.read(8))
    return 0
