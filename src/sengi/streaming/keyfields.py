"""Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator, and the `-k` specs that they share."""

from __future__ import annotations

import copy
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sengi.configuration import Configuration
from sengi.context import Context
from sengi.errors import ConfigurationError
from sengi.shuffle.keys import Descending, default_partition
from sengi.streaming.protocols import Order, as_bytes, cutting, separator_of
from sengi.tasks.plan import StepLike
from sengi.tasks.steps import name_of

log = logging.getLogger("sengi.streaming")

COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
_SEPARATOR = "mapreduce.map.output.key.field.separator"

_POSITION = r"([0-9]{1,9})(?:\.([0-9]{1,9}))?([nr]*)"
_SPEC = rf"-k{_POSITION}(?:,{_POSITION})?"
_DIGITS = b"0123456789"


class KeySpec(NamedTuple):
    """A stretch of a key. Fields and characters count from 1; as an end, 0 means the last."""

    field: int = 1
    character: int = 1
    end_field: int = 0
    end_character: int = 0
    flags: str = ""


_WHOLE_KEY = (tuple(KeySpec()),)


def parse_specs(options: str, name: str) -> list[KeySpec]:
    """The specs in `sort`-style options. `name` is their property, for errors."""
    specs, shared_flags = [], ""
    for word in re.sub(r"-k\s+", "-k", options).split():
        if re.fullmatch("-[nr]+", word):
            shared_flags += word[1:]
            continue
        if found := re.fullmatch(_SPEC, word):
            field, character, flags, end_field, end_character, end_flags = found.groups("")
            numbers = int(field), int(character or 1), int(end_field or 0), int(end_character or 0)
            specs.append(KeySpec(*numbers, flags + end_flags))
        if not found or not specs[-1].field or not specs[-1].character:
            raise ConfigurationError(
                f"{name} has {word!r}, but takes only -n, -r and -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]], counting from 1"
            )
    if shared_flags and not specs:
        specs = [KeySpec()]
    return [spec._replace(flags=spec.flags or shared_flags) for spec in specs]


def warn_of_unseen_fields(conf: Configuration, specs: Sequence[KeySpec]) -> None:
    """The two usual reasons why specs do nothing to a mapper command's keys. Hadoop mentions neither."""
    separator, fields = cutting(conf, "map", 1)
    if separator == separator_of(conf, _SEPARATOR):
        if (last := max(spec.field for spec in specs)) > fields:
            log.warning("-k%d is beyond the key; add -D stream.num.map.output.key.fields=%d", last, last)
    elif fields > 1 and _SEPARATOR not in conf:
        log.warning("-k counts fields between tabs; set %s to the mapper's separator", _SEPARATOR)


class KeyFields(NamedTuple):
    """Some specs. What is done for each key is in plain functions of plain tuples, which Sengi can compile."""

    specs: Sequence[KeySpec]
    separator: bytes

    @staticmethod
    def of(conf: Configuration, name: str) -> KeyFields:
        return KeyFields(parse_specs(conf.get(name, ""), name), separator_of(conf, _SEPARATOR))

    def partitioner(self, is_ordered: bool) -> Callable[[Any, int], int]:
        specs, separator = tuple(map(tuple, self.specs)), self.separator
        return lambda key, count: _hash(as_bytes(key[-1] if is_ordered else key), specs, separator) % count

    def order(self) -> Order:
        specs, separator = tuple(map(tuple, self.specs)), self.separator
        return lambda key: _ordered(key, specs, separator)


def partitioned_by(conf: Configuration) -> KeyFields:
    fields = KeyFields.of(conf, PARTITIONER_OPTIONS)
    count = conf.get_int("num.key.fields.for.partition", 0)
    return fields._replace(specs=[KeySpec(end_field=count)]) if count > 0 else fields


def partition_ordered(key: tuple[Any, ...], count: int) -> int:
    """The usual partition of the key inside an ordered one."""
    return default_partition(key[-1], count)


def _select(key: bytes, spec: tuple[Any, ...], separator: bytes) -> bytes | None:
    """`None` if the key ends before the stretch starts."""
    field, character, end_field, end_character, _ = spec
    start = _start_of(field, key, separator) + character - 1
    if start >= len(key):
        return None
    if not end_field or (last := _start_of(end_field, key, separator)) > len(key):
        return key[start:]
    return key[start : last + end_character if end_character else _end_of(last, key, separator)]


def _start_of(field: int, key: bytes, separator: bytes) -> int:
    """Beyond the key's length if it has fewer fields."""
    start = 0
    while field > 1 and start <= len(key):
        start, field = _end_of(start, key, separator) + len(separator), field - 1
    return start


def _end_of(start: int, key: bytes, separator: bytes) -> int:
    end = key.find(separator, start)
    return len(key) if end < 0 else end


def _hash(key: bytes, specs: tuple[Any, ...], separator: bytes) -> int:
    """Hadoop goes through a Java string, and takes its UTF-16 units if there are no specs, or else signed bytes."""
    data = key if key.isascii() else key.decode(errors="replace").encode("utf-8" if specs else "utf-16-be")
    total = 0
    if not specs and not key.isascii():
        for at in range(0, len(data), 2):
            total = (31 * total + (data[at] << 8 | data[at + 1])) & 0x7FFFFFFF
        return total
    for spec in specs or _WHOLE_KEY:
        for byte in _select(data, spec, separator) or b"":
            total = (31 * total + (byte ^ 128) - 128) & 0x7FFFFFFF
    return total


def _ordered(key: Any, specs: tuple[Any, ...], separator: bytes) -> tuple[Any, ...]:
    data = as_bytes(key)
    items: tuple[Any, ...] = ()
    for spec in specs:
        item: Any = _select(data, spec, separator)
        if item is not None and "n" in spec[-1]:
            item = _by_value(item)
        items += (Descending(item) if "r" in spec[-1] else item,)
    return (*items, key)


def _by_value(text: bytes) -> tuple[int, Any]:
    """Sorts as the decimal number at the start of `text` does, exactly and at any length."""
    rest = text.removeprefix(b"-").lstrip(b"0")
    whole = _digits_at_start(rest)
    fraction = _digits_at_start(rest[len(whole) + 1 :]) if rest.startswith(b".", len(whole)) else b""
    digits = whole + fraction.rstrip(b"0")
    return (-1 - len(whole), Descending(digits)) if text.startswith(b"-") and digits else (len(whole), digits)


def _digits_at_start(text: bytes) -> bytes:
    return text[: len(text) - len(text.lstrip(_DIGITS))]


class WritesOrdered:
    """A step, which must have no hooks of its own, with the keys that it writes made into ordered ones."""

    def __init__(self, step: StepLike, order: Order) -> None:
        self.__name__ = name_of(step)
        self._step = step
        self._order = order

    def setup(self, context: Context[Any, Any]) -> None:
        self._context = copy.copy(context)
        self._context.write = lambda key, value: context.write(self._order(key), value)

    def map(self, key: Any, value: Any, context: Context[Any, Any]) -> None:
        self._step.map(key, value, self._context)

    def reduce(self, key: Any, values: Iterator[Any], context: Context[Any, Any]) -> None:
        self._step.reduce(key, values, self._context)


class ReadsOrdered:
    """A reducer, which must have no hooks of its own, that is given the keys inside ordered ones."""

    def __init__(self, step: StepLike) -> None:
        self.__name__ = name_of(step)
        self._step = step

    def reduce(self, key: tuple[Any, ...], values: Iterator[Any], context: Context[Any, Any]) -> None:
        self._step.reduce(key[-1], values, context)
