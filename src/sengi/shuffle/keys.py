"""What may be a key, how keys sort, and which partition each goes to.

A key is encoded so that byte order is key order, which gives one sort and one merge for every type:

    None, infinities  a tag
    int               ZERO plus or minus its byte count, then the big-endian magnitude, inverted if negative
    float             its floor as an int, FRACTION, then its bits made to sort (a whole float is an int)
    str, bytes        a tag and the bytes; inside a tuple 00 is escaped as 00 FF, and END follows
    tuple             TUPLE and the items; inside a tuple END follows
"""

from __future__ import annotations

import math
import struct
from typing import Any

END, NONE, MINUS_INFINITY, ZERO = 0, 1, 2, 12  # the nine tags on each side of ZERO are those of numbers
PLUS_INFINITY, STR, BYTES, TUPLE, DESCENDING = 22, 23, 24, 25, 26
FRACTION = ESCAPED = 0xFF

_INVERT = bytes(range(255, -1, -1))
_SIGN, _ALL_BITS = 1 << 63, (1 << 64) - 1
_AS_THEY_ARE = frozenset((str, int, bytes, type(None)))


class Descending:
    """A key, or an item of a tuple key, that sorts in reverse. It prints as its `value`."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = value

    @property
    def value(self) -> Any:
        """Read-only, since the shuffle keeps the key that was written and not a copy."""
        return self._value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Descending) and bool(self.value == other.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"Descending({self.value!r})"

    def __str__(self) -> str:
        return str(self.value)


def canonical(key: Any) -> Any:
    """The plain key that stands for all those equal to it: 1 for 1.0 and True. A plain key comes back as itself."""
    kind = type(key)
    if kind in _AS_THEY_ARE:
        return key
    if isinstance(key, tuple):
        items = tuple(map(canonical, key))
        return key if kind is tuple and all(new is old for new, old in zip(items, key, strict=True)) else items
    if isinstance(key, float):
        if math.isnan(key):
            raise ValueError("NaN cannot be a key, since it equals nothing; skip such records, or use None")
        return int(key) if key.is_integer() else float(key)
    if kind is Descending:
        value = canonical(key.value)
        return key if value is key.value else Descending(value)
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, bytes):
        return bytes(key)
    if hasattr(kind, "__index__"):
        return int(key)
    cure = "make it a tuple" if isinstance(key, list | set | frozenset) else "convert it, with str() for example"
    raise TypeError(f"a key must be None, a number, str, bytes or a tuple of these, not {kind.__name__}; {cure}")


def encode(key: Any) -> bytes:
    """The bytes of a canonical key."""
    kind = type(key)
    if kind is str:
        return b"%c%b" % (STR, key.encode("utf-8", "surrogatepass"))
    if kind is bytes:
        return b"%c%b" % (BYTES, key)
    return _encode_item(key)[:-1] if kind is tuple else _encode_item(key)


def _encode_item(item: Any) -> bytes:
    kind = type(item)
    if kind is str or kind is bytes:
        return encode(item).replace(b"\0", b"\0\xff") + b"\0"
    if kind is int:
        size = (item.bit_length() + 7) // 8
        body = abs(item).to_bytes(size, "big")
        if size > 8:
            body, size = size.to_bytes(4, "big") + body, 9
        return b"%c%b" % ((ZERO + size, body) if item >= 0 else (ZERO - size, body.translate(_INVERT)))
    if kind is tuple:
        return b"%c%b\0" % (TUPLE, b"".join(map(_encode_item, item)))
    if item is None:
        return b"%c" % NONE
    if kind is Descending:
        return b"%c%b" % (DESCENDING, (_encode_item(item.value) + b"\0").translate(_INVERT))
    if math.isinf(item):
        return b"%c" % (PLUS_INFINITY if item > 0 else MINUS_INFINITY)
    ordered = _float_bits(item) ^ (_SIGN if item > 0 else _ALL_BITS)
    return _encode_item(math.floor(item)) + struct.pack(">BQ", FRACTION, ordered)


def decode(data: bytes) -> Any:
    if data[0] == STR:
        return data[1:].decode("utf-8", "surrogatepass")
    return data[1:] if data[0] == BYTES else _decode_item(data + b"\0", 0)[0]


def _decode_item(data: bytes, at: int) -> tuple[Any, int]:
    tag, at = data[at], at + 1
    if tag in (STR, BYTES):
        end = data.index(END, at)
        while data[end + 1] == ESCAPED:
            end = data.index(END, end + 2)
        return decode(data[at - 1 : end].replace(b"\0\xff", b"\0")), end + 1
    if tag == TUPLE:
        items = []
        while data[at] != END:
            item, at = _decode_item(data, at)
            items.append(item)
        return tuple(items), at + 1
    if tag == DESCENDING:
        item, size = _decode_item(data[at:].translate(_INVERT), 0)
        return Descending(item), at + size + 1
    if tag in (NONE, MINUS_INFINITY, PLUS_INFINITY):
        return {NONE: None, MINUS_INFINITY: -math.inf, PLUS_INFINITY: math.inf}[tag], at

    def magnitude(size: int) -> int:
        body = data[at : at + size]
        return int.from_bytes(body.translate(_INVERT) if tag < ZERO else body, "big")

    size = abs(tag - ZERO)
    if size > 8:
        size = magnitude(4)
        at += 4
    if data[at + size] != FRACTION:
        return magnitude(size) * (-1 if tag < ZERO else 1), at + size
    at += size + 1
    bits = int.from_bytes(data[at : at + 8], "big") ^ (_ALL_BITS if tag < ZERO else _SIGN)
    return struct.unpack(">d", bits.to_bytes(8, "big"))[0], at + 8


def default_partition(key: Any, count: int) -> int:
    """Hadoop's HashPartitioner."""
    return (_hash(canonical(key)) & 0x7FFFFFFF) % count


def _hash(key: Any) -> int:
    """Hadoop's hash of Text, LongWritable, DoubleWritable and NullWritable, and Java's of a list. 32 bits count."""
    if isinstance(key, str | bytes | tuple):
        total = 1
        for part in map(_hash, key) if isinstance(key, tuple) else memoryview(encode(key))[1:].cast("b"):
            total = (31 * total + part) & 0xFFFFFFFF
        return total
    if isinstance(key, Descending):
        return _hash(key.value)
    return _float_bits(key) if isinstance(key, float) else key or 0


def _float_bits(number: float) -> int:
    return int.from_bytes(struct.pack(">d", number), "big")
