"""Cutting a byte stream into chunks of whole lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from mmap import mmap
from typing import Any, BinaryIO, NamedTuple, cast

from sengi import memory, properties

CHUNK_SIZE = 1 << 20  # stays in the processor's last cache while it is mapped
_FIRST_SIZE = 1 << 18  # so that a slow mapper shows progress early
_PROBE_SIZE = 1 << 12


class LineTooLong(OSError):
    def __init__(self, offset: int, limit: int) -> None:
        super().__init__(
            f"the line at byte {offset} is longer than {limit} bytes; raise {properties.MAX_LINE_LENGTH}, "
            f"or set {properties.RECORD_DELIMITER} if something else ends the records"
        )


class Chunk(NamedTuple):
    """Whole lines, at `buffer[start:end]`, which is valid until the next chunk is read. `buffer[0]` is at `offset`."""

    buffer: mmap
    start: int
    end: int
    offset: int


class LineCutter(NamedTuple):
    """Knows what ends a line: `delimiter`, or if that is empty any of LF, CRLF and CR."""

    delimiter: bytes
    max_length: int

    @property
    def can_resume(self) -> bool:
        """Whether line ends can be found from mid-file. They cannot for a delimiter that may overlap itself."""
        return not any(self.delimiter.startswith(self.delimiter[at:]) for at in range(1, len(self.delimiter)))

    def next_line_start(self, stream: BinaryIO, position: int) -> int:
        """The offset of the first line that starts after `position`, or the end of the file."""
        ending = re.compile(re.escape(self.delimiter) if self.delimiter else rb"\r\n?|\n")
        start, size = max(0, position - max(0, len(self.delimiter) - 1)), _PROBE_SIZE + len(self.delimiter)
        while start - position <= self.max_length:
            stream.seek(start)
            data = stream.read(size)
            found = ending.search(data)
            if len(data) < size or (found and found.end() < size):  # a CR at the very end may be half of a CRLF
                return start + (found.end() if found else len(data))
            start += size - max(2, len(self.delimiter))
            size = max(size, min(size * 4, CHUNK_SIZE))
        raise LineTooLong(position, self.max_length)

    def chunks(self, stream: BinaryIO, offset: int, length: int | None, skip: bytes = b"") -> Iterator[Chunk]:
        """Read `length` bytes, or all, from a stream that stands at `offset`. `skip` is dropped if it comes first."""
        capacity = CHUNK_SIZE
        buffer = memory.allocate(capacity)
        held = read = 0
        while True:
            wanted = min(capacity - held, max(_FIRST_SIZE, read // 2), capacity if length is None else length)
            got = cast(Any, stream).readinto(memoryview(buffer)[held : held + wanted]) if wanted else 0
            held, read = held + got, read + got
            if length is not None:
                if wanted and not got:
                    raise OSError("it became shorter while the job ran; run the job again once it is complete")
                length -= got
            end = self._last_line_end(buffer, held) if got else held
            if end:
                start = len(skip) if buffer[: min(len(skip), end)] == skip else 0
                skip = b""
                chunk = Chunk(buffer, start, end, offset)
                if end > self.max_length:
                    self._check_lengths(chunk)
                if start < end:
                    yield chunk
                buffer.move(0, end, held - end)
                held, offset = held - end, offset + end
            if not got:
                return
            if held == capacity:
                if held > self.max_length + max(2, len(self.delimiter)):
                    raise LineTooLong(offset, self.max_length)
                capacity = min(capacity * 2, self.max_length + CHUNK_SIZE)
                larger = memory.allocate(capacity)
                larger[:held] = memoryview(buffer)[:held]
                buffer = larger

    def cut(self, data: bytes) -> tuple[list[bytes], Iterator[int]]:
        """A chunk's lines without their endings, and the length of each with its ending."""
        if not self.delimiter and b"\r" in data:
            return data.splitlines(), map(len, data.splitlines(keepends=True))
        ending = self.delimiter or b"\n"
        lines = data.split(ending)
        if not lines[-1]:
            lines.pop()
        return lines, map(len(ending).__add__, map(len, lines))

    def _last_line_end(self, buffer: mmap, size: int) -> int:
        if not self.delimiter:
            after_newline = buffer.rfind(b"\n", 0, size) + 1
            return max(after_newline, buffer.rfind(b"\r", after_newline, size - 1) + 1)
        if not self.can_resume:
            return size - len(buffer[:size].split(self.delimiter)[-1])
        at = buffer.rfind(self.delimiter, 0, size)
        return at + len(self.delimiter) if at >= 0 else 0

    def _check_lengths(self, chunk: Chunk) -> None:
        offset = chunk.offset + chunk.start
        for line, length in zip(*self.cut(chunk.buffer[chunk.start : chunk.end]), strict=True):
            if len(line) > self.max_length:
                raise LineTooLong(offset, self.max_length)
            offset += length
