"""How values cross the shuffle.

Plain values are stored in version 2 of `marshal`'s format: CPython reads it at the speed of C, native code can write
it, and a run of values becomes a list by gaining a header. Any other value, and a key's own spelling where that is
not the canonical one, travels pickled in an envelope: `(..., value, key)`.
"""

from __future__ import annotations

import marshal
import pickle
import struct
from collections.abc import Iterator
from typing import Any

from sengi.shuffle import keys

LIST = ord("[")
HEADER_SIZE = 5  # a tag and a 32-bit little-endian length

SCALARS = frozenset((str, int, float, bool, bytes, type(None)))

_HEADER = struct.Struct("<BI")
_ENVELOPE_MARK = marshal.dumps((..., None, None), 2)[: HEADER_SIZE + 1]

Piece = tuple[Any, list[Any]]
"""A key and some of its values. Neighbouring pieces may have the same key."""


def capture(value: Any) -> Any:
    """The value as it is now, in a form that `dump` accepts."""
    if _is_plain(value):
        return value
    if type(value) is list and SCALARS.issuperset(map(type, value)):
        return value.copy()
    if type(value) is dict and SCALARS.issuperset(map(type, (*value, *value.values()))):
        return value.copy()
    return (..., pickled(value), None)


def capture_pair(key: Any, value: Any) -> tuple[Any, Any]:
    """The canonical key, and the captured value, which carries the key's own spelling if that differs."""
    canonical = keys.canonical(key)
    return canonical, capture(value) if canonical is key else (..., pickled(value), pickled(key))


def dump(values: list[Any]) -> bytes:
    """Captured values, one after another."""
    return marshal.dumps(values, 2)[HEADER_SIZE:]


def load(data: bytes, count: int) -> list[Any]:
    loaded: list[Any] = marshal.loads(_HEADER.pack(LIST, count) + data)
    return loaded


def may_hold_envelope(data: bytes) -> bool:
    return data.find(_ENVELOPE_MARK) >= 0  # `in` first tries its operand as an int, and raises


def open_envelopes(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """The pieces as they were written: each with its first value's own key."""
    for key, values in pieces:
        if _is_envelope(values[0]) and values[0][2]:
            key = pickle.loads(values[0][2])
        yield key, [pickle.loads(value[1]) if _is_envelope(value) else value for value in values]


def _is_envelope(value: Any) -> bool:
    return type(value) is tuple and len(value) == 3 and value[0] is ...


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return SCALARS.issuperset(map(type, value)) or all(map(_is_plain, value))
    return type(value) in SCALARS


def pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):  # its class lives in a function, a script or a notebook
        import cloudpickle

        return bytes(cloudpickle.dumps(value))
