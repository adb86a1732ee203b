"""Hadoop's StreamXmlRecordReader."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError, InputError
from sengi.formats.base import InputFormat, Pair, Split
from sengi.formats.lines import CHUNK_SIZE
from sengi.formats.text import TextInput
from sengi.streaming.protocols import as_bytes

_LONGEST_MARK = 1 << 12
_CDATA = rb"(?s:<!\[CDATA\[.*?(?:\]\]>|\Z))"


class XmlRecordInput(InputFormat):
    """The key is the text from a begin mark to the next end mark, both included, and the value is empty.

    With `slowmatch` the marks are regular expressions, and do not count inside CDATA.
    """

    binary = True

    def configure(self, conf: Configuration) -> None:
        is_slow = conf.get_bool("stream.recordreader.slowmatch", False)
        self._begin, self._end = (_mark(conf, name, is_slow) for name in ("begin", "end"))
        self._limit = conf.get_size(properties.MAX_LINE_LENGTH, TextInput.cutter.max_length)
        self.splittable = not is_slow and self._begin != self._end  # else the middle of a file cannot be understood

    def read(self, stream: BinaryIO, split: Split) -> Iterator[Pair]:
        """The records that begin inside the split."""
        if split.start:
            stream.seek(split.start)
        stop = split.end if split.end < split.file_size else float("inf")
        held, offset, at, is_whole = b"", split.start, 0, False
        start: int | None = None  # where in `held` the open record begins
        while start is not None or offset + at < stop:
            found = (self._begin if start is None else self._end).search(held, at) if at < len(held) else None
            if found and (is_whole or found.end() + _LONGEST_MARK <= len(held)):
                at = max(found.end(), found.start() + 1)
                if found["mark"] and start is not None:
                    yield held[start:at], b""
                    start = None
                elif found["mark"] and offset + found.start() < stop:
                    start = found.start()
            elif is_whole:
                break
            else:
                at = max(at, min(found.start() if found else len(held), len(held) - _LONGEST_MARK))
                done = at if start is None else start
                if len(held) - done > self._limit + 2 * _LONGEST_MARK:
                    raise InputError(
                        f"{split.path}: the record at byte {offset + done} is longer than {self._limit} bytes; "
                        f"check the end mark, or raise {properties.MAX_LINE_LENGTH}"
                    )
                more = stream.read(max(CHUNK_SIZE, (len(held) - done) // 2))
                held, offset, at, is_whole = held[done:] + more, offset + done, at - done, not more
                start = None if start is None else 0
        if start is not None:
            raise InputError(f"{split.path}: the record at byte {offset + start} has no end mark")


def _mark(conf: Configuration, name: str, is_slow: bool) -> re.Pattern[bytes]:
    if not (mark := as_bytes(conf.get(f"stream.recordreader.{name}"))):
        raise ConfigurationError("give both marks, as in -inputreader 'StreamXmlRecordReader,begin=<a>,end=</a>'")
    try:
        return re.compile(b"%b|(?P<mark>%b)" % (_CDATA, mark) if is_slow else b"(?P<mark>%b)" % re.escape(mark))
    except re.error as error:
        raise ConfigurationError(f"with slowmatch, the {name} mark must be a regular expression: {error}") from None
