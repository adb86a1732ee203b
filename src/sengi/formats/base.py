"""The two classes that a file format extends. An instance is configured in the driver and pickled to the tasks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, BinaryIO, NamedTuple, Protocol, Self

from sengi.configuration import Configuration
from sengi.context import Write
from sengi.errors import InputError, SengiError
from sengi.formats.codecs import Codec, codec_of_file, output_codec
from sengi.progress import meter
from sengi.storage import FileStatus, filesystem

Pair = tuple[Any, Any]

_SPLIT_SLACK = 1.1  # as on Hadoop, a last split may be a tenth longer than the others


class Split(NamedTuple):
    """The part of a file that one map task reads."""

    path: str
    start: int
    length: int
    file_size: int

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def is_pipe(self) -> bool:
        """Whether the file, given that it held a record, has no size. Reading it again gives nothing, or waits."""
        return not self.file_size

    @contextmanager
    def open(self, decompress: bool = True) -> Iterator[BinaryIO]:
        """The whole file from its start, decompressed if its extension says so. Read errors name the file."""
        codec = codec_of_file(self.path) if decompress else None
        try:
            with filesystem(self.path).open(self.path) as stream:
                meter.follow(stream, self.start)
                yield codec.reader(stream) if codec else stream
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror or error}") from error


def read_twice(path: str, format: str) -> InputError:
    return InputError(f"{path} is a pipe, but the format {format} reads its input twice; save it as a file first")


class Skips(Protocol):
    """What a format with lines tells a task that skips bad records."""

    def follow(self, lines: Iterator[Pair]) -> Iterator[Pair]:
        """Pass on (offset, line), noting each so that the mapper's failure can be traced to it."""

    def skip(self, offset: int, record: Any, problem: str) -> None:
        """Set aside a line that cannot be read, or fail the job if there are too many."""


class InputFormat:
    """Turns files into records. A new format needs only `read`."""

    splittable = False
    """Whether `read` keeps to its split, so that several tasks can share a file. Compressed files are never split."""
    skips: Skips | None = None

    def configure(self, conf: Configuration) -> None:
        """Read and check settings. Called once, in the driver, before any work."""

    def read(self, stream: BinaryIO, split: Split) -> Iterable[Pair]:
        """The split's records as (key, value). `stream` is the whole file, decompressed, at its start."""
        raise NotImplementedError(f"{type(self).__name__} needs a read(self, stream, split) method")

    def splits(self, file: FileStatus, size: int) -> list[Split]:
        """Cut a file into splits of about `size` bytes. Called in the driver."""
        start, splits = 0, []
        if self.can_split(file.path):
            while (file.size - start) / size > _SPLIT_SLACK:
                splits.append(Split(file.path, start, size, file.size))
                start += size
        return [*splits, Split(file.path, start, file.size - start, file.size)]

    def can_split(self, path: str) -> bool:
        return self.splittable and not codec_of_file(path)

    def records(self, split: Split) -> Iterator[Pair]:
        with split.open() as stream:
            yield from self.read(stream, split)

    def by_line(self, split: Split) -> InputFormat | None:
        """The split as a kind of `TextInput`, if it can be seen as one. That is what native code reads."""
        return None

    def locate(self, split: Split, number: int, key: Any) -> str:
        """Say, for an error message, where the record with this key is. It was the split's `number`th, from 1."""
        return f"record {number}" + (f" of the split at byte {split.start}" if split.start else "")

    def skipping(self, skips: Skips) -> Self:
        """A copy for one task."""
        format = copy(self)
        format.skips = skips
        return format

    def refuse(self, split: Split, offset: int, record: Any, problem: str) -> None:
        """Skip the line at `offset` if the job asks for that, or else stop at it."""
        if not self.skips:
            raise InputError(f"{split.path}, {self.line_at(split, offset)}: {problem}") from None
        self.skips.skip(offset, record, problem)

    def line_numbers(self, split: Split, offsets: Iterator[int]) -> Iterator[int]:
        """In a format with lines, the numbers from 1 of those at these rising offsets. Reads the file up to there."""
        yield from ()

    def line_at(self, split: Split, offset: int) -> str:
        """Name the line at an offset, for an error message."""
        if split.is_pipe:
            return f"the line at byte {offset}"
        return f"line {next(self.line_numbers(split, iter([offset])))}"


class OutputFormat:
    """Turns pairs into part files. A new format needs only `encode`, or `writer` if it has a header or trailer."""

    extension = ""
    codec: Codec | None = None
    """What compresses each part as a whole. A format that compresses on the inside leaves this `None`."""
    is_lazy = False
    """Whether a part with no records is left out, unless `sengi.output.lazy` says otherwise."""

    def configure(self, conf: Configuration) -> None:
        """Read and check settings. Called once, in the driver, before any work."""
        self.codec = output_codec(conf)

    def encode(self, key: Any, value: Any) -> bytes:
        """The bytes of one record."""
        raise NotImplementedError(f"{type(self).__name__} needs an encode(self, key, value) method")

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Write]:
        """Give the function that writes one pair to a part. It must be done with the pair when it returns."""
        put, encode = stream.write, self.encode

        def write(key: Any, value: Any) -> None:
            put(encode(key, value))

        yield write

    def reader(self) -> InputFormat:
        """A configured format that reads the parts back."""
        raise SengiError(f"{type(self).__name__} has no reader() method, so its output cannot be read back")

    @property
    def concatenable(self) -> bool:
        """Whether two parts, joined byte for byte, are one part with the records of both."""
        return False
