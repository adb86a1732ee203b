"""Compression, chosen by file extension when reading and by name when writing."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple, cast

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError

_READ_SIZE = 1 << 18


class Codec(NamedTuple):
    name: str
    java_class: str
    extension: str
    decompressor: Callable[[], Any]
    """Makes an object like `bz2.BZ2Decompressor`, for one member of a file."""
    compressor: Callable[[], Any]
    """Makes an object like `bz2.BZ2Compressor`."""

    def reader(self, stream: BinaryIO) -> BinaryIO:
        return cast(BinaryIO, io.BufferedReader(_Decompressing(stream, self)))

    def writer(self, stream: BinaryIO) -> BinaryIO:
        return cast(BinaryIO, io.BufferedWriter(_Compressing(stream, self.compressor()), _READ_SIZE))


class DamagedData(OSError):
    """Compressed data is cut short, or is not what its extension says."""


def _inflater(gzip: bool) -> Any:
    from isal import igzip_lib

    return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP if gzip else igzip_lib.DECOMP_ZLIB)


def _deflater(gzip: bool) -> Any:
    from isal import isal_zlib

    return isal_zlib.compressobj(wbits=31 if gzip else 15)


def _bz2() -> Any:
    import bz2

    return bz2


CODECS = (
    Codec("deflate", "DefaultCodec", ".deflate", lambda: _inflater(False), lambda: _deflater(False)),
    Codec("gzip", "GzipCodec", ".gz", lambda: _inflater(True), lambda: _deflater(True)),
    Codec("bzip2", "BZip2Codec", ".bz2", lambda: _bz2().BZ2Decompressor(), lambda: _bz2().BZ2Compressor()),
)


def codec_of_file(path: str) -> Codec | None:
    return next((codec for codec in CODECS if path.lower().endswith(codec.extension)), None)


def output_codec(conf: Configuration) -> Codec | None:
    """The codec for a job's output. Naming one turns compression on, unless that is switched off in so many words."""
    name = conf.get(properties.OUTPUT_CODEC, "").strip()
    if not conf.get_bool(properties.OUTPUT_COMPRESS, bool(name)):
        return None
    short = name.removeprefix("org.apache.hadoop.io.compress.").lower() or "deflate"
    for codec in CODECS:
        if short in (codec.name, codec.java_class.lower(), f"{codec.name}codec", codec.extension[1:]):
            return codec
    known = ", ".join(codec.name for codec in CODECS)
    raise ConfigurationError(f"{properties.OUTPUT_CODEC} is {name!r}; use one of {known}, or its Hadoop class name")


class _Decompressing(io.RawIOBase):
    """Reads through every member of a compressed file, and refuses one that ends early."""

    def __init__(self, stream: BinaryIO, codec: Codec) -> None:
        self._stream = stream
        self._codec = codec
        self._member = codec.decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._member.eof:
                # Tapes and some archivers pad the last member with zeros.
                source = self._member.unused_data.lstrip(b"\0")
                while not source and (more := self._stream.read(_READ_SIZE)):
                    source = more.lstrip(b"\0")
                if not source:
                    return 0
                self._member = self._codec.decompressor()
            elif not self._member.needs_input:
                source = b""
            elif not (source := self._stream.read(_READ_SIZE)):
                raise DamagedData(f"the {self._codec.name} data ends too early; copy or make the file again")
            try:
                data = self._member.decompress(source, len(buffer))
            except Exception as error:
                raise DamagedData(f"damaged, or not {self._codec.name} data as its name says ({error})") from None
            if data:
                buffer[: len(data)] = data
                return len(data)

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
