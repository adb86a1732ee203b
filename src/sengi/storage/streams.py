"""Plumbing for byte streams."""

from __future__ import annotations

import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, BinaryIO

_KERNEL_STEP = 64 << 20  # small enough that Ctrl-C is heard
_BUFFER_SIZE = 256 << 10


def transfer(source: BinaryIO, sink: BinaryIO) -> None:
    """Write the rest of `source` to `sink`, inside the kernel where both are local."""
    if _is_descriptor(source) and _is_descriptor(sink) and stat.S_ISREG((found := os.fstat(source.fileno())).st_mode):
        if os.path.samestat(found, os.fstat(sink.fileno())):
            raise OSError("Input file is output file")  # appending a file to itself would fill the disk
        sink.flush()
        source.seek(_copy_in_kernel(source.fileno(), sink.fileno(), source.tell()))
    shutil.copyfileobj(source, sink, _BUFFER_SIZE)


def _is_descriptor(stream: BinaryIO) -> bool:
    """Having a `fileno` is not enough: a decompressor may give that of the file beneath it."""
    return isinstance(getattr(stream, "raw", stream), io.FileIO)


def _copy_in_kernel(source: int, sink: int, offset: int) -> int:
    """Copy as far as the kernel will, and return the offset reached.

    Each call refuses some pairs of files. A real fault, such as a full disk, comes up again in the plain copy.
    """
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):  # Python built on an old C library lacks the call
            while count := os.copy_file_range(source, sink, _KERNEL_STEP, offset):
                offset += count
        with suppress(OSError):
            while count := os.sendfile(sink, source, offset, _KERNEL_STEP):
                offset += count
    return offset


def start_flush(stream: BinaryIO, start: int) -> None:
    """Have the system begin to write a local file from `start` on to disk, so that a later flush is quick."""
    stream.flush()
    if sys.platform == "linux":
        with suppress(OSError):  # this advice drops only pages that are on disk already
            os.posix_fadvise(stream.fileno(), start, 0, os.POSIX_FADV_DONTNEED)


class PieceReader(io.RawIOBase):
    """A stream of the bytes that an iterator gives."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._ready.readinto(buffer):
            return size
        self._ready = io.BytesIO(next(self._pieces, b""))
        return self._ready.readinto(buffer)
