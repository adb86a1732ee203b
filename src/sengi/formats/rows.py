"""How a pair becomes a row with named columns, for CSV and Parquet, and how it comes back.

A key is the column `key`, or `key_1`, `key_2` and so on if it is a tuple. A value is named likewise, except that a
dictionary names its own columns. `None` has no column.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import itemgetter
from typing import Any

from sengi.formats.base import Pair
from sengi.shuffle.keys import Descending

Row = dict[str, Any]

_ONE_COLUMN = frozenset((str, int, float, bool, bytes))


def to_row(key: Any, value: Any) -> Row:
    if type(key) in _ONE_COLUMN and type(value) in _ONE_COLUMN:
        return {"key": key, "value": value}
    row = _columns("key", key)
    if not isinstance(value, dict):
        return row | _columns("value", value)
    if row and not row.keys().isdisjoint(value):
        raise ValueError(f"the key takes the columns {list(row)}, so the value cannot; rename the value's entry")
    return row | value


def to_pairs(rows: Iterable[Row]) -> Iterator[Pair]:
    """The pairs in rows that all have the same columns."""
    take_key = take_value = None
    for row in rows:
        if not take_key or not take_value:
            key_names, take_key = _getter("key", list(row))
            rest = [name for name in row if name not in key_names]
            value_names, take_value = _getter("value", rest)
            if value_names != rest:
                take_value = _dictionary_getter(rest)
        yield take_key(row), take_value(row)


def _columns(side: str, item: Any) -> Row:
    item = _unwrapped(item)
    if isinstance(item, tuple):
        return dict(zip(_numbered(side, len(item)), map(_unwrapped, item), strict=True))
    return {} if item is None else {side: item}


def _unwrapped(item: Any) -> Any:
    return item.value if isinstance(item, Descending) else item


@cache
def _numbered(side: str, count: int) -> list[str]:
    return [f"{side}_{number}" for number in range(1, count + 1)]


def _getter(side: str, names: list[str]) -> tuple[list[str], Callable[[Row], Any]]:
    """Which of the columns hold the key or the value, and a function that takes it from a row."""
    if side in names:
        return [side], itemgetter(side)
    found = [name for name in _numbered(side, len(names)) if name in names]
    return found, lambda row: tuple([row[name] for name in found]) or None


def _dictionary_getter(names: list[str]) -> Callable[[Row], Row]:
    return lambda row: {name: row[name] for name in names}
