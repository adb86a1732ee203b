"""Making text of values: `str`, `format`, `%` and `round`."""

from datetime import date, datetime
from typing import Any

from sengi.compiler.guards import MISSING
from sengi.compiler.primitives import Bail, constant_address, derive, known, method, put, refuse, replaces, routine
from sengi.compiler.runtime import templates
from sengi.compiler.runtime.arithmetic import is_finite, is_number, real, rounded, trunc
from sengi.compiler.runtime.asking import ask, kind_like
from sengi.compiler.runtime.memory import TOP, allocate
from sengi.compiler.runtime.parsing import read_double
from sengi.compiler.runtime.strings import concatenate, zfill
from sengi.compiler.runtime.text import Text, is_str
from sengi.compiler.vectors import store_as_vector
from sengi.compiler.words import below, choose, function, load8, load32, move, store8, trailing_zeros

IS_NATIVE = True

_ADD_POINT_ZERO = 2
_LONGEST_FLOAT = 420
_FOUR_DIGITS = b"%04d" * 10_000 % tuple(range(10_000))

_write_double = function("PyOS_double_to_string", [float, int, int, int, int], int)
_free = function("PyMem_Free", [int], None)


def _text_of_int(number: int) -> Text:
    if not below(number, 100_000_000):
        return _text_of_other_int(number)
    high, digits = number // 10_000, constant_address(_FOUR_DIGITS)
    word = load32(digits + 4 * high) | load32(digits + 4 * (number - high * 10_000)) << 32
    start, zeros = allocate(8), trailing_zeros(word ^ 0x3030_3030_3030_3030 | 1 << 56) >> 3
    store_as_vector(start, word >> 8 * zeros)
    return Text(start, 8 - zeros, True)


@routine
def _text_of_other_int(number: int) -> Text:
    at = end = allocate(20) + 20
    rest = choose(number < 0, number, -number)  # the negative numbers reach further
    while True:
        at -= 1
        store8(at, ord("0") - rest % 10)
        rest //= 10
        if not rest:
            break
    if number < 0:
        at -= 1
        store8(at, ord("-"))
    return Text(at, end - at, True)


@routine
def _text_of_float(number: float, code: int, places: int, flags: int) -> Text:
    """A zero byte follows it."""
    start = allocate(_LONGEST_FLOAT)
    written, size = _write_double(number, code, places, flags, 0), 0
    if not written:
        raise Bail
    while load8(written + size):
        size += 1
    move(start, written, size + 1)
    _free(written)
    put(TOP, start + size + 1)
    return Text(start, size, True)


@replaces("builtins.str")
def text_of(value: Any, /) -> Any:
    kind = type(value)
    if kind is str:
        return value
    if kind is int:
        return _text_of_int(value)
    if kind is float:
        return _text_of_float(value, ord("r"), 0, _ADD_POINT_ZERO)
    if value is None or kind is bool:
        return "None" if value is None else "True" if value else "False"
    return value.__str__() if kind in (date, datetime) else ask(("str",), "builtins.str", value)


@replaces("builtins.repr")
def representation(value: Any, /) -> Any:
    return text_of(value) if is_number(value) else ask(("str",), "builtins.repr", value)


@replaces("builtins.format")
def formatted(value: Any, spec: str = "", /) -> Any:
    if type(value) in (date, datetime):
        return value.strftime(spec) if spec else text_of(value)
    if known(spec):
        if not spec or (type(value) is str and spec == "s"):
            return text_of(value)
        if type(value) is int and templates.zero_width(spec) >= 0:
            return text_of(value) if spec == "d" else zfill(text_of(value), templates.zero_width(spec))
        if is_number(value) and templates.decimal_places(spec) >= 0:
            return _text_of_float(real(value), ord("f"), templates.decimal_places(spec), 0)
    return ask(("str",), "builtins.format", value, spec)


@method(str, name="format")
def _fill_braces(template: str, /, *args: Any, **named: Any) -> Any:
    fields = derive(templates.brace_fields, template) if known(template) else MISSING
    if fields is MISSING:
        if len(named):
            refuse("this format string is not compiled")
        return ask(("str",), "format", template, *args)
    pieces: tuple[Any, ...] = ("",)
    for literal, argument, conversion, spec in fields:
        pieces += (literal,) if literal else ()
        if argument is not None:
            value = named[argument] if type(argument) is str else args[argument]
            value = text_of(value) if conversion == "s" else representation(value) if conversion else value
            pieces += (formatted(value, spec),)
    return concatenate(pieces)


@method(str, bytes, name="__mod__")
def _fill_percents(template: Text, given: Any) -> Any:
    args = given if type(given) is tuple else (given,)
    fields = derive(templates.percent_fields, template) if known(template) and is_str(template) else MISSING
    if fields is MISSING or templates.argument_count(fields) != len(args):
        return ask(kind_like(template), "__mod__", template, given)
    pieces: tuple[Any, ...] = ("",)
    for literal, argument, conversion, spec in fields:
        pieces += (literal,) if literal else ()
        if argument is not None:
            pieces += (_percent_field(args[argument], conversion, spec),)
    return concatenate(pieces)


def _percent_field(value: Any, conversion: str, spec: str) -> Any:
    if conversion == "s":
        return text_of(value)
    if not is_number(value):
        raise Bail
    return formatted(trunc(value) if conversion == "d" else value, spec)


@replaces("posixpath.splitext")
def split_extension(path: str, /) -> Any:
    return ask((("tuple", ("str",), ("str",)),), "posixpath.splitext", path)


@replaces("builtins.round")
def round_to(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return rounded(number)
    if type(number) is float and type(ndigits) is int and 0 <= ndigits <= 20 and is_finite(number):
        return read_double(_text_of_float(number, ord("f"), ndigits, 0).address, 0, 0)
    return ask(("float",) if type(number) is float else ("int",), "builtins.round", number, ndigits)


def _register_asked(name: str) -> None:
    @replaces(name)
    def asked(*args: Any) -> Any:
        return ask(("str",), name, *args)


for _name in (
    *(
        "builtins.ascii",
        "builtins.hex",
        "builtins.bin",
        "builtins.oct",
        "unicodedata.normalize",
        "unicodedata.category",
    ),
    *("urllib.parse.unquote", "urllib.parse.unquote_plus", "urllib.parse.quote", "html.unescape"),
    *("posixpath.basename", "posixpath.dirname"),
):
    _register_asked(_name)
