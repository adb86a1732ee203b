"""Native copies of the lists, sets and dictionaries outside the function. Each task builds them on first use."""

from typing import Any

from sengi.compiler.guards import MISSING
from sengi.compiler.kinds import (
    ROOM_PER_BYTE,
    ROOM_PER_ITEM,
    ROOM_SPARE,
    Kind,
    is_readable,
    kind_of,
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
    load32,
    load64,
    new_item_shape,
    per_task,
    put,
    refuse,
    store64,
)
from sengi.compiler.runtime.lists import List, list_of, new_list
from sengi.compiler.runtime.memory import LIMIT, TOP
from sengi.compiler.runtime.serial import HEADER, read_value
from sengi.compiler.runtime.tables import Dict, Set, new_table
from sengi.compiler.runtime.text import Text
from sengi.memory import PADDING

IS_NATIVE = True


@adapts("builtins.list")
def as_list(items: Any) -> Any:
    if not is_outside(items) and not known(items):
        return list_of(items)
    return _copy_of(items, List, _checked(derive(kind_of, items)), ())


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
        refuse("a table is compiled if it holds only None, numbers, str, bytes, and tuples and lists of these")
    return kind


def _copy_of(container: Any, record: Any, kind: Kind, value_kind: Kind) -> Any:
    """It lives in the room behind the packed items, whose first word is its address once it has been built."""
    blob = per_task(packed, container)
    shapes = (new_item_shape(True),) if record is List else (new_item_shape(True), new_item_shape(True))
    if not load64(blob.end() + PADDING):
        _build(blob, record, shapes, kind, value_kind)
    return record(load64(blob.end() + PADDING), *shapes)


@cold
def _build(blob: Text, record: Any, shapes: tuple[ItemShape, ...], kind: Kind, value_kind: Kind) -> None:
    room, at, count = blob.end() + PADDING, blob.address + HEADER, load32(blob.address + 1)
    arena = get(TOP), get(LIMIT)
    put(TOP, room + 8)
    put(LIMIT, room + ROOM_PER_BYTE * blob.size + ROOM_PER_ITEM * (count + ROOM_SPARE))
    copy = record(new_list().header if record is List else new_table(record).header, *shapes)
    while at < blob.end():
        item, at = read_value(at, kind, True)
        if record is List:
            copy.push(item)
        else:
            value, at = read_value(at, value_kind, True) if record is Dict else (None, at)
            copy.store(item, value)
    store64(room, copy.header)
    put(TOP, arena[0])
    put(LIMIT, arena[1])
