"""The `rawbytes` protocol: keys and values in turn, each behind its length as four big-endian bytes."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from sengi import properties
from sengi.errors import InputError
from sengi.formats import writables
from sengi.formats.base import OutputFormat, Pair

_LENGTH = struct.Struct(">i")
_TEXT = writables.text("surrogateescape")


class RawBytesOutput(OutputFormat):
    """Bytes go as they are. Anything else goes as Hadoop serialises it, and so do bytes that stand for text."""

    def __init__(self, bytes_are_text: bool) -> None:
        self._bytes_are_text = bytes_are_text

    def encode(self, key: Any, value: Any) -> bytes:
        return b"".join(_LENGTH.pack(len(data)) + data for data in (self._serialise(key), self._serialise(value)))

    def _serialise(self, item: Any) -> bytes:
        if isinstance(item, bytes) and not self._bytes_are_text:
            return item
        if writable := _TEXT if isinstance(item, bytes) else writables.for_value(item):
            return writable.encode(item)
        raise TypeError(f"rawbytes cannot carry a {type(item).__name__}; write bytes, text or a number")


def read_pairs(stream: BinaryIO, limit: int, source: str) -> Iterator[Pair]:
    def exactly(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise InputError(f"{source} ends in the middle of a rawbytes pair")
        return data

    def item(header: bytes) -> bytes:
        (size,) = _LENGTH.unpack(header + exactly(_LENGTH.size - len(header)))
        if not 0 <= size <= limit:
            raise InputError(
                f"{source} is not rawbytes: it gives a length of {size}. Write each key and value behind its length, "
                f"as four big-endian bytes; {properties.MAX_LINE_LENGTH} allows {limit} at most"
            )
        return exactly(size)

    while header := stream.read(_LENGTH.size):
        yield item(header), item(b"")
