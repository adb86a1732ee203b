"""`json.dumps` on one line, of numbers, text, and tuples, lists and dictionaries of these."""

from typing import Any

from sengi.compiler.primitives import Bail, Record, constant_address, derive, known, refuse, replaces, routine
from sengi.compiler.runtime import templates
from sengi.compiler.runtime.arithmetic import is_finite
from sengi.compiler.runtime.charsets import charset
from sengi.compiler.runtime.formatting import text_of
from sengi.compiler.runtime.lists import List, Nested, new_list
from sengi.compiler.runtime.memory import allocate, append
from sengi.compiler.runtime.strings import built_from, join
from sengi.compiler.runtime.text import Text, character_size, code_at, find_member, is_str
from sengi.compiler.words import load8, store8

IS_NATIVE = True

_ESCAPED = charset([(0, 31), (34, 34), (92, 92)])
_ESCAPED_FOR_ASCII = charset([*_ESCAPED.ranges, (127, 0x10FFFF)])
_SHORT_ESCAPES = bytes({8: 98, 9: 116, 10: 110, 12: 102, 13: 114, 34: 34, 92: 92}.get(code, 0) for code in range(128))
_HEXADECIMAL = b"0123456789abcdef"


class _Writer(Record):
    pieces: List
    comma: Any
    colon: Any
    ensure_ascii: bool


@replaces("json.dumps")
def dumps(obj: object, *, ensure_ascii: Any = True, separators: Any = None) -> Text:
    if not known(ensure_ascii) or not known(separators):
        refuse("json.dumps is compiled for options that are the same for every record")
    comma, colon = (", ", ": ") if separators is None else separators
    if not is_str(comma) or not is_str(colon):
        raise Bail
    writer = _Writer(new_list(), comma, colon, bool(ensure_ascii))
    _add(writer, obj)
    return join("", writer.pieces)  # type: ignore[arg-type]


@replaces("json.encoder.JSONEncoder.encode")
def encode(encoder: Any, o: object) -> Text:
    if not derive(templates.writes_one_line, encoder):
        refuse("a JSONEncoder is compiled without indent and sort_keys, and without a subclass")
    separators = derive(getattr, encoder, "item_separator"), derive(getattr, encoder, "key_separator")
    return dumps(o, ensure_ascii=derive(getattr, encoder, "ensure_ascii"), separators=separators)


def _add(writer: _Writer, value: Any) -> None:
    kind = type(value)
    if kind is str:
        writer.pieces.push(_quoted(value, writer.ensure_ascii))
    elif value is None or kind is bool:
        writer.pieces.push("null" if value is None else "true" if value else "false")
    elif kind is int or kind is float:
        if kind is float and not is_finite(value):
            raise Bail
        writer.pieces.push(text_of(value))
    elif kind in (tuple, list, dict) and not isinstance(value, Nested):
        _add_members(writer, value, kind is dict)
    else:
        refuse(f"this {kind.__name__} in a JSON document is not compiled")


def _add_members(writer: _Writer, container: Any, is_object: bool) -> None:
    writer.pieces.push("{" if is_object else "[")
    is_first = True
    for member in container.items() if is_object else container:
        if not is_first:
            writer.pieces.push(writer.comma)
        if is_object:
            _add_name(writer, member[0])
        _add(writer, member[1] if is_object else member)
        is_first = False
    writer.pieces.push("}" if is_object else "]")


def _add_name(writer: _Writer, name: Any) -> None:
    if type(name) not in (str, int):
        raise Bail
    writer.pieces.push(_quoted(text_of(name), writer.ensure_ascii))
    writer.pieces.push(writer.colon)


@routine
def _quoted(text: Text, ensure_ascii: bool) -> Text:
    start, done = allocate(0), text.address
    _append_byte(ord('"'))
    while True:
        at = find_member(_ESCAPED_FOR_ASCII if ensure_ascii else _ESCAPED, done, text.end(), text.narrow)
        append(done, at - done)
        if at == text.end():
            break
        _append_escape(code_at(at, text.narrow))
        done = at + character_size(at, text.narrow)
    _append_byte(ord('"'))
    return built_from(text, start, text.narrow | ensure_ascii)


def _append_escape(code: int) -> None:
    if code < 128 and (letter := load8(constant_address(_SHORT_ESCAPES) + code)):
        _append_byte(ord("\\"))
        _append_byte(letter)
        return
    if code > 0xFFFF:
        _append_unit(0xD800 | (code - 0x10000) >> 10)
    _append_unit(0xDC00 | code & 0x3FF if code > 0xFFFF else code)


def _append_unit(unit: int) -> None:
    _append_byte(ord("\\"))
    _append_byte(ord("u"))
    for shift in (12, 8, 4, 0):
        _append_byte(load8(constant_address(_HEXADECIMAL) + (unit >> shift & 15)))


def _append_byte(byte: int) -> None:
    store8(allocate(1), byte)
