"""Hadoop's FieldSelectionMapReduce, which picks and reorders fields as `cut` does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sengi.configuration import Configuration
from sengi.context import Context
from sengi.errors import ConfigurationError
from sengi.streaming.protocols import as_bytes, separator_of

_FIELDS = r"([0-9]{1,4})(-([0-9]{0,4}))?"


class FieldSelection:
    """A mapper or a reducer, by `side`. With `skip_key`, a record's fields are those of its value alone."""

    def __init__(self, conf: Configuration, side: str, skip_key: bool) -> None:
        self._separator = separator_of(conf, "mapreduce.fieldsel.data.field.separator")
        self._skip_key = skip_key
        name = f"mapreduce.fieldsel.{side}.output.key.value.fields.spec"
        keys, _, values = conf.get(name, "0-:").partition(":")
        self._keys, self._values = _parse(keys, name), _parse(values, name)
        if not self._keys:
            self._keys, self._values = self._values, []
        self._no_value = b"" if side == "map" else None

    def map(self, key: Any, value: Any, context: Context[Any, Any]) -> None:
        line = as_bytes(value) if self._skip_key else as_bytes(key) + self._separator + as_bytes(value)
        fields = line.split(self._separator)
        while fields and not fields[-1]:  # as Java's split does
            fields.pop()
        selected = self._select(fields, self._values) if self._values else self._no_value
        context.write(self._select(fields, self._keys), selected)

    def reduce(self, key: Any, values: Iterator[Any], context: Context[Any, Any]) -> None:
        for value in values:
            self.map(key, value, context)

    def _select(self, fields: list[bytes], spans: list[tuple[int, int | None]]) -> bytes:
        numbers = (number for start, stop in spans for number in range(start, stop or len(fields)))
        return self._separator.join(fields[number] if number < len(fields) else b"" for number in numbers)


def _parse(spec: str, name: str) -> list[tuple[int, int | None]]:
    """Each span's start and stop. As on Hadoop, one that is open comes last wherever it was written."""
    spans: list[tuple[int, int | None]] = []
    for item in filter(None, map(str.strip, spec.split(","))):
        if not (found := re.fullmatch(_FIELDS, item)):
            raise ConfigurationError(f"{name} has {item!r}, but takes KEYS:VALUES, each a list such as 4,0-2,6-")
        first, is_range, last = found.groups()
        spans.append((int(first), None if is_range and not last else int(last or first) + 1))
    return sorted(spans, key=lambda span: span[1] is None)
