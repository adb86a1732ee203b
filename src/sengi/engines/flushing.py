"""Flushing a part to disk while it still grows. Otherwise the commit would wait for the disk's own cache."""

from __future__ import annotations

import errno
import os

from sengi.engines.processes import Fork, can_fork
from sengi.errors import SengiError

_SMALLEST = 1 << 25  # bytes


class Flusher:
    """One file at a time, in a child, since a thread would keep the driver from forking workers."""

    def __init__(self) -> None:
        self._child: Fork | None = None
        self._path = ""

    def nudge(self, path: str) -> None:
        """Start on a file, unless it is small or the last flush is still going."""
        if self._child:
            self._note(self._child.poll())
        if self._child or not can_fork() or not os.path.exists(path) or os.path.getsize(path) < _SMALLEST:
            return
        if not (pid := os.fork()):
            status = errno.EIO
            try:
                os.fsync(os.open(path, os.O_RDONLY))
                status = 0
            except OSError as error:
                status = error.errno or status
            finally:
                os._exit(status)
        self._child, self._path = Fork(pid), path

    def close(self) -> None:
        if self._child:
            self._note(self._child.wait())

    def _note(self, status: int | None) -> None:
        if status is not None:
            self._child = None
        if status and status > 0:  # the system reports a failed write only once, so the commit would not hear of it
            raise SengiError(f"cannot write {self._path}: {os.strerror(status)}")
