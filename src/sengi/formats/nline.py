"""Text in which every map task gets a fixed number of lines, such as the settings of one experiment each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.formats.base import Split, read_twice
from sengi.formats.lines import Chunk
from sengi.formats.text import TextInput
from sengi.storage import FileStatus

LINES_PER_MAP = "mapreduce.input.lineinputformat.linespermap"


class NLineInput(TextInput):
    """Records as in `TextInput`. A split runs from one line's start to another's, counted after any decompression."""

    lines_per_map = 1

    def configure(self, conf: Configuration) -> None:
        super().configure(conf)
        self.lines_per_map = conf.get_int(LINES_PER_MAP, self.lines_per_map)
        if self.lines_per_map < 1:
            raise ConfigurationError(f"{LINES_PER_MAP} is {self.lines_per_map}, but must be 1 or more")

    def splits(self, file: FileStatus, size: int) -> list[Split]:
        starts: list[int] = []
        seen = end = 0
        for chunk in super().chunks(Split(file.path, 0, file.size, file.size)):
            lines, lengths = self.cutter.cut(chunk.buffer[chunk.start : chunk.end])
            offsets = accumulate(lengths, initial=chunk.offset + chunk.start)
            starts += islice(offsets, -seen % self.lines_per_map, len(lines), self.lines_per_map)
            seen += len(lines)
            end = chunk.offset + chunk.end
        if starts and not file.size:
            raise read_twice(file.path, "nline")
        bounds = [0, *starts[1:], end] if starts else []  # the first split takes any byte order mark
        return [Split(file.path, start, stop - start, end) for start, stop in pairwise(bounds)]

    def chunks(self, split: Split) -> Iterator[Chunk]:
        # A file that cannot be entered in the middle is read from its start by every task.
        before = max(0, split.start - 1) if self.can_split(split.path) else 0
        for chunk in super().chunks(split._replace(start=before, length=split.file_size - before)):
            start, end = max(chunk.start, split.start - chunk.offset), min(chunk.end, split.end - chunk.offset)
            if start < end:
                yield chunk._replace(start=start, end=end)
            if chunk.offset + chunk.end >= split.end:
                return
