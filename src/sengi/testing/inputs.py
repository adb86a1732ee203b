"""Turning a test's lines and pairs into input files, so that they meet the same readers as real input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from sengi.errors import ConfigurationError
from sengi.formats.base import InputFormat, Pair, Split
from sengi.job import Input
from sengi.tasks.steps import brief

Records = str | bytes | Iterable[str] | Iterable[Pair]
"""A file's content, its lines, or pairs."""
Data = Records | Mapping[str, Records]
"""One file, or several by name."""
Files = dict[str, bytes | list[Pair]]


def as_files(data: Data) -> Files:
    named: Mapping[str, Records] = data if isinstance(data, Mapping) else {"input": data}
    for name in named:
        if not isinstance(name, str) or not Path(name).name or Path(name).anchor or ".." in Path(name).parts:
            raise ConfigurationError(f"{brief(name)} cannot name a file of test data; use a name such as 'a.txt'")
    return {name: _content(records) for name, records in named.items()}


def save(files: Files, folder: Path, wanted: Any = None) -> list[Input]:
    """Write the files, and give the job's input: all of them, or the names and `Input`s in `wanted`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else bytes(len(content)))
    inputs = []
    for given in [wanted] if isinstance(wanted, str | Input) else wanted or files:
        paths, mapper, format = given if isinstance(given, Input) else Input(given)
        for name in map(str, [paths] if isinstance(paths, str | PathLike) else paths):
            if (found := files.get(name)) is None:
                raise ConfigurationError(f"the input {name} is not among the test's files: {', '.join(files)}")
            reader = format if isinstance(found, bytes) else _Pairs(found)
            inputs.append(Input((folder / name).as_uri(), mapper, reader))
    return inputs


def _content(records: Records) -> bytes | list[Pair]:
    if isinstance(records, str | bytes):
        return records.encode() if isinstance(records, str) else records
    if not isinstance(records, Iterable):
        raise ConfigurationError(f"the test data is {brief(records)}, but must be text, lines or pairs")
    items: list[Any] = list(records)
    if all(isinstance(item, str) for item in items):
        return "".join([line if line.endswith("\n") else line + "\n" for line in items]).encode()
    for number, item in enumerate(items, 1):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise ConfigurationError(f"record {number} is {brief(item)}; give only lines, or only (key, value) pairs")
    return items


class _Pairs(InputFormat):
    """Pairs in memory. Their file is a stand-in with one byte for each, which is all that splitting needs."""

    splittable = True

    def __init__(self, pairs: list[Pair]) -> None:
        self._pairs = pairs

    def records(self, split: Split) -> Iterator[Pair]:
        # Copied one by one, as if read from a file, so that a mapper that changes a value spoils no other run.
        return ((deepcopy(key), deepcopy(value)) for key, value in self._pairs[split.start : split.end])
