"""A running job's progress, as lines in the log or as a bar on the terminal."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TYPE_CHECKING

from sengi.console import has_terminal

if TYPE_CHECKING:
    from sengi.progress.bar import Bar

log = logging.getLogger("sengi.progress")

_SILENCE = 1.0  # seconds before anything is shown, and between lines


class _Watch:
    def __init__(self, reduces: bool) -> None:
        self._reduces = reduces
        self._due = monotonic() + _SILENCE
        self._line = ""
        self._bar: Bar | None = None

    def update(self, phase: str, done: int, total: int) -> None:
        if monotonic() < self._due or not log.isEnabledFor(logging.INFO):
            return
        percent = min(99, 100 * done // max(total, 1))  # sorting and writing go on after the last byte is read
        line = f"map {percent}% reduce 0%" if phase == "map" else f"map 100% reduce {percent}%"
        if not has_terminal():
            self._log(line)
            return
        if not self._bar:
            from sengi.progress.bar import Bar

            self._bar = Bar()
        self._bar.show(line, phase, done, total)

    def close(self, succeeded: bool) -> None:
        if self._bar:
            self._bar.close()
        if succeeded and not has_terminal():
            self._log(f"map 100% reduce {100 if self._reduces else 0}%")

    def _log(self, line: str) -> None:
        if line != self._line:
            self._line, self._due = line, monotonic() + _SILENCE
            log.info("%s", line)


_current: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(reduces: bool) -> Iterator[None]:
    """An engine runs inside this."""
    token = _current.set(watch := _Watch(reduces))
    succeeded = False
    try:
        yield
        succeeded = True
    finally:
        _current.reset(token)
        watch.close(succeeded)


def update(phase: str, done: int, total: int) -> None:
    """For engines, in the driver: the "map" or "reduce" tasks have read `done` of `total` bytes."""
    if watch := _current.get():
        watch.update(phase, done, total)
