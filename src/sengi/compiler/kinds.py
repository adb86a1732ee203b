"""Describing the types in a sample of plain data, so that native code can be compiled to read such data.

A kind is a tuple of alternatives. Each is a type's name, `("list", kind)`, `("tuple", kind, kind, ...)`, or
`OTHER` for what native code cannot read. A table from outside may also hold `("set", kind)` and `("dict", kind, kind)`.
"""

from __future__ import annotations

import marshal
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from sengi.compiler.program import Blob

Kind = tuple[Any, ...]

OTHER = "other"
MOST_UNROLLED = 12

_ROOM_PER_BYTE, _ROOM_PER_ITEM, _ROOM_SPARE = 64, 512, 256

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


def is_immutable(kind: Kind) -> bool:
    containers = [option for option in kind if type(option) is tuple]
    return OTHER not in kind and all(name == "tuple" and all(map(is_immutable, parts)) for name, *parts in containers)


def kind_of_items(items: Collection[Any], depth: int = 0) -> Kind:
    """Like `kind_of`, for the items of a table from outside, which may be tables in turn."""
    if depth == _DEEPEST or {dict, set}.isdisjoint(map(type, items)):
        return kind_of(items)
    kind = kind_of([item for item in items if type(item) not in (dict, set)])
    if sets := [item for item in items if type(item) is set]:
        kind += (("set", kind_of(list(chain.from_iterable(sets)))),)
    if tables := [item for item in items if type(item) is dict]:
        values = list(chain.from_iterable(map(dict.values, tables)))
        kind += (("dict", kind_of(list(chain.from_iterable(tables))), kind_of_items(values, depth + 1)),)
    return kind


def kind_of_values(table: dict[Any, Any]) -> Kind:
    return kind_of_items(table.values())


def is_few_objects(container: Any) -> bool:
    """Whether a loop over it is better written out for each item, as for a short list of compiled patterns."""
    items = container.values() if isinstance(container, dict) else container
    return len(items) <= MOST_UNROLLED and not is_readable(kind_of_items(items))


def pairs_of(table: dict[Any, Any]) -> tuple[Any, ...]:
    return tuple(table.items())


def packed(container: Any, for_list: bool) -> Blob:
    """The items in order, or a dictionary's keys and values in turn, with room to build a table of them.

    A list may be both indexed and searched. Asking with and without `for_list` gives each of the two a room of its own.
    """
    if isinstance(container, dict):
        data = marshal.dumps(container if type(container) is dict else dict(container.items()), 2)[1:-1]
    else:
        data = marshal.dumps(list(container), 2)[5:]
    inner_tables = sum(data.count(tag) for tag in (b"{", b"<") if tag in data)  # at most
    items = 2 * len(container) + 4 * inner_tables + _ROOM_SPARE
    return Blob(data, _ROOM_PER_BYTE * len(data) + _ROOM_PER_ITEM * items)


def translations(table: dict[int, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A table for `str.translate` as groups of characters, and what each group's become."""
    groups: dict[str, str] = {}
    for code, new in table.items():
        new = chr(new) if type(new) is int else "" if new is None else "" + new
        groups[new] = groups.get(new, "") + chr(code)
    if type(table) is not dict or len(groups) > 32:
        raise ValueError
    return tuple(groups.values()), tuple(groups)
