"""The `rawbytes` protocol: keys and values in turn, each behind its length as four big-endian bytes."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from sengi import properties
from sengi.errors import InputError
from sengi.formats.base import OutputFormat, Pair

_LENGTH = struct.Struct(">i")


class RawBytesOutput(OutputFormat):
    """Bytes go as they are. Anything else goes as Hadoop serialises it, and so do bytes that stand for text."""

    def __init__(self, bytes_are_text: bool) -> None:
        self._bytes_are_text = bytes_are_text

    def encode(self, key: Any, value: Any) -> bytes:
        return b"".join(_LENGTH.pack(len(data)) + data for data in (self._serialise(key), self._serialise(value)))

    def _serialise(self, item: Any) -> bytes:
        if item is None:
            return b""
        if isinstance(item, bytes) and not self._bytes_are_text:
            return item
        if isinstance(item, bytes | str):
            text = item if isinstance(item, bytes) else item.encode("utf-8", "surrogateescape")
            return _size(len(text)) + text
        if isinstance(item, int | float):
            return struct.pack(">?" if isinstance(item, bool) else ">q" if isinstance(item, int) else ">d", item)
        raise TypeError(f"rawbytes cannot carry a {type(item).__name__}; write bytes, text or a number")


def _size(size: int) -> bytes:
    body = size.to_bytes((size.bit_length() + 7) // 8, "big")
    return bytes([size]) if size < 128 else bytes([144 - len(body)]) + body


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
