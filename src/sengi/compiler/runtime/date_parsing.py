"""Times from text and from timestamps. Formats of fixed width are read here, and CPython is asked about all else."""

from typing import Any

from sengi.compiler.primitives import known, per_task, replaces
from sengi.compiler.runtime import calendars
from sengi.compiler.runtime.arithmetic import add, mod, mul
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.calendars import NAME_SIZE, NUMBERS
from sengi.compiler.runtime.dates import (
    EPOCH,
    SECOND,
    Date,
    Moment,
    in_microseconds,
    is_valid,
    moment_at,
    names,
    offset,
)
from sengi.compiler.runtime.memory import low_bits
from sengi.compiler.runtime.text import is_at, is_str
from sengi.compiler.vectors import range_mask
from sengi.compiler.words import choose, load8, load32, to_float

IS_NATIVE = True

_FIELDS = (("tuple", *[("int",)] * 7, ("NoneType", "float")),)
_ZERO, _NINE, _PLUS, _MINUS, _POINT, _COLON, _SPACE, _Z = b"09+-.: Z"
_DATE_SIZE, _MOMENT_SIZE = len("2000-01-01"), len("2000-01-01T00:00:00")


@replaces("datetime.datetime.strptime")
def strptime(text: Any, format: Any, /) -> Moment:
    fields = calendars.readable_fields(format) if known(format) and is_str(format) and is_str(text) else ()
    if fields and text.size == calendars.size_of(fields) and per_task(calendars.is_english):
        try:
            return Moment(_read(text.address, fields))
        except LookupError:
            pass
    return _asked("datetime", "strptime", text, format)


@replaces("datetime.datetime.fromisoformat")
def fromisoformat(text: str, /) -> Moment:
    try:
        return Moment(_read_iso(text))
    except LookupError:
        return _asked("datetime", "fromisoformat", text)


@replaces("datetime.date.fromisoformat")
def date_fromisoformat(text: Any, /) -> Date:
    if is_str(text) and text.size == _DATE_SIZE:
        try:
            return Date(_read(text.address, calendars.ISO_DATE))
        except LookupError:
            pass
    return _asked("date", "fromisoformat", text).date()


@replaces("datetime.datetime.fromtimestamp")
def fromtimestamp(timestamp: Any, tz: Any = None) -> Moment:
    if tz is not None:
        return _in_zone(timestamp, offset(tz))
    if type(timestamp) is int and timestamp > 0:
        # Answers about whole hours are remembered, and serve unless the clocks change within this one.
        into_hour = mod(timestamp, 3600)
        first = _asked("datetime", "fromtimestamp", timestamp - into_hour).on_clock()
        if _asked("datetime", "fromtimestamp", timestamp - into_hour + 3599).on_clock() == first + 3599 * SECOND:
            return moment_at(first + into_hour * SECOND, None)
    return _asked("datetime", "fromtimestamp", timestamp)


def _in_zone(timestamp: int, offset: object) -> Moment:
    universal = moment_at(add(mul(timestamp, SECOND), EPOCH), None)
    return moment_at(universal.on_clock() + in_microseconds(offset), offset)


def _asked(*call: Any) -> Moment:
    return Moment(ask(_FIELDS, "make_moment", *call))


def _read_iso(text: Any) -> Any:
    """Raises `LookupError` for any but the usual forms."""
    at, end = text.address + _MOMENT_SIZE, text.end()
    if text.size == _DATE_SIZE:
        return _read(text.address, calendars.ISO_DATE)
    if at > end:
        raise LookupError
    has_space, microsecond = load8(text.address + _DATE_SIZE) == _SPACE, 0
    numbers = (
        _read(text.address, calendars.iso_fields(" ")) if has_space else _read(text.address, calendars.iso_fields("T"))
    )
    if end - at >= 4 and load8(at) == _POINT:
        microsecond, at = _number(at + 1, 3) * 1000, at + 4
        if end - at in (3, 4, 9):
            microsecond, at = microsecond + _number(at, 3), at + 3
    if at == end or (end - at == 1 and load8(at) == _Z):
        return (*numbers[:6], microsecond, None if at == end else 0.0)
    if end - at != 6 or load8(at + 3) != _COLON:
        raise LookupError
    return (*numbers[:6], microsecond, _offset(at, 4))


def _read(at: int, fields: Any) -> Any:
    """Raises `LookupError` for anything but a valid time with every field at its full width."""
    numbers: tuple[Any, ...] = (0, 1, 1, 0, 0, 0, 0, None)
    for literal, code in fields:
        if not is_at(at, literal):
            raise LookupError
        at += literal.size
        if code:
            place, width = 7 if code == "z" else 1 if code == "b" else NUMBERS.index(code), calendars.width_of(code)
            value = _offset(at, 3) if code == "z" else _month(at) if code == "b" else _number(at, width)
            numbers = (*numbers[:place], value, *numbers[place + 1 :])
            at += width
    if not is_valid(numbers):
        raise LookupError
    return numbers


def _number(at: int, width: int) -> int:
    if ~range_mask(at, _ZERO, _NINE, 16) & low_bits(width):
        raise LookupError
    number = 0
    for place in range(width):
        number = number * 10 + load8(at + place) - _ZERO
    return number


def _month(at: int) -> int:
    month = 0
    for number in range(12):
        month = choose((load32(at) ^ load32(names("b") + NAME_SIZE * number + 1)) & 0xFFFFFF == 0, number + 1, month)
    return month


def _offset(at: int, minutes_at: int) -> float:
    hours, minutes = _number(at + 1, 2), _number(at + minutes_at, 2)
    if load8(at) not in (_PLUS, _MINUS) or hours > 23 or minutes > 59:
        raise LookupError
    return to_float((hours * 3600 + minutes * 60) * choose(load8(at) == _MINUS, -1, 1))
