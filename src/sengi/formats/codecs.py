"""Compression, chosen by file extension when reading and by name when writing."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple, cast

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.storage.streams import PieceReader

_READ_SIZE = 1 << 18
_XZ_MEMORY = 1 << 28  # `xz -9` needs a quarter of this, and a damaged header may ask for gigabytes


class DamagedData(OSError):
    """A file is cut short, or is not what it is said to be. `Split.open` adds the file's name."""


class Codec(NamedTuple):
    name: str
    java_class: str
    """Empty if Hadoop has no such codec."""
    extension: str
    decoder: Callable[[BinaryIO], Iterator[bytes]]
    """Gives a stream's content in pieces of bounded size. Raises `EOFError` or `ValueError` if it cannot."""
    compressor: Callable[[], Any]
    """Makes an object like `bz2.BZ2Compressor`."""

    def reader(self, stream: BinaryIO) -> BinaryIO:
        return cast(BinaryIO, io.BufferedReader(_Decompressing(stream, self._pieces(stream))))

    def writer(self, stream: BinaryIO) -> BinaryIO:
        return cast(BinaryIO, io.BufferedWriter(_Compressing(stream, self.compressor()), _READ_SIZE))

    def compress(self, data: bytes | bytearray) -> bytes:
        compressor = self.compressor()
        return b"".join((compressor.compress(data), compressor.flush()))

    def decompress(self, data: bytes, limit: int = sys.maxsize) -> bytes:
        """The content, or as soon as it proves longer than `limit`, what there is so far."""
        pieces = []
        for piece in self._pieces(io.BytesIO(data)):
            pieces.append(piece)
            if (limit := limit - len(piece)) < 0:
                break
        return b"".join(pieces)

    def _pieces(self, stream: BinaryIO) -> Iterator[bytes]:
        try:
            yield from self.decoder(stream)
        except EOFError:
            raise DamagedData(f"the {self.name} data ends too early; copy or make the file again") from None
        except ValueError as error:
            raise DamagedData(f"damaged, or not {self.name} data as its name says ({error})") from None


def _members(decompressor: Callable[[], Any], stream: BinaryIO) -> Iterator[bytes]:
    """Read through every member of a file, each with a new object like `bz2.BZ2Decompressor`."""
    source = b""
    while True:
        member = decompressor()
        while not member.eof:
            if member.needs_input and not source and not (source := stream.read(_READ_SIZE)):
                raise EOFError
            try:
                piece = member.decompress(source, _READ_SIZE)
            except Exception as error:  # each library has its own
                raise ValueError(error) from None
            source = b""
            yield piece
        # Tapes and some archivers pad a member with zeros.
        source = member.unused_data.lstrip(b"\0")
        while not source and (more := stream.read(_READ_SIZE)):
            source = more.lstrip(b"\0")
        if not source:
            return


def _library(name: str) -> Any:
    return sys.modules.get(name) or import_module(name)  # quick enough to call for every record


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_FRAMING = "sengi.formats.framing"


def _inflater(gzip: bool) -> Any:
    igzip = _library("isal.igzip_lib")
    return igzip.IgzipDecompressor(igzip.DECOMP_GZIP if gzip else igzip.DECOMP_ZLIB)


def _zstd_compressor() -> Any:
    zstd = _library(_ZSTD)
    return zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: True})


CODECS = (
    Codec(
        "deflate",
        "DefaultCodec",
        ".deflate",
        partial(_members, lambda: _inflater(gzip=False)),
        lambda: _library("isal.isal_zlib").compressobj(wbits=15),
    ),
    Codec(
        "gzip",
        "GzipCodec",
        ".gz",
        partial(_members, lambda: _inflater(gzip=True)),
        lambda: _library("isal.isal_zlib").compressobj(wbits=31),
    ),
    Codec(
        "bzip2",
        "BZip2Codec",
        ".bz2",
        partial(_members, lambda: _library("bz2").BZ2Decompressor()),
        lambda: _library("bz2").BZ2Compressor(),
    ),
    Codec(
        "zstd",
        "ZStandardCodec",
        ".zst",
        partial(_members, lambda: _library(_ZSTD).ZstdDecompressor()),
        _zstd_compressor,
    ),
    Codec(
        "xz",
        "",
        ".xz",
        partial(_members, lambda: _library("lzma").LZMADecompressor(memlimit=_XZ_MEMORY)),
        lambda: _library("lzma").LZMACompressor(),
    ),
    Codec(
        "snappy",
        "SnappyCodec",
        ".snappy",
        lambda stream: _library(_FRAMING).Snappy().decode(stream),
        lambda: _library(_FRAMING).Snappy(),
    ),
    Codec(
        "lz4",
        "Lz4Codec",
        ".lz4",
        lambda stream: _library(_FRAMING).Lz4().decode(stream),
        lambda: _library(_FRAMING).Lz4(),
    ),
)
JAVA_PACKAGE = "org.apache.hadoop.io.compress."


def codec_of_file(path: str) -> Codec | None:
    path = path.lower()
    return next((codec for codec in CODECS if path.endswith(codec.extension)), None)


def codec_named(name: str) -> Codec | None:
    """The codec with this name, extension or Hadoop class."""
    short = name.removeprefix(JAVA_PACKAGE).lower()
    for codec in CODECS:
        if short and short in (codec.name, codec.java_class.lower(), f"{codec.name}codec", codec.extension[1:]):
            return codec
    return None


def output_codec(conf: Configuration, default: str = "") -> Codec | None:
    """The codec for a job's output. Naming one turns compression on, unless that is switched off in so many words."""
    wanted = conf.get_bool(properties.OUTPUT_COMPRESS)
    name = "" if wanted is False else conf.get(properties.OUTPUT_CODEC, "").strip() or default
    if not wanted and not name:
        return None
    if codec := codec_named(name or "deflate"):
        return codec
    known = ", ".join(codec.name for codec in CODECS)
    raise ConfigurationError(f"{properties.OUTPUT_CODEC} is {name!r}; use one of {known}, or its Hadoop class name")


class _Decompressing(PieceReader):
    def __init__(self, stream: BinaryIO, pieces: Iterator[bytes]) -> None:
        super().__init__(pieces)
        self._stream = stream

    def close(self) -> None:
        self._stream.close()
        super().close()


class _Compressing(io.RawIOBase):
    def __init__(self, stream: BinaryIO, compressor: Any) -> None:
        self._stream = stream
        self._compressor = compressor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._stream.write(self._compressor.compress(data))
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._stream:
                self._stream.write(self._compressor.flush())
