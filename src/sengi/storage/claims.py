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
    while True:
        path = os.path.join(parent, prefix + os.urandom(8).hex())
        try:
            os.mkdir(path, mode)
            with _lock(path, wait=True):
                if os.path.isdir(path):  # until it was locked, another job could take it for abandoned
                    yield path
                    return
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
def _lock(folder: str, wait: bool = False) -> Iterator[bool]:
    descriptor, locked = -1, False
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            locked = True
    try:
        yield locked
    finally:
        if descriptor >= 0:
            os.close(descriptor)
