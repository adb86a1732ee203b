"""Sengi's own format, which hands keys and values to the next job as they were written.

A file is a header, blocks and an empty block. Items are stored as they are in the shuffle, so some are pickled.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any, BinaryIO

from sengi.configuration import Configuration
from sengi.context import Write
from sengi.errors import InputError
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split
from sengi.formats.codecs import Codec, codec_named, output_codec
from sengi.formats.containers import ContainerInput, check_signature, damaged
from sengi.formats.signatures import SIGNATURES
from sengi.progress import meter
from sengi.shuffle import values
from sengi.storage import FileStatus

_SIGNATURE = SIGNATURES["pairs"]
_VERSION = 1
_HEADER = struct.Struct("<B8s")  # after the signature: the version and the codec's name
_BLOCK = struct.Struct("<IQI")  # the number of pairs, the stored size and the checksum
_BLOCK_SIZE = 1 << 18


class PairsInput(ContainerInput):
    """Reading may unpickle, and so run code from the file. Nothing picks this format unless the job names it."""

    def splits(self, file: FileStatus, size: int) -> list[Split]:
        """The usual splits, each moved forward to the start of a block."""
        whole, *others = usual = super().splits(file, size)
        if not others:
            return usual
        starts = [0]
        with whole.open(decompress=False) as stream:
            _read_header(stream, file.path)
            for position, *_ in _blocks(stream, file.size):
                if starts[-1] // size < position // size < len(usual):
                    starts.append(position)
        return [Split(file.path, start, end - start, file.size) for start, end in pairwise([*starts, file.size])]

    def read(self, stream: BinaryIO, split: Split) -> Iterator[Pair]:
        return chain.from_iterable(self._batches(stream, split))

    def _batches(self, stream: BinaryIO, split: Split) -> Iterator[Iterator[Pair]]:
        codec = _read_header(stream, split.path)
        if split.start:
            stream.seek(split.start)
        for position, count, size, checksum in _blocks(stream, split.file_size):
            if position >= split.end:
                return
            data = stream.read(size)
            if _checksum(count, data) != checksum:
                raise damaged(position, "the block's checksum is wrong")
            data = codec.decompress(data) if codec else data
            try:
                items = iter(_load(data, 2 * count))
            except Exception as error:  # unpickling runs the classes' own code
                raise InputError(
                    f"{split.path}, block at byte {position}: cannot rebuild a value ({error!r}). "
                    "The job must be able to import the classes that were written"
                ) from error
            yield zip(items, items, strict=True)
            meter.advance()


class PairsOutput(OutputFormat):
    extension = ".pairs"

    def configure(self, conf: Configuration) -> None:
        self._block_codec = output_codec(conf)

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Write]:
        codec, block, count = self._block_codec, bytearray(), 0
        scalars, capture, dump = values.SCALARS, values.capture, values.dump

        def write(key: Any, value: Any) -> None:
            nonlocal count
            if type(key) not in scalars:
                key = capture(key)
            block.extend(dump([key, value if type(value) in scalars else capture(value)]))
            count += 1
            if len(block) >= _BLOCK_SIZE:
                flush()

        def flush() -> None:
            nonlocal count
            data = codec.compress(block) if codec else block
            stream.write(_BLOCK.pack(count, len(data), _checksum(count, data)) + data)
            block.clear()
            count = 0

        stream.write(_SIGNATURE + _HEADER.pack(_VERSION, codec.name.encode() if codec else b""))
        yield write
        if count:
            flush()
        stream.write(bytes(_BLOCK.size))

    def reader(self) -> InputFormat:
        return PairsInput()


def _read_header(stream: BinaryIO, path: str) -> Codec | None:
    check_signature(stream, path, "pairs", _SIGNATURE)
    version, padded = _unpack(_HEADER, stream)
    name = padded.rstrip(b"\0").decode("latin-1")
    codec = codec_named(name)
    if version != _VERSION or (name and not codec):
        raise InputError(f"{path} is damaged, or needs a newer Sengi: its version is {version} and its codec {name!r}")
    return codec


def _blocks(stream: BinaryIO, file_size: int) -> Iterator[tuple[int, int, int, int]]:
    """The position and the header of each block from here on, with the stream standing at the block's data."""
    while True:
        position = stream.tell()
        count, size, checksum = _unpack(_BLOCK, stream)
        end = position + _BLOCK.size + size
        if end > file_size:
            raise damaged(position, "the block runs past the end of the file")
        if not count:
            if size or checksum or end < file_size:
                raise damaged(position, "data follows the end mark; parts cannot be joined")
            return
        yield position, count, size, checksum
        stream.seek(end)


def _unpack(layout: struct.Struct, stream: BinaryIO) -> tuple[Any, ...]:
    if len(data := stream.read(layout.size)) < layout.size:
        raise damaged(stream.tell(), "the end mark is missing")
    return layout.unpack(data)


def _checksum(count: int, data: bytes | bytearray) -> int:
    return zlib.crc32(data, count)


def _load(data: bytes, count: int) -> list[Any]:
    items = values.load(data, count)
    if values.may_hold_envelope(data):
        [(_, items)] = values.open_envelopes(iter([(None, items)]))
    return items
