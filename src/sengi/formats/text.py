"""Lines of text: the default input and output format."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import Any, BinaryIO, cast

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError, InputError
from sengi.formats import signatures
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split
from sengi.formats.lines import CHUNK_SIZE, Chunk, LineCutter
from sengi.progress import meter
from sengi.storage.streams import PieceReader

_DEFAULT_MAX_LINE = 128 << 20
_HEAD_SIZE = 1024
_ASCII = bytes(range(128)) + rb"\u0041+AEE-~{" + b"\x1b$B"


class TextInput(InputFormat):
    """The key is the line's byte offset, and the value is the line without its ending.

    A format with a record on each line extends this and overrides `parse`, which is compiled along with the mapper.
    """

    encoding = "utf-8"
    errors = "strict"
    cutter = LineCutter(b"", _DEFAULT_MAX_LINE)
    splittable = True
    binary = False
    """Whether lines stay `bytes`."""
    has_read_all = False
    """Set if `records_in` has gone on to the end of the split."""
    _recoded_from = ""  # an encoding such as UTF-16, in which a byte that looks like LF need not be one
    _is_encoding_named = False

    def configure(self, conf: Configuration) -> None:
        self._is_encoding_named = properties.INPUT_ENCODING in conf
        self.errors = conf.get(properties.INPUT_ERRORS, "strict").strip()
        try:
            self.encoding = codecs.lookup(conf.get(properties.INPUT_ENCODING, "utf-8").strip()).name
            codecs.lookup_error(self.errors)
            extends_ascii = _ASCII.decode(self.encoding, "replace") == _ASCII.decode()
        except LookupError as error:
            raise ConfigurationError(f"{properties.INPUT_ENCODING} or {properties.INPUT_ERRORS}: {error}") from None
        if not extends_ascii:
            self._recoded_from, self.encoding = self.encoding, "utf-8"
        elif self.encoding == "utf-8-sig":
            self.encoding = "utf-8"
        delimiter = conf.get_separator(properties.RECORD_DELIMITER, "").encode(self.encoding)
        self.cutter = LineCutter(delimiter, conf.get_size(properties.MAX_LINE_LENGTH, _DEFAULT_MAX_LINE))
        self.splittable = self.cutter.can_resume and not self._recoded_from

    def parse(self, offset: int, line: Any) -> Pair | None:
        """The record on a line, or `None` to pass over the line."""
        return offset, line

    def describe(self, error: Exception) -> str:
        """What to tell the user about a line that `parse` refused."""
        return str(error)

    def records(self, split: Split) -> Iterator[Pair]:
        return chain.from_iterable(self.records_in(split, chunk) for chunk in self.chunks(split))

    def by_line(self, split: Split) -> InputFormat | None:
        is_own = type(self).records is TextInput.records and type(self).records_in is TextInput.records_in
        return self if is_own and not self.cutter.delimiter else None

    def chunks(self, split: Split) -> Iterator[Chunk]:
        """The lines that start after the split's start and no later than its end, undecoded."""
        with split.open() as stream:
            for chunk in self._chunks(stream, split):
                if not chunk.offset:
                    self._check_start(split.path, chunk.buffer[: min(chunk.end, _HEAD_SIZE)])
                yield chunk
                meter.advance()

    def records_in(self, split: Split, chunk: Chunk) -> Iterator[Pair]:
        lines = self.skips.follow(self._lines(split, chunk)) if self.skips else self._lines(split, chunk)
        return lines if type(self).parse is TextInput.parse else self._parsed(split, lines)

    @property
    def _byte_order_mark(self) -> bytes:
        return codecs.BOM_UTF8 if self.encoding == "utf-8" else b""

    def _check_start(self, path: str, head: bytes) -> None:
        signatures.require_text(path, head)
        if not self._is_encoding_named and b"\0" not in self.cutter.delimiter:
            signatures.refuse_wide_text(path, head)

    def _chunks(self, stream: BinaryIO, split: Split) -> Iterator[Chunk]:
        mark = self._byte_order_mark
        if self._recoded_from:
            text = io.TextIOWrapper(stream, self._recoded_from, self.errors, newline="")
            stream = cast(BinaryIO, PieceReader(_as_utf8(text, split.path)))
        if split.length == split.file_size:
            return self.cutter.chunks(stream, 0, None, mark)
        start = self.cutter.next_line_start(stream, split.start) if split.start else 0
        end = self.cutter.next_line_start(stream, split.end) if split.end < split.file_size else split.end
        stream.seek(start)
        return self.cutter.chunks(stream, start, max(0, end - start), b"" if start else mark)

    def _parsed(self, split: Split, lines: Iterator[Pair]) -> Iterator[Pair]:
        for offset, line in lines:
            try:
                record = self.parse(offset, line)
            except Exception as error:
                if self.skips and not isinstance(error, MemoryError):
                    self.skips.skip(offset, line, f"{type(error).__name__}: {self.describe(error)}")
                    continue
                if not isinstance(error, ValueError | RecursionError):
                    raise
                raise InputError(f"{split.path}, {self.line_at(split, offset)}: {self.describe(error)}") from error
            if record is not None:
                yield record

    def _lines(self, split: Split, chunk: Chunk) -> Iterator[Pair]:
        data = chunk.buffer[chunk.start : chunk.end]
        if not self.binary and data.isascii() and not self.cutter.delimiter and b"\r" not in data:
            texts = data.decode().removesuffix("\n").split("\n")
            sizes = map((1).__add__, map(len, texts))
            return zip(accumulate(sizes, initial=chunk.offset + chunk.start), texts, strict=False)
        lines, lengths = self.cutter.cut(data)
        offsets = accumulate(lengths, initial=chunk.offset + chunk.start)
        if self.binary:
            return zip(offsets, lines, strict=False)
        try:
            return zip(offsets, [line.decode(self.encoding, self.errors) for line in lines], strict=False)
        except UnicodeDecodeError:  # the lines before the bad one are still mapped, and may fail first
            return self._decoded(split, zip(offsets, lines, strict=False))

    def locate(self, split: Split, number: int, key: Any) -> str:
        if type(self).parse is not TextInput.parse:  # the key may be anything, so count the records again
            if split.is_pipe:
                return super().locate(split, number, key)
            lines = chain.from_iterable(self._lines(split, chunk) for chunk in self.chunks(split))
            key = next(islice((offset for offset, line in lines if self.parse(offset, line)), number - 1, None))
        return self.line_at(split, key)

    def line_numbers(self, split: Split, offsets: Iterator[int]) -> Iterator[int]:
        chunks = self.chunks(split._replace(start=0, length=split.file_size))
        number, chunk = 1, next(chunks, None)
        for offset in offsets:
            while chunk:
                end = max(chunk.start, min(chunk.end, offset - chunk.offset))
                number += len(self.cutter.cut(chunk.buffer[chunk.start : end])[0])
                if end < chunk.end:
                    chunk = chunk._replace(start=end)
                    break
                chunk = next(chunks, None)
            yield number

    def _decoded(self, split: Split, lines: Iterator[tuple[int, bytes]]) -> Iterator[Pair]:
        for offset, line in lines:
            try:
                text = line.decode(self.encoding, self.errors)
            except UnicodeDecodeError as error:
                self.refuse(split, offset, line, undecodable(error))
            else:
                yield offset, text


class TextOutput(OutputFormat):
    """Key, separator, value and a newline. A tuple's items are joined by the separator."""

    separator = "\t"
    multiline = False
    """Whether a key or a value may hold a line break."""

    def configure(self, conf: Configuration) -> None:
        super().configure(conf)
        self.separator = conf.get_separator(properties.OUTPUT_SEPARATOR, "\t")
        self.multiline = conf.get_bool(properties.MULTILINE, self.multiline)

    def encode(self, key: Any, value: Any) -> bytes:
        if type(key) in _SIMPLE and type(value) in _SIMPLE:
            line = f"{key}{self.separator}{value}"
        elif fields := [self._field(part) for part in (key, value) if part is not None]:
            line = self.separator.join(fields)
        else:
            return b""
        if ("\n" in line or "\r" in line) and not self.multiline:
            self._refuse_line_breaks("key", key)
            self._refuse_line_breaks("value", value)
        return f"{line}\n".encode("utf-8", "surrogateescape")

    def reader(self) -> InputFormat:
        from sengi.formats.keyvalue import WrittenText

        return WrittenText(self.separator)

    @property
    def concatenable(self) -> bool:
        return self.codec is None or self.codec.name == "gzip"

    def _field(self, part: Any) -> str:
        if isinstance(part, tuple):
            return self.separator.join(["" if item is None else self._field(item) for item in part])
        return part.decode("utf-8", "surrogateescape") if isinstance(part, bytes) else str(part)

    def _refuse_line_breaks(self, role: str, part: Any) -> None:
        """The separator is free to be one."""
        if isinstance(part, tuple):
            for item in part:
                self._refuse_line_breaks(role, item)
        elif "\n" in (text := self._field(part)) or "\r" in text:
            raise ValueError(
                f"the {role} {text!r:.200} holds a line break, so text output would read back as several records. "
                'Use output_format="jsonl" (JSON Lines) or "sequencefile" (SequenceFile), '
                f"or write it as it is with -D {properties.MULTILINE}=true"
            )


_SIMPLE = frozenset((str, int, float))


def undecodable(error: UnicodeError) -> str:
    detail = str(error)
    if isinstance(error, UnicodeDecodeError):
        detail = f"{error.object[error.start : error.end]!r} is not {error.encoding} text"
    return (
        f"{detail}. Name the file's encoding, as in -D {properties.INPUT_ENCODING}=latin-1 (or cp1252, "
        f"utf-16, utf-16-le), or replace such bytes with -D {properties.INPUT_ERRORS}=replace"
    )


def _as_utf8(text: io.TextIOWrapper, path: str) -> Iterator[bytes]:
    lines = 0
    try:
        while piece := text.read(CHUNK_SIZE):
            lines += piece.count("\n")
            yield piece.encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        raise InputError(f"{path}, line {lines + 1} or soon after: {undecodable(error)}") from None
