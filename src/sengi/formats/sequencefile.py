"""Hadoop's SequenceFile, with keys and values of its common Writable classes."""

from __future__ import annotations

import codecs
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.context import Write
from sengi.errors import ConfigurationError, InputError
from sengi.formats import writables
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split
from sengi.formats.codecs import output_codec
from sengi.formats.containers import ContainerInput, damaged
from sengi.formats.sequence_layout import MAX_SIZE, Header, Reader, Writer
from sengi.formats.writables import Writable
from sengi.shuffle.keys import Descending

KEY_CLASS = "mapreduce.job.output.key.class"
VALUE_CLASS = "mapreduce.job.output.value.class"
COMPRESSION_TYPE = "mapreduce.output.fileoutputformat.compress.type"


class SequenceFileInput(ContainerInput):
    """Keys and values are `str`, `bytes`, `int`, `float`, `bool` or `None`, as the file's classes say."""

    errors = "strict"
    max_size = 128 << 20

    def configure(self, conf: Configuration) -> None:
        self.max_size = conf.get_size(MAX_SIZE, self.max_size)
        self.errors = conf.get(properties.INPUT_ERRORS, self.errors).strip()
        try:
            codecs.lookup_error(self.errors)
        except LookupError as error:
            raise ConfigurationError(f"{properties.INPUT_ERRORS}: {error}") from None

    def read(self, stream: BinaryIO, split: Split) -> Iterator[Pair]:
        reader = Reader(stream, split, self.max_size)
        decode_key = self._decoder(self._writable(split, reader.header.key_class))
        decode_value = self._decoder(self._writable(split, reader.header.value_class))
        try:
            for key, value in reader.records():
                yield decode_key(key), decode_value(value)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{split.path}, byte {reader.position}: {error.object[error.start : error.end]!r} in a Text is not "
                f"UTF-8. Replace such bytes with -D {properties.INPUT_ERRORS}=replace"
            ) from None
        except (ValueError, struct.error) as error:
            raise damaged(reader.position, error) from None

    def _decoder(self, writable: Writable) -> Callable[[bytes], Any]:
        return writable.decode

    def _writable(self, split: Split, java_class: str) -> Writable:
        if writable := writables.named(java_class, self.errors):
            return writable
        raise InputError(f"{split.path} holds {java_class[:200]!r}; write it again with some of {writables.NAMES}")


class SequenceFileAsTextInput(SequenceFileInput):
    """Keys and values are strings, spelt as Hadoop spells them."""

    def _decoder(self, writable: Writable) -> Callable[[bytes], Any]:
        decode, show = writable.decode, writable.show
        return lambda data: show(decode(data))


def text_lines(stream: BinaryIO, path: str, size: int) -> Iterator[bytes]:
    """The lines that `fs -text` prints for a SequenceFile."""
    format = SequenceFileAsTextInput()
    format.errors = "surrogateescape"
    for key, value in format.read(stream, Split(path, 0, size, size)):
        yield f"{key}\t{value}\n".encode("utf-8", "surrogateescape")


class SequenceFileOutput(OutputFormat):
    """A part's first pair sets its classes, unless the properties name them."""

    def configure(self, conf: Configuration) -> None:
        self._classes = {name: conf.get(name, "").strip() for name in (KEY_CLASS, VALUE_CLASS)}
        for name, java_class in self._classes.items():
            if java_class and not writables.named(java_class):
                raise ConfigurationError(f"{name} is {java_class!r}, but must be one of {writables.NAMES}")
        kind = conf.get_choice(COMPRESSION_TYPE, ("record", "block", "none"))
        codec = None if kind == "none" else output_codec(conf, default="deflate" if COMPRESSION_TYPE in conf else "")
        if codec and not codec.java_class:
            raise ConfigurationError(f"{properties.OUTPUT_CODEC} is {codec.name}, which a SequenceFile cannot use")
        self._inner_codec = codec
        self._in_blocks = codec is not None and kind == "block"

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Write]:
        started: tuple[Writer, Callable[[Any], bytes], Callable[[Any], bytes]] | None = None

        def write(key: Any, value: Any) -> None:
            nonlocal started
            file, encode_key, encode_value = started = started or self._start(stream, key, value)
            file.append(encode_key(key), encode_value(value))

        yield write
        file, *_ = started or self._start(stream, "", "")
        file.flush()

    def reader(self) -> InputFormat:
        return _WrittenSequenceFile()

    def _start(
        self, stream: BinaryIO, key: Any, value: Any
    ) -> tuple[Writer, Callable[[Any], bytes], Callable[[Any], bytes]]:
        keys, values = self._writable(KEY_CLASS, key), self._writable(VALUE_CLASS, value)
        package = writables.JAVA_PACKAGE
        header = Header(package + keys.name, package + values.name, self._inner_codec, self._in_blocks)
        return Writer(stream, header), _checked(keys, KEY_CLASS), _checked(values, VALUE_CLASS)

    def _writable(self, setting: str, first: Any) -> Writable:
        first = first.value if isinstance(first, Descending) else first
        if writable := writables.named(self._classes[setting]) or writables.for_value(first):
            return writable
        raise TypeError(
            f"a SequenceFile holds str, bytes, int, float, bool and None, but not {type(first).__name__}; "
            'convert it, or use output_format="pairs"'
        )


def _checked(writable: Writable, setting: str) -> Callable[[Any], bytes]:
    types, encode = writable.types, writable.encode

    def checked(item: Any) -> bytes:
        if isinstance(item, types):
            try:
                return encode(item)
            except (struct.error, OverflowError):
                pass
        elif isinstance(item, Descending):
            return checked(item.value)
        raise TypeError(
            f"this SequenceFile's {writable.name} cannot hold {item!r:.100}. Write one type throughout, "
            f'name another class with -D {setting}, or use output_format="pairs"'
        )

    return checked


class _WrittenSequenceFile(SequenceFileInput):
    errors = "surrogateescape"
    max_size = sys.maxsize

    def configure(self, conf: Configuration) -> None:
        """The next job's settings describe its other inputs."""
