"""Checking a whole JSON document, and noting where its members are.

Anything that is not plain, valid JSON bails out, so every error is CPython's own.
"""

from sengi.compiler.primitives import Bail, cold, routine
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.memory import allocate, append, low_bits
from sengi.compiler.runtime.strings import append_code
from sengi.compiler.runtime.text import Text, any_of, find_text, has_code, is_at
from sengi.compiler.vectors import range_mask
from sengi.compiler.words import below, choose, load8, load64, smaller, store64, trailing_zeros

IS_NATIVE = True

# A node for each value, in the order of the text. That of an object or array is followed by those of its members.
KEY, KEY_SIZE, TYPE, START, SIZE, NEXT, NODE_SIZE = 0, 8, 16, 24, 32, 40, 48
OBJECT, ARRAY, STRING, ESCAPED, INT, FLOAT, TRUE, FALSE, NULL = range(9)
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY, _QUOTE, _BACKSLASH, _COMMA, _COLON = b'{}[]"\\,:'
_SIMPLE_ESCAPES = of_characters('"\\/bfnrt')
_HEXADECIMAL = ((48, 57), (65, 70), (97, 102))
_DEEPEST, _LONGEST_NUMBER = 100, 60


@routine
def scan(at: int, end: int) -> int:
    """The first node. While an object or array is open, its `NEXT` is the node of the one around it."""
    first, parent, depth, has_odd_keys = allocate(0), 0, 0, False
    while True:
        node = allocate(NODE_SIZE)
        byte, at = _peek(at, end)
        if parent and load64(parent + TYPE) == OBJECT:
            if byte != _QUOTE:
                raise Bail
            key, (at, is_escaped) = at + 1, _string_end(at + 1, end)
            store64(node + KEY, key)
            store64(node + KEY_SIZE, at - key)
            has_odd_keys |= is_escaped
            byte, at = _peek(at + 1, end)
            if byte != _COLON:
                raise Bail
            byte, at = _peek(at + 1, end)
        else:
            store64(node + KEY_SIZE, 0)  # it has no key to unescape
        if byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            _describe(node, OBJECT if byte == _OPEN_OBJECT else ARRAY, at, at)
            store64(node + NEXT, parent)
            parent, depth = node, depth + 1
            if depth > _DEEPEST:
                raise Bail
            closing = byte + 2
            byte, at = _peek(at + 1, end)
            if byte != closing:
                continue
        else:
            at = scan_scalar(node, byte, at, end)
            store64(node + NEXT, node + NODE_SIZE)
        while True:
            byte, at = _peek(at, end)
            if not parent:
                if at < end:
                    raise Bail
                if has_odd_keys:
                    _unescape_keys(first, allocate(0))
                return first
            at += 1
            if byte == _COMMA:
                break
            if byte != (_CLOSE_OBJECT if load64(parent + TYPE) == OBJECT else _CLOSE_ARRAY):
                raise Bail
            closed, parent, depth = parent, load64(parent + NEXT), depth - 1
            store64(closed + NEXT, allocate(0))


def _peek(at: int, end: int) -> tuple[int, int]:
    """The next byte that is not white space, or 0 at the end, and its address."""
    while at < end:
        byte = load8(at)
        if byte > 32 or (byte != 32 and byte != 9 and byte != 10 and byte != 13):
            return byte, at
        at += 1
    return 0, end


def _string_end(at: int, end: int) -> tuple[int, bool]:
    is_escaped = False
    while at < end:
        special = (
            range_mask(at, _QUOTE, _QUOTE, 32) | range_mask(at, _BACKSLASH, _BACKSLASH, 32) | range_mask(at, 0, 31, 32)
        )
        if not special:
            at += 32
            continue
        at += trailing_zeros(special)
        if at < end and load8(at) == _QUOTE:
            return at, is_escaped
        is_escaped, at = True, _escape_end(at)
    raise Bail


@cold
def _escape_end(at: int) -> int:
    if load8(at) == _BACKSLASH and has_code(_SIMPLE_ESCAPES, load8(at + 1)):
        return at + 2
    if load8(at) != _BACKSLASH or load8(at + 1) != ord("u") or ~any_of(at + 2, _HEXADECIMAL) & 15:
        raise Bail
    return at + 6


def scan_scalar(node: int, byte: int, at: int, end: int) -> int:
    if byte == _QUOTE:
        stop, is_escaped = _string_end(at + 1, end)
        _describe(node, ESCAPED if is_escaped else STRING, at + 1, stop)
        return stop + 1
    if byte > ord("9"):
        for word, kind in (("true", TRUE), ("false", FALSE), ("null", NULL)):
            if is_at(at, word) and at + len(word) <= end:  # type: ignore[arg-type]
                _describe(node, kind, at, at + len(word))
                return at + len(word)
        raise Bail
    digits = range_mask(at, ord("0"), ord("9")) & low_bits(smaller(end - at, _LONGEST_NUMBER))
    whole = 1 if byte == ord("-") else 0
    place = whole_end = _after_digits(digits, whole)
    if load8(at + whole) == ord("0") and place > whole + 1:
        raise Bail
    if at + place < end and load8(at + place) == ord("."):
        place = _after_digits(digits, place + 1)
    if at + place < end and load8(at + place) | 32 == ord("e"):
        sign = load8(at + place + 1)
        place = _after_digits(digits, place + (2 if sign == ord("+") or sign == ord("-") else 1))
    _describe(node, INT if place == whole_end else FLOAT, at, at + place)
    return at + place


def _after_digits(digits: int, place: int) -> int:
    count = trailing_zeros(~(digits >> place))
    if not count:
        raise Bail
    return place + count


def _describe(node: int, kind: int, start: int, end: int) -> None:
    store64(node + TYPE, kind)
    store64(node + START, start)
    store64(node + SIZE, end - start)


@cold
def _unescape_keys(node: int, end: int) -> None:
    while node < end:
        if load64(node + KEY_SIZE):
            key = unescaped(load64(node + KEY), load64(node + KEY_SIZE))
            store64(node + KEY, key.address)
            store64(node + KEY_SIZE, key.size)
        node += NODE_SIZE


@routine
def unescaped(at: int, size: int) -> Text:
    start, end = allocate(0), at + size
    while (slash := find_text("\\", at, end)) >= 0:  # type: ignore[arg-type]
        append(at, slash - at)
        code, at = load8(slash + 1), slash + 2
        if code == ord("u"):
            code, at = _hexadecimal(at), at + 4
            if below(code - 0xD800, 0x400) and at < end and is_at(at, "\\u"):  # type: ignore[arg-type]
                low = _hexadecimal(at + 2) - 0xDC00
                if below(low, 0x400):
                    code, at = 0x10000 + ((code - 0xD800) << 10) + low, at + 6
        else:
            for letter, meaning in ((98, 8), (102, 12), (110, 10), (114, 13), (116, 9)):  # b f n r t
                code = choose(code == letter, meaning, code)
        append_code(code)
    append(at, end - at)
    return Text(start, allocate(0) - start, False)


def _hexadecimal(at: int) -> int:
    code = 0
    for place in range(4):
        code = code * 16 + (load8(at + place) & 15) + 9 * (load8(at + place) >> 6)
    return code
