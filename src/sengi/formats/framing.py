"""Hadoop's framing of snappy and lz4.

A file is a run of blocks. A block is the length of its content, then as many chunks as it takes to reach that length,
each a length and compressed bytes. Lengths are four bytes, big-endian. There is no checksum and no end mark.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, BinaryIO

import cramjam

_BLOCK_SIZE = 1 << 17  # even when it will not compress, this fits the 256 KiB that Hadoop reads a chunk into
_MAX_CHUNK = 1 << 26


class _Framing(ABC):
    """Decodes one stream, or compresses one in the manner of `bz2.BZ2Compressor`."""

    other_framing: bytes
    """How a file starts that was framed by the algorithm's own tools."""
    best_ratio: int
    """No chunk grows by more than this, so a damaged length cannot claim much memory."""

    def __init__(self) -> None:
        self._is_empty = True

    @abstractmethod
    def pack(self, content: memoryview) -> Any: ...

    @abstractmethod
    def unpack(self, chunk: bytes, into: bytearray) -> int: ...

    def compress(self, data: Any) -> bytes:
        view, parts = memoryview(data), []
        for start in range(0, len(view), _BLOCK_SIZE):
            content = view[start : start + _BLOCK_SIZE]
            chunk = self.pack(content)
            parts += [len(content).to_bytes(4), len(chunk).to_bytes(4), chunk]
            self._is_empty = False
        return b"".join(parts)

    def flush(self) -> bytes:
        return bytes(4) if self._is_empty else b""  # Hadoop stops at an empty block, so it can only stand alone

    def decode(self, stream: BinaryIO) -> Iterator[bytes]:
        buffer = bytearray()
        head = stream.read(4)
        if head == self.other_framing:
            raise ValueError("it has the framing of the command-line tool, not Hadoop's; decompress it with that tool")
        while head:
            remaining = int.from_bytes(_whole(head, 4))
            while remaining:
                size = int.from_bytes(_whole(stream.read(4), 4))
                if size > _MAX_CHUNK:
                    raise ValueError(f"a chunk claims {size} bytes, and the limit is {_MAX_CHUNK}")
                chunk = _whole(stream.read(size), size)
                if len(buffer) < (room := min(remaining, size * self.best_ratio, _MAX_CHUNK)):
                    buffer = bytearray(room)
                try:
                    length = self.unpack(chunk, buffer)
                except cramjam.DecompressionError as error:
                    raise ValueError(error) from None
                if (remaining := remaining - length) < 0:
                    raise ValueError("a block is longer than it claims")
                yield bytes(memoryview(buffer)[:length])
            head = stream.read(4)


class Snappy(_Framing):
    other_framing = b"\xff\x06\x00\x00"
    best_ratio = 22

    def pack(self, content: memoryview) -> Any:
        return cramjam.snappy.compress_raw(content)

    def unpack(self, chunk: bytes, into: bytearray) -> int:
        return cramjam.snappy.decompress_raw_into(chunk, into)


class Lz4(_Framing):
    other_framing = b"\x04\x22\x4d\x18"
    best_ratio = 255

    def pack(self, content: memoryview) -> Any:
        return cramjam.lz4.compress_block(content, store_size=False)

    def unpack(self, chunk: bytes, into: bytearray) -> int:
        return cramjam.lz4.decompress_block_into(chunk, into, output_len=len(into))


def _whole(data: bytes, size: int) -> bytes:
    if len(data) < size:
        raise EOFError
    return data
