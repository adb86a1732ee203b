"""Values in version 2 of `marshal`'s format, which is how they pass between native code and CPython."""

from typing import Any

from sengi.compiler.kinds import Kind
from sengi.compiler.primitives import Bail, refuse, routine
from sengi.compiler.runtime.lists import List, Nested, new_list
from sengi.compiler.runtime.memory import copy
from sengi.compiler.runtime.tables import Dict, Set, new_table
from sengi.compiler.runtime.text import Bytes, Text
from sengi.compiler.words import (
    below,
    bits_of,
    choose,
    from_bits,
    load8,
    load16,
    load32,
    load64,
    load_signed32,
    store8,
    store16,
    store32,
    store64,
)

IS_NATIVE = True

NONE, FALSE, TRUE, INT, LONG, FLOAT, STR, BYTES, TUPLE, LIST, ELLIPSIS = b"NFTilgus([."
SET, DICT, DICT_END = b"<{0"
HEADER = 5  # a tag and a 32-bit length


def need(at: int, size: int, limit: Any) -> None:
    """Bail out unless there is room, or no limit. The padding takes the few bytes that are not asked for."""
    if limit is not None and at + size > limit:
        raise Bail


def put_value(at: int, value: Any, limit: Any) -> int:
    """Returns the address after it."""
    kind = type(value)
    if kind is str or kind is bytes:
        need(at, value.size, limit)
        copy(_put_header(at, STR if kind is str else BYTES, value.size), value.address, value.size)
        end: int = at + HEADER + value.size
        return end
    need(at, 0, limit)
    if kind is int:
        return put_int(at, value)
    if kind is float:
        store8(at, FLOAT)
        store64(at + 1, bits_of(value))
        return at + 9
    if value is None or kind is bool:
        store8(at, NONE if value is None else choose(value, TRUE, FALSE))
        return at + 1
    if kind is dict and isinstance(value, Dict):
        return _put_dict(at, value, limit)
    if (kind is not tuple and kind is not list) or isinstance(value, Nested):
        refuse(f"writing or formatting a {kind.__name__} is not compiled")
    header, count = at, 0
    at += HEADER
    for item in value:
        at = put_value(at, item, limit)
        count += 1
    store8(header, TUPLE if kind is tuple else LIST)
    store32(header + 1, count)
    return at


def _put_dict(at: int, table: Dict, limit: Any) -> int:
    store8(at, DICT)
    at += 1
    for entry in table.entries():
        at = put_value(put_value(at, table.key_at(entry), limit), table.value_at(entry), limit)
    need(at, 0, limit)
    store8(at, DICT_END)
    return at + 1


def _put_header(at: int, tag: int, size: int) -> int:
    store64(at, size << 8 | tag)
    return at + HEADER


def put_int(at: int, number: int) -> int:
    if below(number + (1 << 31), 1 << 32):
        return _put_header(at, INT, number)
    return _put_long(at, number)


@routine
def _put_long(at: int, number: int) -> int:
    """Digits of 15 bits, least first. Their count has the sign."""
    rest, count = choose(number < 0, -number, number), 0
    while rest:
        store16(at + HEADER + 2 * count, rest & 0x7FFF)
        rest >>= 15
        count += 1
    store8(at, LONG)
    store32(at + 1, choose(number < 0, -count, count))
    return at + HEADER + 2 * count


def read_int(at: int) -> tuple[int, int]:
    """An integer, and the address after it. Bails out on anything else."""
    if load8(at) != INT:
        return _read_long(at)
    return load_signed32(at + 1), at + HEADER


@routine
def _read_long(at: int) -> tuple[int, int]:
    signed = load_signed32(at + 1)
    count = choose(signed < 0, -signed, signed)
    if load8(at) != LONG or count > 5 or (count == 5 and load16(at + HEADER + 8) > 7):
        raise Bail
    number = place = 0
    while place < count:
        number |= load16(at + HEADER + 2 * place) << 15 * place
        place += 1
    return choose(signed < 0, -number, number), at + HEADER + 2 * count


def read_value(at: int, kind: Kind, is_outside: bool = False) -> tuple[Any, int]:
    """A value, and the address after it. Bails out if it is not of this kind."""
    tag, size = load8(at), load32(at + 1)
    for option in kind:
        if option == "str" and tag == STR:
            return Text(at + HEADER, size, False), at + HEADER + size
        if option == "bytes" and tag == BYTES:
            return Bytes(at + HEADER, size, True), at + HEADER + size
        if option == "int" and (tag in (INT, LONG)):
            return read_int(at)
        if option == "float" and tag == FLOAT:
            return from_bits(load64(at + 1)), at + 9
        if option == "bool" and (tag in (TRUE, FALSE)):
            return tag == TRUE, at + 1
        if option == "NoneType" and tag == NONE:
            return None, at + 1
        if option[0] == "tuple" and tag == TUPLE and size == len(option) - 1:
            return _read_tuple(at + HEADER, option[1:], is_outside)
        if option[0] == "list" and tag == LIST:
            return read_list(at, option[1], is_outside)
        if option[0] == "set" and tag == SET:
            return _read_set(at, option[1], is_outside)
        if option[0] == "dict" and tag == DICT:
            return _read_dict(at + 1, option[1], option[2], is_outside)
    raise Bail


def _read_tuple(at: int, kinds: tuple[Kind, ...], is_outside: bool) -> tuple[Any, int]:
    items: tuple[Any, ...] = ()
    for kind in kinds:
        item, at = read_value(at, kind, is_outside)
        items += (item,)
    return items, at


def read_list(at: int, kind: Kind, is_outside: bool) -> tuple[List, int]:
    items, count = new_list(is_outside), load32(at + 1)
    at += HEADER
    while len(items) < count:
        item, at = read_value(at, kind, is_outside)
        items.push(item)
    return items, at


def _read_set(at: int, kind: Kind, is_outside: bool) -> tuple[Any, int]:
    members, count = new_table(Set, is_outside), load32(at + 1)
    members.lose_order()
    at += HEADER
    while len(members) < count:
        member, at = read_value(at, kind, is_outside)
        members.store(member, None)
    return members, at


def _read_dict(at: int, key_kind: Kind, value_kind: Kind, is_outside: bool) -> tuple[Any, int]:
    table = new_table(Dict, is_outside)
    while load8(at) != DICT_END:
        key, at = read_value(at, key_kind, is_outside)
        value, at = read_value(at, value_kind, is_outside)
        table.store(key, value, 4)
    return table, at + 1


def skip_value(at: int) -> int:
    """The address after any value that the shuffle holds."""
    left, open_dicts = 1, 0  # a dict has an end mark, and no count
    while left or open_dicts:
        tag, size = load8(at), load_signed32(at + 1)
        left -= choose(open_dicts == 0, 1, 0)
        if tag in (STR, BYTES):
            at += HEADER + size
        elif tag == INT:
            at += HEADER
        elif tag == FLOAT:
            at += 9
        elif tag in (TUPLE, LIST):
            at += HEADER
            left += choose(open_dicts == 0, size, 0)
        elif tag == LONG:
            at += HEADER + 2 * choose(size < 0, -size, size)
        else:
            open_dicts += choose(tag == DICT, 1, 0) - choose(tag == DICT_END, 1, 0)
            at += 1
    return at
