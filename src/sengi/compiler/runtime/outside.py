"""Native copies of the lists, sets and dictionaries outside the function. Each task builds them on first use."""

from typing import Any

from sengi.compiler.guards import MISSING
from sengi.compiler.kinds import (
    Kind,
    is_readable,
    kind_of,
    kind_of_items,
    kind_of_values,
    packed,
)
from sengi.compiler.primitives import (
    ItemShape,
    adapts,
    cold,
    derive,
    get,
    is_outside,
    known,
    new_item_shape,
    per_task,
    put,
    refuse,
)
from sengi.compiler.runtime.lists import List, list_of, new_list
from sengi.compiler.runtime.memory import LIMIT, TOP
from sengi.compiler.runtime.serial import read_value
from sengi.compiler.runtime.tables import Dict, Set, new_table
from sengi.compiler.runtime.text import Text
from sengi.compiler.words import load64, store64
from sengi.memory import PADDING

IS_NATIVE = True

_SPARSE = 256  # entries at least, since it is searched often and collisions are hard to predict


@adapts("builtins.list")
def as_list(items: Any) -> Any:
    if not is_outside(items) and not known(items):
        return list_of(items)
    return _copy_of(items, List, _checked(derive(kind_of_items, items)), ())


def as_table(table: Any) -> Any:
    """A dictionary for a dictionary, and a set for anything else."""
    if isinstance(table, Dict):
        return table
    if not is_outside(table) and not known(table):
        refuse("this is not compiled for a JSON object")
    if isinstance(table, dict):
        return _copy_of(table, Dict, _checked(derive(kind_of, table)), _checked(derive(kind_of_values, table)))
    return _copy_of(table, Set, _checked(derive(kind_of, table)), ())


def _checked(kind: Any) -> Any:
    if kind is MISSING or not is_readable(kind):
        refuse(
            "a table is compiled if it holds only None, numbers, str, bytes, and tuples, lists, sets and dicts of these"
        )
    return kind


def _copy_of(container: Any, record: Any, kind: Kind, value_kind: Kind) -> Any:
    """It lives in the room behind the packed items, whose first word is its address once it has been built."""
    blob = per_task(packed, container, record is List)
    shapes = (new_item_shape(True),) if record is List else (new_item_shape(True), new_item_shape(True))
    if not load64(blob.end() + PADDING):
        _build(blob, record, shapes, kind, value_kind)
    return record(load64(blob.end() + PADDING), *shapes)


@cold
def _build(blob: Text, record: Any, shapes: tuple[ItemShape, ...], kind: Kind, value_kind: Kind) -> None:
    room, at = blob.end() + PADDING, blob.address
    arena = get(TOP), get(LIMIT)
    put(TOP, room + 16)
    put(LIMIT, room + load64(room + 8))
    copy = record(new_list().header if record is List else new_table(record).header, *shapes)
    while at < blob.end():
        item, at = read_value(at, kind, True)
        if record is List:
            copy.push(item)
        else:
            value, at = read_value(at, value_kind, True) if record is Dict else (None, at)
            copy.store(item, value, _SPARSE)
    store64(room, copy.header)
    put(TOP, arena[0])
    put(LIMIT, arena[1])
