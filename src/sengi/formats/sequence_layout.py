"""The layout of a SequenceFile: a header, then records or compressed blocks, with sync marks among them.

Keys and values are bytes here. A sync mark is four bytes of 0xFF and the sixteen that end the header.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import BinaryIO, NamedTuple

from sengi.errors import InputError
from sengi.formats import codecs, writables
from sengi.formats.base import Split
from sengi.formats.codecs import Codec, DamagedData
from sengi.formats.containers import check_signature, damaged
from sengi.formats.signatures import SIGNATURES
from sengi.formats.writables import decode_vint, decode_vints, encode_vint, vint_size
from sengi.progress import meter

MAX_SIZE = "sengi.input.sequencefile.maxsize"

_SIGNATURE = SIGNATURES["sequencefile"]
_ESCAPE = b"\xff" * 4
_SYNC_SIZE = 16
_LENGTHS = struct.Struct(">ii")  # of a record, and of its key
_RECORD_BATCH = 100 << 10  # Hadoop's distances between sync marks
_BLOCK_BATCH = 1_000_000
_SEARCH_SIZE = 1 << 17


class Header(NamedTuple):
    key_class: str
    value_class: str
    codec: Codec | None
    in_blocks: bool


class Reader:
    """Reads one split. No length in the file is trusted beyond the split's end, or beyond `max_size`."""

    def __init__(self, stream: BinaryIO, split: Split, max_size: int) -> None:
        check_signature(stream, split.path, "sequencefile", _SIGNATURE)
        self._stream = stream
        self._split = split
        self._max_size = max_size
        self._end = split.file_size
        self.position = 0
        """Where the record or block that was read last starts."""
        try:
            self.header = self._read_header()
            self._mark = _ESCAPE + self._take(_SYNC_SIZE)
        except ValueError as error:
            raise damaged(0, error) from None
        self._body = stream.tell()

    def records(self) -> Iterator[tuple[bytes, bytes]]:
        """The records from the split's first sync mark to the next split's. Raises `ValueError` at damage."""
        first, last = self._split.start, self._split.end
        start = self._next_mark(first, last) if first else self._body
        if first and start >= last:
            return iter(())
        self._end = self._next_mark(last, last + self._max_size)  # a later mark stops the reading when it is met
        self._stream.seek(start)
        return self._blocks() if self.header.in_blocks else self._records()

    def _read_header(self) -> Header:
        key_class, value_class = self._take_name(), self._take_name()
        compressed, in_blocks = self._take(2)
        codec = None
        if compressed and not (codec := codecs.codec_named(name := self._take_name())):
            known = ", ".join(codec.java_class for codec in codecs.CODECS if codec.java_class)
            raise InputError(f"{self._split.path} is compressed with {name!r}; write it again with one of {known}")
        for _ in range(2 * int.from_bytes(self._take(4))):  # metadata
            self._take(self._take_vint())
        return Header(key_class, value_class, codec, bool(in_blocks))

    def _next_mark(self, position: int, horizon: int) -> int:
        """The file's end if there is none up to about `horizon`, so that a file with none is not read many times."""
        position = max(position, self._body)
        while position < min(horizon, self._split.file_size):
            self._stream.seek(position)
            if (found := self._stream.read(_SEARCH_SIZE + len(self._mark)).find(self._mark)) >= 0:
                return position + found
            position += _SEARCH_SIZE
        return self._split.file_size

    def _records(self) -> Iterator[tuple[bytes, bytes]]:
        read, unpack, codec = self._stream.read, _LENGTHS.unpack, self.header.codec
        position, end, max_size = self._stream.tell(), self._end, self._max_size
        while position < end:
            self.position = position
            length, key_length = unpack(head := read(8))
            if length == -1:
                self._check_mark(head)
                if position >= self._split.end:
                    return
                position += len(self._mark)
                continue
            position += 8 + length
            if not 0 <= key_length <= length or position > end:
                raise ValueError("a record's length does not fit")
            if length > max_size:
                raise self._too_large()
            key, value = read(key_length), read(length - key_length)
            yield key, self._decompress(value) if codec else value

    def _blocks(self) -> Iterator[tuple[bytes, bytes]]:
        while (position := self._stream.tell()) < self._end:
            self.position = position
            self._check_mark(b"")
            if position >= self._split.end:
                return
            count = self._take_vint()
            yield from zip(self._take_items(count), self._take_items(count), strict=True)

    def _take_items(self, count: int) -> Iterator[bytes]:
        """A block's keys or its values: a buffer of lengths, then one of the items."""
        lengths = decode_vints(self._decompress(self._take(self._take_vint())))
        data = self._decompress(self._take(self._take_vint()))
        if len(lengths) != count or sum(lengths) != len(data) or min(lengths, default=0) < 0:
            raise ValueError("a block's lengths do not match its data")
        return (data[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))

    def _decompress(self, data: bytes) -> bytes:
        try:
            data = self.header.codec.decompress(data, self._max_size) if self.header.codec else data
        except DamagedData:
            raise ValueError("its compressed data cannot be read") from None
        if len(data) > self._max_size:
            raise self._too_large()
        return data

    def _check_mark(self, start: bytes) -> None:
        meter.advance()
        if start + self._take(len(self._mark) - len(start)) != self._mark:
            raise ValueError("a sync mark is wrong")

    def _take(self, size: int) -> bytes:
        if not 0 <= size <= self._end - self._stream.tell():
            raise ValueError("a length does not fit")
        if size > max(self._max_size, _SEARCH_SIZE):
            raise self._too_large()
        return self._stream.read(size)

    def _take_vint(self) -> int:
        first = self._take(1)
        return decode_vint(first + self._take(vint_size(int.from_bytes(first)) - 1))

    def _take_name(self) -> str:
        return self._take(self._take_vint()).decode()

    def _too_large(self) -> InputError:
        return InputError(
            f"{self._split.path}, byte {self.position}: a record or block holds over {self._max_size} bytes; "
            f"raise {MAX_SIZE}"
        )


class Writer:
    """Writes records in batches, each after a sync mark. Call `flush` at the end."""

    def __init__(self, stream: BinaryIO, header: Header) -> None:
        self._stream = stream
        self._header = header
        self._mark = b""
        self._keys: list[bytes] = []
        self._values: list[bytes] = []
        self._batch_size = self._room = _BLOCK_BATCH if header.in_blocks else _RECORD_BATCH

    def append(self, key: bytes, value: bytes) -> None:
        self._keys.append(key)
        self._values.append(value)
        self._room -= 8 + len(key) + len(value)
        if self._room <= 0:
            self.flush()

    def flush(self) -> None:
        batch = self._block() if self._header.in_blocks else self._records()
        needs_mark = self._header.in_blocks or bool(self._mark)
        if not self._mark:
            self._write_header(batch)
        if self._keys:
            self._stream.write(self._mark if needs_mark else b"")
            self._stream.write(batch)
        self._keys, self._values, self._room = [], [], self._batch_size

    def _write_header(self, first_batch: bytes) -> None:
        from hashlib import blake2b

        # Random bytes would make each run's output differ. Fixed ones would recur if one file were stored in another.
        sync = blake2b(first_batch, digest_size=_SYNC_SIZE).digest()
        self._mark = _ESCAPE + sync
        key_class, value_class, codec, in_blocks = self._header
        text = writables.text("strict").encode
        self._stream.write(_SIGNATURE + text(key_class) + text(value_class) + bytes([bool(codec), in_blocks]))
        if codec:
            self._stream.write(text(codecs.JAVA_PACKAGE + codec.java_class))
        self._stream.write(bytes(4) + sync)  # no metadata

    def _records(self) -> bytes:
        pack, codec = _LENGTHS.pack, self._header.codec
        records = zip(self._keys, map(codec.compress, self._values) if codec else self._values, strict=True)
        return b"".join([pack(len(key) + len(value), len(key)) + key + value for key, value in records])

    def _block(self) -> bytes:
        assert self._header.codec
        parts = [encode_vint(len(self._keys))]
        for items in (self._keys, self._values):
            for buffer in (b"".join(map(encode_vint, map(len, items))), b"".join(items)):
                compressed = self._header.codec.compress(buffer)
                parts += [encode_vint(len(compressed)), compressed]
        return b"".join(parts)
