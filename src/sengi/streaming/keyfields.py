"""Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator, and the `-k` specs that they share."""

from __future__ import annotations

import copy
import logging
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sengi.configuration import Configuration
from sengi.context import Context
from sengi.errors import ConfigurationError
from sengi.shuffle.keys import Descending, default_partition
from sengi.streaming.protocols import as_bytes, cutting, separator_of
from sengi.tasks.plan import StepLike
from sengi.tasks.steps import name_of

log = logging.getLogger("sengi.streaming")

COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
_SEPARATOR = "mapreduce.map.output.key.field.separator"

_POSITION = r"([0-9]{1,9})(?:\.([0-9]{1,9}))?([nr]*)"
_SPEC = rf"-k{_POSITION}(?:,{_POSITION})?"
_NUMBER = re.compile(rb"(-?)0*([0-9]*)(?:\.([0-9]*))?")


class KeySpec(NamedTuple):
    """A stretch of a key. Fields and characters count from 1; as an end, 0 means the last."""

    field: int = 1
    character: int = 1
    end_field: int = 0
    end_character: int = 0
    flags: str = ""

    def select(self, key: bytes, separator: bytes) -> bytes | None:
        """`None` if the key ends before the stretch starts."""
        fields = key.split(separator)

        def offset(field: int) -> int:
            return sum(map(len, fields[: field - 1])) + (field - 1) * len(separator)

        start = offset(self.field) + self.character - 1
        if start >= len(key):
            return None
        if not 0 < self.end_field <= len(fields):
            return key[start:]
        return key[start : offset(self.end_field) + (self.end_character or len(fields[self.end_field - 1]))]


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


class KeyFieldPartitioner:
    def __init__(self, conf: Configuration) -> None:
        self._separator = separator_of(conf, _SEPARATOR)
        self.specs = parse_specs(conf.get(PARTITIONER_OPTIONS, ""), PARTITIONER_OPTIONS)
        if (fields := conf.get_int("num.key.fields.for.partition", 0)) > 0:
            self.specs = [KeySpec(end_field=fields)]

    def __call__(self, key: Any, count: int) -> int:
        text = as_bytes(key).decode(errors="replace")  # Hadoop goes through a Java string
        units: Iterable[int]
        if self.specs:
            data = text.encode()
            units = memoryview(b"".join(spec.select(data, self._separator) or b"" for spec in self.specs)).cast("b")
        else:
            units = (unit for (unit,) in struct.iter_unpack(">H", text.encode("utf-16-be")))
        total = 0
        for unit in units:
            total = (31 * total + unit) & 0x7FFFFFFF
        return total % count


class KeyOrder:
    """The comparator. The shuffle has only one order, so a key travels as a tuple: what it sorts by, then itself."""

    def __init__(self, conf: Configuration) -> None:
        self._separator = separator_of(conf, _SEPARATOR)
        self.specs = parse_specs(conf.get(COMPARATOR_OPTIONS, ""), COMPARATOR_OPTIONS)

    def ordered(self, key: Any) -> tuple[Any, ...]:
        data, items = as_bytes(key), []
        for spec in self.specs:
            item: Any = spec.select(data, self._separator)
            if item is not None and "n" in spec.flags:
                item = _by_value(item)
            items.append(Descending(item) if "r" in spec.flags else item)
        return (*items, key)


def _by_value(text: bytes) -> tuple[int, Any]:
    """Sorts as the decimal number at the start of `text` does, exactly and at any length."""
    found = _NUMBER.match(text)
    assert found  # every part is optional
    sign, whole, fraction = found.groups(b"")
    digits = whole + fraction.rstrip(b"0")
    return (-1 - len(whole), Descending(digits)) if sign and digits else (len(whole), digits)


def partition_ordered(partitioner: KeyFieldPartitioner | None, key: tuple[Any, ...], count: int) -> int:
    """Partition by the key inside an ordered one."""
    return (partitioner or default_partition)(key[-1], count)


class WritesOrdered:
    """A step, which must have no hooks of its own, with the keys that it writes made into ordered ones."""

    def __init__(self, step: StepLike, order: KeyOrder) -> None:
        self.__name__ = name_of(step)
        self._step = step
        self._order = order

    def setup(self, context: Context[Any, Any]) -> None:
        self._context = copy.copy(context)
        self._context.write = lambda key, value: context.write(self._order.ordered(key), value)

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
