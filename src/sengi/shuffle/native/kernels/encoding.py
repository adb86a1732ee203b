"""Keys in the encoding of `shuffle.keys`, for the types that are common. CPython does the rest."""

from typing import Any, ClassVar

from sengi.compiler.kinds import Kind
from sengi.compiler.primitives import Bail, Record, escape, refuse, replaces
from sengi.compiler.runtime import serial
from sengi.compiler.runtime.arithmetic import floor, is_finite, is_integer
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.memory import allocate, copy
from sengi.compiler.runtime.serial import need
from sengi.compiler.runtime.text import Bytes, Text, find_near_member, is_short_ascii, is_str
from sengi.compiler.words import (
    below,
    bits_of,
    choose,
    from_bits,
    larger,
    leading_zeros,
    load8,
    load16,
    load64,
    load_signed8,
    store8,
    store64,
    swap_bytes,
)
from sengi.shuffle.keys import BYTES, DESCENDING, END, ESCAPED, FRACTION, NONE, STR, TUPLE, ZERO, Descending
from sengi.shuffle.native.states import PAIR_HEADER, SMALL, SMALL_INT

IS_NATIVE = True

_NUL = of_characters("\0")


def put_key(at: int, key: Any, limit: int, is_inner: bool = False) -> int:
    """Returns the address after it. Raises `NotImplementedError` for a key that only CPython can encode."""
    kind = type(key)
    if kind is str or kind is bytes:
        need(at, key.size, limit)
        store8(at, STR if kind is str else BYTES)
        copy(at + 1, key.address, key.size)
        if is_inner and find_near_member(_NUL, key.address, key.end(), True) < key.end():
            raise NotImplementedError
        return _closed(at + 1 + key.size, is_inner)
    need(at, 0, limit)
    if kind is int:
        return _put_number(at, key)
    if kind is float:
        return _put_fraction(at, key)
    if kind is bool:
        raise NotImplementedError
    if kind is Descending:
        return _put_inverted(at, _closed(put_key(at + 1, key.value, limit, True), True))
    if key is not None and kind is not tuple:
        refuse(f"a {kind.__name__} as a key is not compiled")
    store8(at, NONE if key is None else TUPLE)
    at += 1
    for item in () if key is None else key:
        at = put_key(at, item, limit, True)
    return at if key is None else _closed(at, is_inner)


def small_pair(key: Any, value: Any) -> Any:
    """The one word that stages them, or 0."""
    if type(value) is not int or not below(value + (1 << 31), 1 << 32):
        return 0
    if is_str(key) and key.size < SMALL_INT:
        return value << 32 | SMALL | key.size << 16 | load16(key.address) & ~(-1 << 8 * key.size)
    return value << 32 | SMALL | SMALL_INT << 16 | key if type(key) is int and below(key, 1 << 16) else 0


def put_small_key(at: int, code: int) -> int:
    """Returns the address after it."""
    if code >> 16 == SMALL_INT:
        return _put_number(at, code & 0xFFFF)
    store64(at, (code & 0xFFFF) << 8 | STR)
    return at + 1 + (code >> 16)


def _closed(at: int, is_inner: bool) -> int:
    if is_inner:
        store8(at, END)
    return at + 1 if is_inner else at


class _Descending(Record):
    stands_for: ClassVar[type] = Descending
    inner: Any

    @property
    def value(self) -> Any:
        return self.inner


@replaces("sengi.shuffle.keys.Descending")
def _descending(value: Any) -> _Descending:
    return _Descending(escape(value))


def _put_inverted(at: int, end: int) -> int:
    store8(at, DESCENDING)
    while (at := at + 1) < end:
        store8(at, ~load8(at))
    return end


def _put_fraction(at: int, number: float) -> int:
    if not is_finite(number) or is_integer(number):  # which is one key with the int, and keeps its own spelling
        raise NotImplementedError
    at = _put_number(at, floor(number))
    store8(at, FRACTION)
    store64(at + 1, swap_bytes(bits_of(number) ^ choose(number > 0.0, -1 << 63, -1)))
    return at + 9


def _put_number(at: int, number: int) -> int:
    magnitude = choose(number < 0, -number, number)
    size = (71 - leading_zeros(magnitude)) >> 3
    store8(at, ZERO + choose(number < 0, -size, size))
    store64(at + 1, swap_bytes(choose(number < 0, ~magnitude, magnitude) << ((64 - 8 * size) & 63)))
    return at + 1 + size


def read_key(at: int, end: int, kind: Kind) -> Any:
    """Bails out if the key is not of this kind."""
    tag = load8(at)
    if "str" in kind and tag == STR:
        return Text(at + 1, end - at - 1, is_short_ascii(at + 1, end - at - 1))
    if "bytes" in kind and tag == BYTES:
        return Bytes(at + 1, end - at - 1, True)
    return _read_item(at, end, kind, False)[0]


def _read_item(at: int, end: int, kind: Kind, is_inner: bool) -> tuple[Any, int]:
    tag = load8(at)
    for option in kind:
        if is_inner and option in ("str", "bytes") and tag == (STR if option == "str" else BYTES):
            stop = _text_end(at, end)
            size = stop - at - 1
            return Text(at + 1, size, False) if option == "str" else Bytes(at + 1, size, True), stop + 1
        if option in ("int", "float") and is_number(tag) and _has_fraction(at, end) == (option == "float"):
            return read_number(at, end) if option == "int" else _read_fraction(at)
        if option[0] == "list" and tag == DESCENDING:  # no key holds a list, so that stands for a Descending
            return _read_inverted(at + 1, end, option[1])
        if option == "NoneType" and tag == NONE:
            return None, at + 1
        if option[0] == "tuple" and tag == TUPLE:
            try:
                return _read_tuple(at + 1, end, option[1:], is_inner)
            except LookupError:
                pass  # perhaps it is one of another length
    raise LookupError


def _number_end(at: int) -> int:
    return at + 1 + larger(load8(at) - ZERO, ZERO - load8(at))


def _has_fraction(at: int, end: int) -> bool:
    return _number_end(at) < end and load8(_number_end(at)) == FRACTION


def _read_fraction(at: int) -> tuple[float, int]:
    bits = swap_bytes(load64(_number_end(at) + 1)) ^ choose(load8(at) < ZERO, -1, -1 << 63)
    return from_bits(bits), _number_end(at) + 9


def _read_inverted(at: int, end: int, kind: Kind) -> tuple[Any, int]:
    start = allocate(end - at)
    for place in range(0, end - at, 8):
        store64(start + place, ~load64(at + place))
    item, stop = _read_item(start, start + end - at, kind, True)
    return _Descending(item), at + stop - start + 1


def prefix_size(key: int, end: int, count: int) -> int:
    """The bytes of a tuple's first `count` items, with its tag. 0 unless those are plain text, integers or `None`."""
    at = key + 1
    try:
        for _ in range(count):
            if load8(key) != TUPLE or at == end:
                return 0
            at = _read_item(at, end, ("str", "bytes", "int", "NoneType"), True)[1]
    except (Bail, LookupError):
        return 0
    return at - key


def _read_tuple(at: int, end: int, kinds: tuple[Kind, ...], is_inner: bool) -> tuple[Any, int]:
    items: tuple[Any, ...] = ()
    for kind in kinds:
        if at == end:
            raise LookupError
        item, at = _read_item(at, end, kind, True)
        items += (item,)
    if load8(at) != END if is_inner else at != end:
        raise LookupError
    return items, at + 1


def _text_end(at: int, end: int) -> int:
    stop = find_near_member(_NUL, at, end, True)
    if stop + 1 < end and load8(stop + 1) == ESCAPED:
        raise Bail
    return stop


def is_number(tag: int) -> bool:
    return below(tag - ZERO + 8, 17)


def read_number(at: int, end: int) -> tuple[int, int]:
    signed = load8(at) - ZERO
    size, word = choose(signed < 0, -signed, signed), swap_bytes(load64(at + 1))
    magnitude = choose(signed < 0, ~word, word) >> (32 - 4 * size) >> (32 - 4 * size)
    at += 1 + size
    if magnitude < 0 or (at < end and load8(at) == FRACTION):
        raise Bail
    return choose(signed < 0, -magnitude, magnitude), at


def refuse_envelope(value: int) -> None:
    """An envelope may hold its key's own spelling, which only CPython can read."""
    if load8(value) == serial.TUPLE and load8(value + serial.HEADER) == serial.ELLIPSIS:
        raise Bail


def hash_partition(at: int, end: int, count: int) -> int:
    """As `keys.default_partition` has it. Bails out on floats and on tuples within tuples."""
    return (_hash_key(at, end) & 0x7FFFFFFF) % count


def _hash_key(at: int, end: int) -> int:
    tag = load8(at)
    if tag in (STR, BYTES):
        return _hash_text(at + 1, end)
    if tag != TUPLE:
        return _hash_item(at, end)[0]
    total, at = 1, at + 1
    while at < end:
        part, at = _hash_item(at, end)
        total = 31 * total + part
    return total


def _hash_item(at: int, end: int) -> tuple[int, int]:
    tag = load8(at)
    if tag in (STR, BYTES):
        return _hash_text(at + 1, _text_end(at, end)), _text_end(at, end) + 1
    if tag != NONE and not is_number(tag):
        raise Bail
    return (0, at + 1) if tag == NONE else read_number(at, end)


def _hash_text(at: int, end: int) -> int:
    total = 1
    while at < end:
        total = 31 * total + load_signed8(at)
        at += 1
    return total


def finish_pair(start: int, value: int, end: int) -> int:
    store64(start, (end - value) << 32 | (value - start - PAIR_HEADER))
    return end
