"""`int` and `float` of text. Plain decimals are read eight digits at a time, and CPython is asked about the rest."""

from struct import pack
from typing import Any

from sengi.compiler.primitives import cold, constant_address, refuse, replaces, routine, stack_space
from sengi.compiler.runtime.arithmetic import is_number, real, trunc
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.memory import allocate, copy, low_bits
from sengi.compiler.runtime.strings import trimmed
from sengi.compiler.runtime.text import Text, find_member
from sengi.compiler.vectors import range_mask
from sengi.compiler.words import (
    below,
    bits_of,
    choose,
    from_bits,
    function,
    leading_zeros,
    load8,
    load64,
    smaller,
    store8,
    to_float,
    trailing_zeros,
)

IS_NATIVE = True

_PLUS, _MINUS, _POINT, _ZERO, _NINE = b"+-.09"
_POWERS = pack("<17q", *(10**exponent for exponent in range(17)))
_FLOAT_POWERS = pack("<16d", *(sign * 10**exponent for sign in (1, -1) for exponent in range(8)))
_TENTHS = pack("<2000d", *(sign * (tenths / 10) for sign in (1, -1) for tenths in range(1000)))
_EACH_BYTE = 0x0101010101010101
_TOP_BITS = ~(0x7F * _EACH_BYTE)
_SPACES = of_characters(" \t\n\r\v\f")
_NOT_DECIMAL = of_characters("0123456789+-.eE").others
_NEVER_IN_INT = of_characters("".join(chr(code) for code in range(33, 127) if chr(code) not in "0123456789+-_"))

read_double = function("PyOS_string_to_double", [int, int, int], float)
clear_error = function("PyErr_Clear", [], None)


def _eight_digits(at: int, count: int) -> int:
    unused = 32 - 4 * count
    return _value_of((load64(at) & 0x0F * _EACH_BYTE) << unused << unused)


def _value_of(digits: int) -> int:
    """Of a digit in each byte, the first in the lowest. Each of the two products weighs two pairs of digits."""
    pairs, ends = digits * 10 + (digits >> 8), 0x0000_00FF_0000_00FF
    return (pairs & ends) * (100 | 1_000_000 << 32) + (pairs >> 16 & ends) * (1 | 10_000 << 32) >> 32


def _short_digits(word: int, size: int) -> tuple[int, int]:
    """From 1 to 8 bytes as digits at the top of a word, and 0x80 for each that is no digit."""
    digits = (word ^ _ZERO * _EACH_BYTE) << (64 - 8 * size)
    return digits, (digits + 0x76 * _EACH_BYTE | digits) & _TOP_BITS


def _sign_as_zero(word: int) -> tuple[int, int, bool]:
    """The word with a zero in place of its sign, the size of that sign, and whether it was a minus."""
    is_signed = (word & 0xFF == _MINUS) | (word & 0xFF == _PLUS)
    return choose(is_signed, word & ~0xFF | _ZERO, word), choose(is_signed, 1, 0), word & 0xFF == _MINUS


def _digits(at: int, count: int) -> int:
    """The value of up to 16 digits."""
    if count <= 8:
        return _eight_digits(at, count)
    return _eight_digits(at, count - 8) * 100_000_000 + _eight_digits(at + count - 8, 8)


def _unsigned(text: Text) -> tuple[int, int, bool]:
    """The address and size of what follows the sign, and whether that is a minus."""
    first = load8(text.address)
    skipped = choose((first == _MINUS) | (first == _PLUS), 1, 0)
    return text.address + skipped, text.size - skipped, first == _MINUS


def _plain_int(text: Text) -> tuple[bool, int]:
    at, size, is_negative = _unsigned(text)
    if not below(size - 1, 16) or ~range_mask(at, _ZERO, _NINE, 16) & low_bits(size):
        return False, 0
    return True, choose(is_negative, -_digits(at, size), _digits(at, size))


def parse_int(text: Text) -> int:
    if below(text.size - 1, 8):
        digits, others = _short_digits(load64(text.address), text.size)
        if not others:
            return _value_of(digits)
        word, _, is_negative = _sign_as_zero(load64(text.address))
        digits, others = _short_digits(word, text.size)
        if not others and text.size > 1:
            return choose(is_negative, -_value_of(digits), _value_of(digits))
    return _parse_long_int(text)


@routine
def _parse_long_int(text: Text) -> int:
    is_plain, number = _plain_int(text)
    return number if is_plain else _parse_other_int(text)


@cold
def _parse_other_int(text: Text) -> int:
    bare = trimmed(text, _SPACES, True, True)
    is_plain, number = _plain_int(bare)
    if is_plain:
        return number
    at, size, is_negative = _unsigned(bare)
    if size <= 0 or find_member(_NEVER_IN_INT, at, bare.end(), True) < bare.end():
        raise ValueError
    if size <= 19 and not ~range_mask(at, _ZERO, _NINE) & low_bits(size) and _digits(at, size - 16) < 922:
        number = _digits(at, size - 16) * 10**16 + _digits(at + size - 16, 16)
        return choose(is_negative, -number, number)
    asked: int = ask(("int",), "builtins.int", text)
    return asked


def parse_float(text: Text) -> float:
    """With 15 digits or fewer, one division rounds correctly."""
    if below(text.size - 1, 8):
        word, sign_size, is_negative = _sign_as_zero(load64(text.address))
        digits, others = _short_digits(word, text.size)
        tenths = digits ^ (_POINT ^ _ZERO) << 48
        if not others & ~(0x80 << 48) | tenths & 0x00FF_0000_FFFF_FFFF:
            return _looked_up(tenths >> 32, is_negative)
        point = others >> 7
        is_plain = not others & (others - 1) | (digits ^ point * (_POINT ^ _ZERO)) & point * 0xFF
        if is_plain and text.size - sign_size > choose(others != 0, 1, 0):
            if others:  # the digits before the point move up to it
                digits = (digits & point - 1) << 8 | digits & -(others + others)
            scales = constant_address(_FLOAT_POWERS) + choose(is_negative, 64, 0)
            return to_float(_value_of(digits)) / from_bits(load64(scales + (leading_zeros(others) & 56)))
    return _parse_long_float(text)


def _looked_up(digits: int, is_negative: bool) -> float:
    """Up to 99.9, with one decimal, as ratings and readings are. The bytes are tens, ones, a zero and tenths."""
    tenths = digits * (100 << 24 | 10 << 16 | 1) >> 24 & 0x3FF
    return from_bits(load64(constant_address(_TENTHS) + choose(is_negative, 8000, 0) + 8 * tenths))


def _signed(number: float, is_negative: bool) -> float:
    return from_bits(bits_of(number) | choose(is_negative, 1, 0) << 63)


@routine
def _parse_long_float(text: Text) -> float:
    at, size, is_negative = _unsigned(text)
    if below(size - 1, 15):
        others = ~range_mask(at, _ZERO, _NINE, 16) & low_bits(size)
        point = smaller(trailing_zeros(others), size)
        places = choose(others != 0, size - point - 1, 0)
        if not others & (others - 1) and (not others or load8(at + point) == _POINT) and point + places:
            scale = load64(constant_address(_POWERS) + 8 * places)
            digits = _digits(at, point) * scale + _digits(at + point + 1, places)
            return _signed(to_float(digits) / to_float(scale), is_negative)
    return _parse_other_float(text)


@routine
def _parse_other_float(text: Text) -> float:
    bare = trimmed(text, _SPACES, True, True)
    if bare.size and find_member(_NOT_DECIMAL, bare.address, bare.end(), True) == bare.end():
        start, stopped = allocate(bare.size + 1), stack_space(8)
        copy(start, bare.address, bare.size)
        store8(start + bare.size, 0)
        number: float = read_double(start, stopped, 0)
        if load64(stopped) == start + bare.size:
            return number
        if load64(stopped) == start:
            clear_error()
        raise ValueError
    asked: float = ask(("float",), "builtins.float", text)
    return asked


def _check_convertible(value: Any) -> None:
    if value is None or type(value) in (list, tuple, dict):
        raise TypeError
    if not is_number(value):
        refuse(f"making a number of a {type(value).__name__} is not compiled")


@replaces("builtins.int")
def to_int(value: Any, /, base: Any = None) -> Any:
    if base is not None:
        return ask(("int",), "builtins.int", value, base)
    if type(value) in (str, bytes):
        return parse_int(value)
    _check_convertible(value)
    return trunc(value)


@replaces("builtins.float")
def to_real(value: Any, /) -> Any:
    if type(value) in (str, bytes):
        return parse_float(value)
    _check_convertible(value)
    return real(value)
