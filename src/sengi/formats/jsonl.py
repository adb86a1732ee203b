"""JSON Lines: one JSON document on each line."""

from __future__ import annotations

import json
from typing import Any

from sengi.configuration import Configuration
from sengi.formats.base import InputFormat, OutputFormat, Pair
from sengi.formats.text import TextInput
from sengi.shuffle.keys import Descending


class JsonLinesInput(TextInput):
    """The key is the line's byte offset, and the value is what `json.loads` gives. Blank lines are passed over."""

    def parse(self, offset: int, line: Any) -> Pair | None:
        if not line.strip():
            return None
        return offset, json.loads(line)

    def describe(self, error: Exception) -> str:
        if not isinstance(error, json.JSONDecodeError):
            return str(error)
        return (
            f"{error.msg.removesuffix(' at')} at column {error.colno}. Each line must be one whole JSON document; "
            'if the file is a single document, read it with input_format="wholefile"'
        )


class JsonLinesOutput(OutputFormat):
    """Writes `{"key": ..., "value": ...}`, or the value alone if the key is `None`."""

    extension = ".jsonl"

    def encode(self, key: Any, value: Any) -> bytes:
        document = value if key is None and not _is_pair(value) else {"key": key, "value": value}
        # Only a lone surrogate is not UTF-8, and Python's escape for it is also JSON's.
        return (_to_json(document) + "\n").encode("utf-8", "backslashreplace")

    def reader(self) -> InputFormat:
        return _WrittenJsonLines()

    @property
    def concatenable(self) -> bool:
        return self.codec is None


class _WrittenJsonLines(JsonLinesInput):
    def configure(self, conf: Configuration) -> None:
        """The next job's settings describe its other inputs."""

    def parse(self, offset: int, line: Any) -> Pair:
        document = json.loads(line)
        if _is_pair(document):
            return _as_key(document["key"]), document["value"]
        return None, document


def _is_pair(document: Any) -> bool:
    return isinstance(document, dict) and len(document) == 2 and "key" in document and "value" in document


def _as_key(key: Any) -> Any:
    return tuple(map(_as_key, key)) if isinstance(key, list) else key


def _stand_in(item: object) -> Any:
    if isinstance(item, Descending):
        return item.value
    raise TypeError(f'JSON cannot hold a {type(item).__name__}; convert it, or use output_format="pairs"')


_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_stand_in).encode
