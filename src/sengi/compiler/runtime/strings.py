"""The methods of `str` and `bytes` that index, search, trim and join."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Bail, Record, constant_address, known, method, replaces
from sengi.compiler.runtime.asking import ask, kind_like
from sengi.compiler.runtime.charsets import CharSet, of_characters, passing
from sengi.compiler.runtime.lists import List, list_of
from sengi.compiler.runtime.memory import allocate, append
from sengi.compiler.runtime.text import (
    Bytes,
    Text,
    address_of_character,
    character_before,
    character_size,
    code_at,
    count_characters,
    find_last_text,
    find_text,
    has_surrogate,
    is_ascii,
    is_at,
    is_bytes,
    is_member,
    is_str,
    is_utf8,
    like,
    members,
    view,
)
from sengi.compiler.vectors import pick_bytes
from sengi.compiler.words import below, choose, count_ones, larger, load8, product_overflows, store8

IS_NATIVE = True

_EXTEND_ASCII = ("ascii", "latin-1", "latin1", "iso-8859-1", "cp1252")
_PLACES_OF_BITS = b"".join(bytes(bit for bit in range(8) if mask >> bit & 1).ljust(8) for mask in range(256))


def alike(text: Text, other: Text) -> Text:
    if type(text) is not type(other):
        raise TypeError
    return other


def built_from(text: Text, start: int, narrow: bool) -> Text:
    """All that has been appended to the arena since `start`."""
    return like(text, start, allocate(0) - start, narrow)


def without(chars: CharSet, text: Text) -> Text:
    """Eight bytes at a time, with no branch that depends on them. It needs AVX2."""
    start = at = allocate(text.size)
    for block in range(text.address, text.end(), 64):
        kept = members(chars.others, block, text.end() - block, text.narrow)
        for place in range(0, 64, 8):
            pick_bytes(at, block + place, constant_address(_PLACES_OF_BITS) + 8 * (kept >> place & 0xFF))
            at += count_ones(kept >> place & 0xFF)
    return view(text, start, at)


@method(str, bytes, name="__len__")
def length(text: Text) -> int:
    return count_characters(text.address, text.end(), text.narrow)


@method(str, bytes, name="__bool__")
def _is_filled(text: Text) -> bool:
    return text.size != 0


@method(str, bytes, name="__getitem__")
def _character(text: Text, index: int) -> Any:
    if index < 0:
        index += length(text)
    if not below(index, text.size):
        raise IndexError
    at = text.address if known(index) and not index else address_of_character(text, index)
    if at == text.end():
        raise IndexError
    return _item_at(text, at)


def _item_at(text: Text, at: int) -> Any:
    return load8(at) if is_bytes(text) else Text(at, character_size(at, text.narrow), text.narrow)


@method(str, bytes, name="__iter__")
def characters(text: Text) -> Iterator[Any]:
    at = text.address
    while at < text.end():
        yield _item_at(text, at)
        at += character_size(at, text.narrow)


def _bound(text: Text, bound: int) -> int:
    """The address for one end of a slice."""
    return address_of_character(text, larger(bound + length(text), 0) if bound < 0 else bound)


@method(str, bytes)
def sliced(text: Text, start: Any, stop: Any, step: Any) -> Any:
    if step is not None:
        if start is None and stop is None and step == -1:
            return _reversed(text)
        return ask(kind_like(text), "sliced", text, start, stop, step)
    first = text.address if start is None else _bound(text, start)
    return view(text, first, text.end() if stop is None else larger(first, _bound(text, stop)))


def _reversed(text: Text) -> Text:
    start, end = allocate(0), text.end()
    while end > text.address:
        at = character_before(end, text.narrow)
        append(at, end - at)
        end = at
    return built_from(text, start, text.narrow)


def _stretch(text: Text, start: Any, stop: Any) -> tuple[int, int]:
    """The addresses that `find` and the like look between. They cross if not even an empty text would be found."""
    first = text.address if start is None else _bound(text, start)
    if start is not None and first == text.end() and start > length(text):
        first += 1
    return first, text.end() if stop is None else _bound(text, stop)


def _index_of(text: Text, at: int) -> int:
    return -1 if at < 0 else count_characters(text.address, at, text.narrow)


@method(str, bytes, name="__contains__")
def _contains(text: Text, part: Text) -> bool:
    return find_text(alike(text, part), text.address, text.end()) >= 0


@method(str, bytes)
def find(text: Text, part: Text, start: Any = None, stop: Any = None, /) -> int:
    return _index_of(text, find_text(alike(text, part), *_stretch(text, start, stop)))


@method(str, bytes)
def rfind(text: Text, part: Text, start: Any = None, stop: Any = None, /) -> int:
    return _index_of(text, find_last_text(alike(text, part), *_stretch(text, start, stop)))


@method(str, bytes)
def index(text: Text, /, *args: Any) -> int:
    return _found(find(text, *args))


@method(str, bytes)
def rindex(text: Text, /, *args: Any) -> int:
    return _found(rfind(text, *args))


def _found(place: int) -> int:
    if place < 0:
        raise ValueError
    return place


@method(str, bytes)
def count(text: Text, part: Text, start: Any = None, stop: Any = None, /) -> int:
    if not alike(text, part).size:
        raise Bail
    total, (at, end) = 0, _stretch(text, start, stop)
    while (at := find_text(part, at, end)) >= 0:
        total += 1
        at += part.size
    return total


@method(str, bytes)
def startswith(text: Text, prefixes: Any, start: Any = None, stop: Any = None, /) -> bool:
    first, end = _stretch(text, start, stop)
    for prefix in prefixes if type(prefixes) is tuple else (prefixes,):
        if alike(text, prefix).size <= end - first and is_at(first, prefix):
            return True
    return False


@method(str, bytes)
def endswith(text: Text, suffixes: Any, start: Any = None, stop: Any = None, /) -> bool:
    first, end = _stretch(text, start, stop)
    for suffix in suffixes if type(suffixes) is tuple else (suffixes,):
        if alike(text, suffix).size <= end - first and is_at(end - suffix.size, suffix):
            return True
    return False


@method(str, bytes)
def removeprefix(text: Text, prefix: Text, /) -> Text:
    return view(text, text.address + choose(startswith(text, prefix), prefix.size, 0), text.end())


@method(str, bytes)
def removesuffix(text: Text, suffix: Text, /) -> Text:
    return view(text, text.address, text.end() - choose(endswith(text, suffix), suffix.size, 0))


def separator(text: Text, given: Text) -> Text:
    if not alike(text, given).size:
        raise ValueError
    return given


@method(str, bytes)
def partition(text: Text, between: Text, /) -> tuple[Text, Text, Text]:
    at = find_text(separator(text, between), text.address, text.end())
    return _around(text, choose(at < 0, text.end(), at), choose(at < 0, 0, between.size))


@method(str, bytes)
def rpartition(text: Text, between: Text, /) -> tuple[Text, Text, Text]:
    at = find_last_text(separator(text, between), text.address, text.end())
    return _around(text, choose(at < 0, text.address, at), choose(at < 0, 0, between.size))


def _around(text: Text, at: int, size: int) -> tuple[Text, Text, Text]:
    return view(text, text.address, at), view(text, at, at + size), view(text, at + size, text.end())


def trimmed(text: Text, chars: CharSet, left: bool, right: bool) -> Text:
    start, end = text.address, text.end()
    while left and start < end and is_member(chars, start, text.narrow):
        start += character_size(start, text.narrow)
    while right and start < end and is_member(chars, character_before(end, text.narrow), text.narrow):
        end = character_before(end, text.narrow)
    return view(text, start, end)


def _strip(text: Text, chars: Any, name: str) -> Any:
    if chars is not None and not known(alike(text, chars)):
        return ask(kind_like(text), name, text, chars)
    members = passing(type(text), "isspace") if chars is None else of_characters(chars)
    return trimmed(text, members, name != "rstrip", name != "lstrip")


@method(str, bytes)
def strip(text: Text, chars: Any = None, /) -> Any:
    return _strip(text, chars, "strip")


@method(str, bytes)
def lstrip(text: Text, chars: Any = None, /) -> Any:
    return _strip(text, chars, "lstrip")


@method(str, bytes)
def rstrip(text: Text, chars: Any = None, /) -> Any:
    return _strip(text, chars, "rstrip")


@method(str, bytes)
def replace(text: Text, old: Text, new: Text, most: int = -1, /) -> Any:
    if not alike(text, old).size:
        raise Bail
    narrow, start, done = text.narrow & alike(text, new).narrow, allocate(0), text.address
    while most and (at := find_text(old, done, text.end())) >= 0:
        append(done, at - done)
        append(new.address, new.size)
        done = at + old.size
        most -= 1
    if done == text.address:
        return view(text, done, text.end())
    append(done, text.end() - done)
    return built_from(text, start, narrow)


@method(str, bytes, name="__add__")
def _add(text: Text, other: Text) -> Text:
    return concatenate((text, alike(text, other)))


def concatenate(pieces: tuple[Text, ...]) -> Text:
    if len(pieces) == 1:
        return pieces[0]
    start, narrow = allocate(0), True
    for piece in pieces:
        append(piece.address, piece.size)
        narrow &= piece.narrow
    return built_from(pieces[0], start, narrow)


@method(str, bytes, name="__mul__")
def _repeat(text: Text, times: int) -> Text:
    if product_overflows(text.size, times):
        raise Bail
    start = allocate(0)
    while allocate(0) - start < text.size * times:
        append(text.address, text.size)
    return built_from(text, start, text.narrow)


class Characters(Record):
    """The list of a text's characters."""

    stands_for: ClassVar[type] = list
    text: Text

    def __iter__(self) -> Any:
        return characters(self.text)

    def built(self) -> List:
        return list_of(self.text)


@method(str, bytes)
def join(between: Text, source: Any, /) -> Text:
    if isinstance(source, Characters) and is_str(between) and not between.size:
        return source.text
    # Pieces that are still to be made would land in the middle of the result.
    pieces = source if isinstance(source, List) or type(source) is tuple else list_of(source)
    start, narrow, gap = allocate(0), between.narrow, 0
    for piece in pieces:
        if type(piece) is not type(between):
            raise TypeError
        if gap:
            append(between.address, gap)
        append(piece.address, piece.size)
        narrow &= piece.narrow
        gap = between.size
    return built_from(between, start, narrow)


def _is_utf8_name(encoding: str) -> bool:
    return known(encoding) and encoding.lower() in ("utf-8", "utf8")


def _is_plain_in(encoding: str, text: Text) -> bool:
    return known(encoding) and encoding.lower() in _EXTEND_ASCII and is_ascii(text.address, text.end())


@method(str)
def encode(text: Text, /, encoding: str = "utf-8", errors: str = "strict") -> Any:
    if (_is_utf8_name(encoding) and not has_surrogate(text)) or _is_plain_in(encoding, text):
        return Bytes(text.address, text.size, True)
    return ask(("bytes",), "encode", text, encoding, errors)


@method(bytes)
def decode(data: Text, /, encoding: str = "utf-8", errors: str = "strict") -> Any:
    if (_is_utf8_name(encoding) and is_utf8(data.address, data.end())) or _is_plain_in(encoding, data):
        return Text(data.address, data.size, False)
    return ask(("str",), "decode", data, encoding, errors)


@method(str, bytes)
def isascii(text: Text) -> bool:
    return is_ascii(text.address, text.end())


@method(str, bytes)
def zfill(text: Text, width: int, /) -> Any:
    start, sign = (
        allocate(0),
        choose((text.size > 0) & ((load8(text.address) == 43) | (load8(text.address) == 45)), 1, 0),
    )
    append(text.address, sign)
    missing = larger(width, 0) - length(text)
    while missing > 0:
        store8(allocate(1), 48)
        missing -= 1
    append(text.address + sign, text.size - sign)
    return built_from(text, start, text.narrow)


@replaces("builtins.ord")
def code_of(text: Text, /) -> int:
    if not text.size or character_size(text.address, text.narrow) != text.size:
        raise TypeError
    return code_at(text.address, text.narrow)


@replaces("builtins.chr")
def character_of(code: int, /) -> Any:
    if not below(code, 0x110000):
        raise Bail
    start = allocate(0)
    append_code(code)
    return built_from("", start, code < 0x80)  # type: ignore[arg-type]


def append_code(code: int) -> None:
    size = 1 if code < 0x80 else 2 if code < 0x800 else 3 if code < 0x10000 else 4
    start = allocate(size)
    at = start + size - 1
    while at > start:
        store8(at, 0x80 | code & 0x3F)
        at, code = at - 1, code >> 6
    store8(start, code | choose(size > 1, 0xF00 >> size, 0))


def _register_asked(name: str, gives: str) -> None:
    @method(str, bytes, name=name)
    def asked(text: Text, /, *args: Any) -> Any:
        kind = kind_like(text)
        return ask(kind if gives == "text" else (("list", kind),) if gives == "list" else (gives,), name, text, *args)


for _name in ("swapcase", "center", "ljust", "rjust", "expandtabs"):
    _register_asked(_name, "text")
for _name in ("istitle", "isidentifier", "isprintable"):
    _register_asked(_name, "bool")
_register_asked("splitlines", "list")
