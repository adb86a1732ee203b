"""Hadoop's common Writable classes, as Python values. Decoding raises `ValueError` or `struct.error` on bad bytes."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

JAVA_PACKAGE = "org.apache.hadoop.io."

_ONE_BYTE = [number.to_bytes() for number in range(128)]


class Writable(NamedTuple):
    name: str
    types: tuple[type, ...]
    """The Python types that it can be written from."""
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    show: Callable[[Any], str] = str
    """What Java's `toString` gives."""


def encode_vint(number: int) -> bytes:
    if 0 <= number < 128:
        return _ONE_BYTE[number]
    if -112 <= number < 0:
        return number.to_bytes(signed=True)
    magnitude = ~number if number < 0 else number
    size = (magnitude.bit_length() + 7) // 8
    return ((-120 if number < 0 else -112) - size).to_bytes(signed=True) + magnitude.to_bytes(size)


def vint_size(first: int) -> int:
    """The length of the variable-length integer that starts with this byte."""
    return 1 if not 0x80 <= first < 0x90 else 9 - first % 8


def decode_vint(data: bytes) -> int:
    if not data or len(data) != vint_size(data[0]):
        raise ValueError("a variable-length integer has the wrong length")
    if len(data) == 1:
        return int.from_bytes(data, signed=True)
    magnitude = int.from_bytes(data[1:])
    return ~magnitude if data[0] < 0x88 else magnitude


def decode_vints(data: bytes) -> list[int]:
    if data.isascii():
        return list(data)
    numbers, at = [], 0
    while at < len(data):
        start, at = at, at + vint_size(data[at])
        numbers.append(decode_vint(data[start:at]))
    return numbers


def text(errors: str) -> Writable:
    """`Text`, which treats bytes that are not UTF-8 as `errors` says."""

    def encode(value: str | bytes) -> bytes:
        data = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
        return encode_vint(len(data)) + data

    def decode(data: bytes) -> str:
        if 0 < len(data) <= 128 and data[0] == len(data) - 1:
            return data[1:].decode("utf-8", errors)
        start = vint_size(data[0]) if data else 0
        if decode_vint(data[:start]) != len(data) - start:
            raise ValueError("a Text has the wrong length")
        return data[start:].decode("utf-8", errors)

    return Writable("Text", (str, bytes), encode, decode)


def _decode_bytes(data: bytes) -> bytes:
    if int.from_bytes(data[:4]) != len(data) - 4:
        raise ValueError("a BytesWritable has the wrong length")
    return data[4:]


def _decode_null(data: bytes) -> None:
    if data:
        raise ValueError("a NullWritable is not empty")


def _fixed(name: str, code: str, types: tuple[type, ...], show: Callable[[Any], str] = str) -> Writable:
    layout = struct.Struct(f">{code}")
    unpack = layout.unpack
    return Writable(name, types, layout.pack, lambda data: unpack(data)[0], show)


def _variable(name: str, bits: int) -> Writable:
    def encode(number: int) -> bytes:
        if not -(1 << bits - 1) <= number < 1 << bits - 1:
            raise OverflowError
        return encode_vint(number)

    return Writable(name, (int,), encode, decode_vint)


def _show_double(number: float) -> str:
    if not math.isfinite(number):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(number)]
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, _, exponent = _shortest(number, float).partition("e")
    return f"{digits}E{int(exponent)}"


def _show_float(number: float) -> str:
    if math.isfinite(number):
        number = float(_shortest(number, lambda spelt: array("f", [float(spelt)])[0]))
    return _show_double(number)


def _shortest(number: float, parse: Callable[[str], float]) -> str:
    return next(spelt for places in range(1, 17) if parse(spelt := f"{number:.{places}e}") == number)


# Of those that take a Python type, the first is the one that it is written as by default.
_ALL = (
    Writable("NullWritable", (type(None),), lambda _: b"", _decode_null, lambda _: "(null)"),
    Writable(
        "BytesWritable", (bytes,), lambda data: len(data).to_bytes(4) + data, _decode_bytes, lambda data: data.hex(" ")
    ),
    text("strict"),
    _fixed("BooleanWritable", "?", (bool,), lambda flag: str(flag).lower()),
    _fixed("LongWritable", "q", (int,)),
    _fixed("IntWritable", "i", (int,)),
    _fixed("ShortWritable", "h", (int,)),
    _fixed("ByteWritable", "b", (int,)),
    _variable("VLongWritable", 64),
    _variable("VIntWritable", 32),
    _fixed("DoubleWritable", "d", (float, int), _show_double),
    _fixed("FloatWritable", "f", (float, int), _show_float),
)
NAMES = ", ".join(writable.name for writable in _ALL)


def named(java_class: str, errors: str = "strict") -> Writable | None:
    name = java_class.removeprefix(JAVA_PACKAGE)
    return text(errors) if name == "Text" else next((writable for writable in _ALL if writable.name == name), None)


def for_value(value: object) -> Writable | None:
    return next((writable for writable in _ALL if isinstance(value, writable.types)), None)
