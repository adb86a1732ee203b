"""Dates and times. Formats of fixed width are read and written here; CPython is asked about all else."""

from datetime import date, datetime
from typing import Any, ClassVar

from sengi.compiler.primitives import Record, constant_address, known, per_task, replaces
from sengi.compiler.runtime import calendars
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.calendars import MONTH_LENGTHS, NAME_SIZE, NUMBERS
from sengi.compiler.runtime.memory import allocate, low_bits
from sengi.compiler.runtime.strings import concatenate
from sengi.compiler.runtime.text import Text, is_at, is_str
from sengi.compiler.vectors import range_mask
from sengi.compiler.words import below, choose, load8, load32, store8, to_float

IS_NATIVE = True

_FIELDS = (("tuple", *[("int",)] * 7, ("NoneType", "float")),)
_ZERO, _NINE, _PLUS, _MINUS = b"09+-"


class _Date(Record):
    stands_for: ClassVar[type] = date
    numbers: tuple[Any, ...]

    @property
    def year(self) -> Any:
        return self.numbers[0]

    @property
    def month(self) -> Any:
        return self.numbers[1]

    @property
    def day(self) -> Any:
        return self.numbers[2]

    def asked(self, kind: str, name: str, *args: Any) -> Any:
        return ask((kind,), "of_moment" if isinstance(self, _Moment) else "of_date", self.numbers, name, *args)

    def weekday(self) -> Any:
        """From 0 for Monday. Years are counted from March, so that the leap day comes last."""
        year, month = self.year - choose(self.month < 3, 1, 0), self.month + choose(self.month < 3, 9, -3)
        return (year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + self.day + 1) % 7

    def isoweekday(self) -> Any:
        return self.weekday() + 1

    def strftime(self, format: str) -> Any:
        fields = calendars.fields_of(format, "aAbB") if known(format) else ()
        if not fields or self.year < 1000 or not per_task(calendars.is_english):
            return self.asked("str", "strftime", format)
        pieces: tuple[Any, ...] = ()
        for literal, code in fields:
            pieces += (literal,) if literal else ()
            pieces += (_written(self, code),) if code else ()
        return concatenate(pieces)

    def isoformat(self) -> Any:
        return self.asked("str", "isoformat")


class _Moment(_Date):
    stands_for: ClassVar[type] = datetime

    @property
    def hour(self) -> Any:
        return self.numbers[3]

    @property
    def minute(self) -> Any:
        return self.numbers[4]

    @property
    def second(self) -> Any:
        return self.numbers[5]

    def date(self) -> _Date:
        return _Date((*self.numbers[:3], 0, 0, 0, 0, None))

    def timestamp(self) -> Any:
        return self.asked("float", "timestamp")


def _written(moment: _Date, code: str) -> Text:
    if code not in NUMBERS:
        name = _names(code) + NAME_SIZE * (moment.weekday() if code in "aA" else moment.month - 1)
        return Text(name + 1, load8(name), True)
    number, width = moment.numbers[NUMBERS.index(code)], calendars.width_of(code)
    start = allocate(width)
    for place in range(width):
        store8(start + place, _ZERO + number // 10 ** (width - place - 1) % 10)
    return Text(start, width, True)


def _names(code: str) -> int:
    address: int = constant_address(calendars.names(code))
    return address


@replaces("datetime.datetime.strptime")
def strptime(text: Any, format: Any, /) -> _Moment:
    fields = calendars.readable_fields(format) if known(format) and is_str(format) and is_str(text) else ()
    if fields and text.size == calendars.size_of(fields) and per_task(calendars.is_english):
        try:
            return _read(text.address, fields)
        except LookupError:
            pass
    return _Moment(ask(_FIELDS, "make_moment", "strptime", text, format))


def _read(at: int, fields: Any) -> _Moment:
    """Raises `LookupError` for anything but a valid time with every field at its full width."""
    numbers: tuple[Any, ...] = (0, 1, 1, 0, 0, 0, 0, None)
    for literal, code in fields:
        if not is_at(at, literal):
            raise LookupError
        at += literal.size
        if code:
            place = 7 if code == "z" else 1 if code == "b" else NUMBERS.index(code)
            value = _offset(at) if code == "z" else _month(at) if code == "b" else _number(at, calendars.width_of(code))
            numbers = (*numbers[:place], value, *numbers[place + 1 :])
            at += calendars.width_of(code)
    year, month, day, hour, minute, second = numbers[:6]
    if not year or not below(month - 1, 12) or hour > 23 or minute > 59 or second > 59:
        raise LookupError
    if not below(day - 1, load8(constant_address(MONTH_LENGTHS) + month - 1)):
        raise LookupError  # which leaves the leap day to CPython
    return _Moment(numbers)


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
        month = choose((load32(at) ^ load32(_names("b") + NAME_SIZE * number + 1)) & 0xFFFFFF == 0, number + 1, month)
    return month


def _offset(at: int) -> float:
    hours, minutes = _number(at + 1, 2), _number(at + 3, 2)
    if load8(at) not in (_PLUS, _MINUS) or hours > 23 or minutes > 59:
        raise LookupError
    return to_float((hours * 3600 + minutes * 60) * choose(load8(at) == _MINUS, -1, 1))


@replaces("datetime.datetime.fromisoformat")
def fromisoformat(text: str, /) -> _Moment:
    return _Moment(ask(_FIELDS, "make_moment", "fromisoformat", text))


@replaces("datetime.datetime.fromtimestamp")
def fromtimestamp(seconds: Any, /) -> _Moment:
    return _Moment(ask(_FIELDS, "make_moment", "fromtimestamp", seconds))
