"""`json.loads`. One pass checks the whole document and notes where its members are; values are read when asked for.

Anything that is not plain, valid JSON bails out, so every error is CPython's own.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Bail, cold, refuse, replaces, routine
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.lists import Nested, checked_index
from sengi.compiler.runtime.memory import allocate, append, low_bits
from sengi.compiler.runtime.parsing import parse_float, parse_int
from sengi.compiler.runtime.strings import append_code
from sengi.compiler.runtime.tables import LazyDict, dict_of
from sengi.compiler.runtime.text import Text, any_of, find_text, has_code, is_at, is_str
from sengi.compiler.vectors import range_mask
from sengi.compiler.words import below, choose, load8, load64, smaller, store64, trailing_zeros

IS_NATIVE = True

# A node for each value, in the order of the text. That of an object or array is followed by those of its members.
_KEY, _KEY_SIZE, _TYPE, _START, _SIZE, _NEXT, _NODE_SIZE = 0, 8, 16, 24, 32, 40, 48
_OBJECT, _ARRAY, _STRING, _ESCAPED, _INT, _FLOAT, _TRUE, _FALSE, _NULL = range(9)
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY, _QUOTE, _BACKSLASH, _COMMA, _COLON = b'{}[]"\\,:'
_SIMPLE_ESCAPES = of_characters('"\\/bfnrt')
_HEXADECIMAL = ((48, 57), (65, 70), (97, 102))
_DEEPEST, _LONGEST_NUMBER = 100, 60


@replaces("json.loads")
def loads(text: Any, /) -> Any:
    if not is_str(text):
        refuse("json.loads is compiled for a str")
    return _value(_scan(text.address, text.end()), text.narrow)


@routine
def _scan(at: int, end: int) -> int:
    """The first node. While an object or array is open, its `_NEXT` is the node of the one around it."""
    first, parent, depth, has_odd_keys = allocate(0), 0, 0, False
    while True:
        node = allocate(_NODE_SIZE)
        byte, at = _peek(at, end)
        if parent and load64(parent + _TYPE) == _OBJECT:
            if byte != _QUOTE:
                raise Bail
            key, (at, is_escaped) = at + 1, _string_end(at + 1, end)
            store64(node + _KEY, key)
            store64(node + _KEY_SIZE, at - key)
            has_odd_keys |= is_escaped
            byte, at = _peek(at + 1, end)
            if byte != _COLON:
                raise Bail
            byte, at = _peek(at + 1, end)
        else:
            store64(node + _KEY_SIZE, 0)  # it has no key to unescape
        if byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            store64(node + _TYPE, _OBJECT if byte == _OPEN_OBJECT else _ARRAY)
            store64(node + _NEXT, parent)
            parent, depth = node, depth + 1
            if depth > _DEEPEST:
                raise Bail
            closing = byte + 2
            byte, at = _peek(at + 1, end)
            if byte != closing:
                continue
        else:
            at = _scan_scalar(node, byte, at, end)
            store64(node + _NEXT, node + _NODE_SIZE)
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
            if byte != (_CLOSE_OBJECT if load64(parent + _TYPE) == _OBJECT else _CLOSE_ARRAY):
                raise Bail
            closed, parent, depth = parent, load64(parent + _NEXT), depth - 1
            store64(closed + _NEXT, allocate(0))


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


def _scan_scalar(node: int, byte: int, at: int, end: int) -> int:
    if byte == _QUOTE:
        stop, is_escaped = _string_end(at + 1, end)
        _describe(node, _ESCAPED if is_escaped else _STRING, at + 1, stop)
        return stop + 1
    if byte > ord("9"):
        for word, kind in (("true", _TRUE), ("false", _FALSE), ("null", _NULL)):
            if is_at(at, word) and at + len(word) <= end:  # type: ignore[arg-type]
                _describe(node, kind, at, at)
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
    _describe(node, _INT if place == whole_end else _FLOAT, at, at + place)
    return at + place


def _after_digits(digits: int, place: int) -> int:
    count = trailing_zeros(~(digits >> place))
    if not count:
        raise Bail
    return place + count


def _describe(node: int, kind: int, start: int, end: int) -> None:
    store64(node + _TYPE, kind)
    store64(node + _START, start)
    store64(node + _SIZE, end - start)


@cold
def _unescape_keys(node: int, end: int) -> None:
    while node < end:
        if load64(node + _KEY_SIZE):
            key = _unescaped(load64(node + _KEY), load64(node + _KEY_SIZE))
            store64(node + _KEY, key.address)
            store64(node + _KEY_SIZE, key.size)
        node += _NODE_SIZE


@routine
def _unescaped(at: int, size: int) -> Text:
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


def _value(node: int, narrow: bool) -> Any:
    kind, start, size = load64(node + _TYPE), load64(node + _START), load64(node + _SIZE)
    if kind == _STRING:
        return Text(start, size, narrow)
    if kind == _OBJECT:
        return _Object(node, narrow)
    if kind == _ARRAY:
        return _Array(node, narrow)
    if kind == _ESCAPED:
        return _unescaped(start, size)
    if kind == _INT:
        return _read_int(start, size)
    if kind == _FLOAT:
        return _read_float(start, size)
    return None if kind == _NULL else kind == _TRUE


@routine
def _read_int(start: int, size: int) -> int:
    return parse_int(Text(start, size, True))


@routine
def _read_float(start: int, size: int) -> float:
    return parse_float(Text(start, size, True))


class _Container(Nested):
    node: int
    narrow: bool

    def __bool__(self) -> bool:
        return load64(self.node + _NEXT) != self.node + _NODE_SIZE

    def members(self) -> Iterator[int]:
        member = self.node + _NODE_SIZE
        while member < load64(self.node + _NEXT):
            yield member
            member = load64(member + _NEXT)


class _Array(_Container):
    stands_for: ClassVar[type] = list

    def __len__(self) -> int:
        count = 0
        for _ in self.members():
            count += 1
        return count

    def __iter__(self) -> Iterator[Any]:
        for member in self.members():
            yield _value(member, self.narrow)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int:
            raise Bail
        index, member = checked_index(index, len(self)), self.node + _NODE_SIZE
        while index:
            index, member = index - 1, load64(member + _NEXT)
        return _value(member, self.narrow)


class _Object(_Container, LazyDict):
    def member_named(self, key: Any) -> int:
        """The last one, as in CPython, or 0."""
        if not is_str(key):
            raise Bail
        found = 0
        for member in self.members():
            if load64(member + _KEY_SIZE) == key.size and is_at(load64(member + _KEY), key):
                found = member
        return found

    def __contains__(self, key: Any) -> bool:
        return self.member_named(key) != 0

    def __getitem__(self, key: Any) -> Any:
        member = self.member_named(key)
        if not member:
            raise KeyError
        return _value(member, self.narrow)

    def get(self, key: Any, default: object = None, /) -> Any:
        member = self.member_named(key)
        return _value(member, self.narrow) if member else default

    def as_dict(self) -> Any:
        return dict_of(
            (Text(load64(member + _KEY), load64(member + _KEY_SIZE), False), _value(member, self.narrow))
            for member in self.members()
        )
