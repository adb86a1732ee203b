"""How pairs become a command's input, and how its output becomes pairs.

Each direction is an ordinary step with a format, so the backend compiles it as it would a user's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.context import Context
from sengi.errors import ConfigurationError, InputError
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split
from sengi.formats.lines import Chunk, LineCutter, LineTooLong
from sengi.formats.text import TextInput, TextOutput
from sengi.model import Mapper, Reducer
from sengi.streaming.rawbytes import RawBytesOutput, read_pairs
from sengi.tasks.plan import StepLike

TEXT, KEY_ONLY, RAW_BYTES = PROTOCOLS = ("text", "keyonlytext", "rawbytes")

Order = Callable[[Any], tuple[Any, ...]]
"""A comparator. The shuffle has only one order, so a key travels as a tuple: what it sorts by, then itself."""


def protocol_of(conf: Configuration, side: str, direction: str) -> str:
    name = f"stream.{side}.{direction}"
    if conf.get(name, "").strip().lower() == "typedbytes":
        raise ConfigurationError(
            f"Sengi does not speak typedbytes ({name}); use -io rawbytes, or write the job in Python, which keeps types"
        )
    return conf.get_choice(name, PROTOCOLS)


class Feed:
    """The way into a command: `step` passes records on, and `format` writes them."""

    step: StepLike
    format: OutputFormat

    def __init__(self, conf: Configuration, source: InputFormat | None) -> None:
        """`source` is the input format of a mapper, and `None` where the shuffle is the source."""
        side = "map" if source else "reduce"
        protocol = protocol_of(conf, side, "input")
        self.step = Mapper() if source else Reducer()
        if protocol == RAW_BYTES:
            self.format = RawBytesOutput(
                getattr(source, "binary", False) if source else protocol_of(conf, "map", "output") != RAW_BYTES
            )
            return
        self.format = TextOutput()
        self.format.multiline = True  # as on Hadoop, a command sees an XML record's line breaks
        self.format.separator = conf.get_separator(f"stream.{side}.input.field.separator", "\t")
        ignores_key = conf.get_bool("stream.map.input.ignoreKey", type(source) is TextInput)
        if source and ignores_key:
            self.step = ValuesOnly()
        elif protocol == KEY_ONLY:
            self.step = KeysOnly()


class Harvest:
    """The way out of a command: `format` reads its stdout, and `step` cuts the records into pairs."""

    step: StepLike

    def __init__(self, conf: Configuration, role: str, order: Order | None = None) -> None:
        side = "map" if role == "mapper" else "reduce"
        self._protocol = protocol_of(conf, side, "output")
        self._limit = conf.get_size(properties.MAX_LINE_LENGTH, TextInput.cutter.max_length)
        separator, fields = cutting(conf, side, 1)
        if role == "combiner" and (by_mapper := cutting(conf, "map", 1))[0] == separator:
            separator, fields = cutting(conf, side, by_mapper[1])  # or keys would shrink on their way to the reducer
        if self._protocol == TEXT:
            self.step = Cut(separator, fields, order)
        else:
            self.step = ValuesOnly(order) if self._protocol == KEY_ONLY else Passing(order)

    def format(self, stdout: BinaryIO, source: str) -> InputFormat:
        kind = _PipedPairs if self._protocol == RAW_BYTES else _PipedLines
        return kind(stdout, self._limit, source)


def cutting(conf: Configuration, side: str, default_fields: int) -> tuple[bytes, int]:
    """The separator in a command's output, and how many fields make the key."""
    name = f"stream.num.{side}.output.key.fields"
    if (fields := conf.get_int(name, default_fields)) < 1:
        raise ConfigurationError(f"{name} is {fields}, but must be 1 or more")
    return separator_of(conf, f"stream.{side}.output.field.separator"), fields


def separator_of(conf: Configuration, name: str) -> bytes:
    if not (separator := conf.get_separator(name, "\t")):
        raise ConfigurationError(f"{name} is empty; give the text that comes between fields")
    return as_bytes(separator)


def as_bytes(item: Any) -> bytes:
    """A key or value as a command would see it."""
    return item if isinstance(item, bytes) else b"" if item is None else str(item).encode("utf-8", "surrogateescape")


class Passing:
    def __init__(self, order: Order | None = None) -> None:
        self.order = order

    def map(self, key: Any, value: Any, context: Context[Any, Any]) -> None:
        self.write(key, value, context)

    def write(self, key: Any, value: Any, context: Context[Any, Any]) -> None:
        context.write(self.order(key) if self.order else key, value)


class Cut(Passing):
    """The key is so many `fields`, or the whole of a line that has no more."""

    def __init__(self, separator: bytes, fields: int, order: Order | None) -> None:
        super().__init__(order)
        self.separator = separator
        self.fields = fields

    def map(self, key: int, value: bytes, context: Context[Any, Any]) -> None:
        start = end = 0
        for _ in range(self.fields):
            if (end := value.find(self.separator, start)) < 0:
                start = end = len(value)
                break
            start = end + len(self.separator)
        self.write(value[:end], value[start:], context)


class ValuesOnly(Passing):
    def map(self, key: Any, value: Any, context: Context[Any, Any]) -> None:
        self.write(value, None, context)


class KeysOnly:
    def map(self, key: Any, value: Any, context: Context[Any, Any]) -> None:
        context.write(key, None)

    def reduce(self, key: Any, values: Iterator[Any], context: Context[Any, Any]) -> None:
        for _ in values:
            context.write(key, None)


class _Piped(InputFormat):
    """A command's stdout, whatever the split."""

    def __init__(self, stdout: BinaryIO, limit: int, source: str) -> None:
        self._stdout = stdout
        self._limit = limit
        self._source = source

    def locate(self, split: Split, number: int, key: Any) -> str:
        return f"record {number} of the command's output"


class _PipedLines(_Piped, TextInput):
    binary = True

    def chunks(self, split: Split) -> Iterator[Chunk]:
        try:
            yield from LineCutter(b"", self._limit).chunks(self._stdout, 0, None)
        except LineTooLong:
            raise InputError(
                f"{self._source} has a line of more than {self._limit} bytes; raise {properties.MAX_LINE_LENGTH}"
            ) from None


class _PipedPairs(_Piped):
    def records(self, split: Split) -> Iterator[Pair]:
        return read_pairs(self._stdout, self._limit, self._source)
