"""How many bytes of their input a process's tasks have read. Readers call in for each block, never for each record."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import monotonic
from typing import BinaryIO, TypeVar

T = TypeVar("T")

INTERVAL = 0.2  # seconds between reports


class _Meter:
    def __init__(self, report: Callable[[int], None]) -> None:
        self.finished = 0  # the bytes of the tasks before the current one
        self.size = 0
        self.read = 0
        self.file: tuple[BinaryIO, int] | None = None
        self._report = report
        self._due = monotonic() + INTERVAL

    def tick(self) -> None:
        if (now := monotonic()) >= self._due:
            self._due = now + INTERVAL
            if self.file:
                with suppress(OSError, ValueError):  # a pipe has no position, and the file may be closed by now
                    self.read = max(self.read, self.file[0].tell() - self.file[1])
            self._report(self.finished + min(self.read, self.size))


_current: ContextVar[_Meter | None] = ContextVar("meter", default=None)


def metered(call: Callable[[], T], report: Callable[[int], None]) -> T:
    """Run `call`, and now and then pass `report` the bytes that its tasks have read."""
    token = _current.set(_Meter(report))
    try:
        return call()
    finally:
        _current.reset(token)


@contextmanager
def task(size: int) -> Iterator[None]:
    """A task with `size` bytes to read runs inside this."""
    if meter := _current.get():
        meter.size, meter.read, meter.file = size, 0, None
    yield
    if meter:
        meter.finished, meter.size = meter.finished + size, 0
        meter.tick()


def follow(stream: BinaryIO, start: int) -> None:
    """Measure the task by how far `stream` stands beyond `start`, which holds for compressed files too."""
    if meter := _current.get():
        meter.file = stream, start


def advance(size: int = 0) -> None:
    """Note that a block was read: some of the stream that is followed, or else `size` bytes."""
    if meter := _current.get():
        meter.read += 0 if meter.file else size  # a combiner's reading is not the split's
        meter.tick()
