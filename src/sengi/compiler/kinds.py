"""Describing the types in a sample of plain data, so that native code can be compiled to read such data.

A kind is a tuple of alternatives. Each is a type's name, `("list", kind)`, or `("tuple", kind, kind, ...)`, or
`OTHER` for what native code cannot read.
"""

from __future__ import annotations

import marshal
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from sengi.compiler.program import Blob

Kind = tuple[Any, ...]

OTHER = "other"
ROOM_PER_BYTE, ROOM_PER_ITEM, ROOM_SPARE = 16, 512, 256

_SCALARS = (type(None), bool, int, float, str, bytes)
_LONGEST_TUPLE, _MOST_LENGTHS, _DEEPEST = 24, 4, 3


def kind_of(samples: Collection[Any], depth: int = 0) -> Kind:
    types = set(map(type, samples))
    kind: list[Any] = [scalar.__name__ for scalar in _SCALARS if scalar in types]
    is_complete = types.issubset(_SCALARS + ((tuple, list) if depth < _DEEPEST else ()))
    if depth < _DEEPEST and tuple in types:
        tuples = [sample for sample in samples if type(sample) is tuple]
        lengths = sorted(set(map(len, tuples)))
        is_complete = is_complete and len(lengths) <= _MOST_LENGTHS and lengths[-1] <= _LONGEST_TUPLE
        for length in lengths if is_complete else ():
            columns: Iterable[Any] = zip(*(one for one in tuples if len(one) == length), strict=True)
            kind.append(("tuple", *(kind_of(column, depth + 1) for column in columns)))
    if depth < _DEEPEST and list in types:
        items = list(chain.from_iterable(sample for sample in samples if type(sample) is list))
        kind.append(("list", kind_of(items, depth + 1)))
    return tuple(kind) if is_complete else (*kind, OTHER)


def is_readable(kind: Kind) -> bool:
    return OTHER not in kind and all(
        is_readable(part) for option in kind if type(option) is tuple for part in option[1:]
    )


def kind_of_values(table: dict[Any, Any]) -> Kind:
    return kind_of(table.values())


def packed(container: Any) -> Blob:
    """The items in order, a dictionary's keys and values in turn, with room to build a table of them."""
    items = list(chain.from_iterable(container.items()) if isinstance(container, dict) else container)
    data = marshal.dumps(items, 2)
    return Blob(data, ROOM_PER_BYTE * len(data) + ROOM_PER_ITEM * (len(items) + ROOM_SPARE))


def translations(table: dict[int, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A table for `str.translate` as groups of characters, and what each group's become."""
    groups: dict[str, str] = {}
    for code, new in table.items():
        new = chr(new) if type(new) is int else "" if new is None else "" + new
        groups[new] = groups.get(new, "") + chr(code)
    if type(table) is not dict or len(groups) > 32:
        raise ValueError
    return tuple(groups.values()), tuple(groups)
