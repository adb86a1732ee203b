"""Temporary folders that do not outlive their owner for long, even one that was killed."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def claimed_folder(parent: str, prefix: str, mode: int) -> Iterator[str]:
    """A new folder in `parent`, removed on exit. Also removes those with this prefix whose owner has died.

    The owner holds a lock on its folder, which the system releases however the process ends.
    """
    _remove_abandoned(parent, prefix)
    # The folder takes its prefix only once it is locked, or another job could take it for abandoned.
    token = os.urandom(8).hex()
    unclaimed, path = os.path.join(parent, f".{token}"), os.path.join(parent, prefix + token)
    os.mkdir(unclaimed, mode)
    with _lock(unclaimed):
        os.rename(unclaimed, path)
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)
            _remove_abandoned(parent, prefix)  # a killed job's workers hold its lock for a moment longer


def _remove_abandoned(parent: str, prefix: str) -> None:
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith(prefix) and len(name) == len(prefix) + 16:
                with _lock(path := os.path.join(parent, name)) as locked:
                    if locked:
                        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def _lock(folder: str) -> Iterator[bool]:
    descriptor, locked = -1, False
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
    try:
        yield locked
    finally:
        if descriptor >= 0:
            os.close(descriptor)
