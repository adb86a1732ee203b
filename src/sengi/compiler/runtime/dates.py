"""Dates, times and spans of time. CPython is asked about whatever depends on the zone or the language."""

from datetime import date, datetime, timedelta
from typing import Any, ClassVar

from sengi.compiler.callouts import numbers_of, offset_of
from sengi.compiler.guards import MISSING
from sengi.compiler.primitives import (
    Bail,
    Record,
    adapts,
    constant_address,
    derive,
    is_outside,
    known,
    method,
    per_task,
    refuse,
    replaces,
)
from sengi.compiler.runtime import calendars
from sengi.compiler.runtime.arithmetic import add, floordiv, mod, mul, sub, truediv
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.calendars import MONTH_LENGTHS, NAME_SIZE, NUMBERS
from sengi.compiler.runtime.memory import allocate
from sengi.compiler.runtime.strings import concatenate
from sengi.compiler.runtime.text import Text
from sengi.compiler.words import below, choose, load8, store8, to_float, truncate

IS_NATIVE = True

SECOND = 1_000_000  # microseconds
_DAY = 86_400 * SECOND
EPOCH = date(1970, 1, 1).toordinal() * _DAY
_LAST_DAY = date.max.toordinal()
_SAME: Any = ...


class _Span(Record):
    stands_for: ClassVar[type] = timedelta
    length: int

    @property
    def days(self) -> Any:
        return floordiv(self.length, _DAY)

    @property
    def seconds(self) -> Any:
        return mod(self.length, _DAY) // SECOND

    def total_seconds(self) -> Any:
        return truediv(self.length, SECOND) if self.length % SECOND else to_float(self.length // SECOND)

    def __bool__(self) -> bool:
        return self.length != 0

    def __add__(self, other: Any) -> Any:
        return _Span(add(self.length, _span(other).length))

    def __sub__(self, other: Any) -> Any:
        return _Span(sub(self.length, _span(other).length))


class _Week(Record):
    stands_for: ClassVar[type] = type(date.min.isocalendar())
    numbers: tuple[Any, ...]

    @property
    def year(self) -> Any:
        return self.numbers[0]

    @property
    def week(self) -> Any:
        return self.numbers[1]

    def __getitem__(self, index: int) -> Any:
        return self.numbers[index]

    def __iter__(self) -> Any:
        return self.numbers


class Date(Record):
    stands_for: ClassVar[type] = date
    numbers: tuple[Any, ...]
    """From the year to the microsecond, and then the offset in seconds or `None`."""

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
        return ask((kind,), "of_moment" if isinstance(self, Moment) else "of_date", self.numbers, name, *args)

    def toordinal(self) -> int:
        return _ordinal(self.year, self.month, self.day)

    def on_clock(self) -> int:
        """Microseconds from the day before the first, whatever the offset."""
        hour, minute, second, microsecond = self.numbers[3:7]
        time: int = ((hour * 60 + minute) * 60 + second) * SECOND + microsecond
        return self.toordinal() * _DAY + time

    def weekday(self) -> Any:
        return (self.toordinal() + 6) % 7

    def isoweekday(self) -> Any:
        return self.weekday() + 1

    def isocalendar(self) -> _Week:
        thursday = self.toordinal() - self.weekday() + 3
        year = _day_at(thursday)[0]
        return _Week((year, (thursday - _ordinal(year, 1, 1)) // 7 + 1, self.isoweekday()))

    def strftime(self, format: str) -> Any:
        fields = calendars.fields_of(format, "aAbB") if known(format) else ()
        if not fields or self.year < 1000 or not per_task(calendars.is_english):
            return self.asked("str", "strftime", format)
        return _filled(self, fields)

    def isoformat(self) -> Any:
        return _filled(self, calendars.ISO_DATE)

    def __str__(self) -> Any:
        return self.isoformat()

    def replace(self, year: Any = _SAME, month: Any = _SAME, day: Any = _SAME) -> Any:
        return new_date(_or(year, self.year), _or(month, self.month), _or(day, self.day))

    def later(self, span: _Span, sign: int) -> Any:
        return Date((*_day_at(self.toordinal() + sign * span.days), 0, 0, 0, 0, None))

    def __add__(self, other: Any) -> Any:
        return self.later(_span(other), 1)

    def __sub__(self, other: Any) -> Any:
        if type(other) is timedelta:
            return self.later(_span(other), -1)
        mine, others = comparable(self, other)
        return _Span(mine - others)


class Moment(Date):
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

    @property
    def microsecond(self) -> Any:
        return self.numbers[6]

    def date(self) -> Date:
        return Date((*self.numbers[:3], 0, 0, 0, 0, None))

    def isoformat(self) -> Any:
        return _filled(self, calendars.iso_fields("T")) if _is_simple(self) else self.asked("str", "isoformat")

    def __str__(self) -> Any:
        return _filled(self, calendars.iso_fields(" ")) if _is_simple(self) else self.asked("str", "__str__")

    def timestamp(self) -> Any:
        if self.numbers[7] is not None:
            return _Span(_universal(self) - EPOCH).total_seconds()
        # Answers about whole hours are remembered, and serve unless the clocks change within this one.
        first = Moment((*self.numbers[:4], 0, 0, 0, None)).asked("float", "timestamp")
        last = Moment((*self.numbers[:4], 59, 59, 0, None)).asked("float", "timestamp")
        if self.microsecond or last - first != 3599.0:
            return self.asked("float", "timestamp")
        return first + to_float(self.minute * 60 + self.second)

    def replace(
        self,
        year: Any = _SAME,
        month: Any = _SAME,
        day: Any = _SAME,
        hour: Any = _SAME,
        minute: Any = _SAME,
        second: Any = _SAME,
        microsecond: Any = _SAME,
        tzinfo: Any = _SAME,
    ) -> Any:
        numbers: tuple[Any, ...] = ()
        for new in (year, month, day, hour, minute, second, microsecond):
            numbers += (_or(new, self.numbers[len(numbers)]),)
        return Moment((*_valid(numbers), self.numbers[7] if tzinfo is _SAME else offset(tzinfo)))

    def later(self, span: _Span, sign: int) -> Any:
        return moment_at(add(self.on_clock(), mul(sign, span.length)), self.numbers[7])


@replaces("datetime.date")
def new_date(year: int, month: int, day: int) -> Date:
    return Date((*_valid((year, month, day, 0, 0, 0, 0)), None))


@replaces("datetime.datetime")
def new_moment(
    year: int,
    month: int,
    day: int,
    hour: int = 0,
    minute: int = 0,
    second: int = 0,
    microsecond: int = 0,
    tzinfo: Any = None,
) -> Moment:
    return Moment((*_valid((year, month, day, hour, minute, second, microsecond)), offset(tzinfo)))


@replaces("datetime.timedelta")
def new_span(
    days: int = 0,
    seconds: int = 0,
    microseconds: int = 0,
    milliseconds: int = 0,
    minutes: int = 0,
    hours: int = 0,
    weeks: int = 0,
) -> _Span:
    length = weeks
    for factor, count in ((7, days), (24, hours), (60, minutes), (60, seconds), (1000, milliseconds)):
        length = add(mul(length, factor), count)
    return _Span(add(mul(length, 1000), microseconds))


@adapts("datetime.date", "datetime.datetime", "datetime.timedelta")
def _native(value: Any) -> Any:
    if not is_outside(value):
        return value
    numbers = derive(numbers_of, value)
    if numbers is MISSING:
        refuse("a time in a named zone is not compiled")
    if type(value) is timedelta:
        return _Span(_whole(numbers))
    return Moment(numbers) if type(value) is datetime else Date(numbers)


@method(date, datetime, timedelta)
def comparable(left: Any, right: Any) -> tuple[int, int]:
    """Integers that compare as these do."""
    if type(left) is not type(right):
        refuse(f"this is not compiled for a {type(left).__name__} and a {type(right).__name__}")
    one, other = _native(left), _native(right)
    if type(left) is timedelta:
        return one.length, other.length
    if (one.numbers[7] is None) != (other.numbers[7] is None):
        raise Bail
    return _universal(one), _universal(other)


def offset(zone: Any) -> Any:
    seconds = None if zone is None else derive(offset_of, zone) if is_outside(zone) else MISSING
    if seconds is MISSING:
        refuse("only a timezone with a fixed offset and no name is compiled")
    return seconds


def in_microseconds(offset: Any) -> int:
    if offset is not None and to_float(truncate(offset)) != offset:
        raise Bail
    return 0 if offset is None else truncate(offset) * SECOND


def moment_at(on_clock: int, offset: object) -> Moment:
    seconds = on_clock % _DAY // SECOND
    return Moment(
        (*_day_at(on_clock // _DAY), seconds // 3600, seconds // 60 % 60, seconds % 60, on_clock % SECOND, offset)
    )


def is_valid(numbers: Any) -> bool:
    year, month, day, hour, minute, second, microsecond = numbers[:7]
    if not (below(year - 1, 9999) and below(month - 1, 12) and below(hour, 24) and below(minute, 60)):
        return False
    if not (below(second, 60) and below(microsecond, SECOND)):
        return False
    is_usual = below(day - 1, load8(constant_address(MONTH_LENGTHS) + month - 1))
    return is_usual or (day == 29 and _ordinal(year, 2, 29) != _ordinal(year, 3, 1))


def names(code: str) -> int:
    address: int = constant_address(calendars.names(code))
    return address


def _valid(numbers: Any) -> Any:
    if not is_valid(numbers):
        raise Bail
    return numbers


def _whole(number: int) -> int:
    return number


def _or(new: Any, old: int) -> int:
    return old if new is _SAME else _whole(new)


def _span(value: Any) -> Any:
    if type(value) is not timedelta:
        refuse(f"adding or subtracting a {type(value).__name__} here is not compiled")
    return _native(value)


def _universal(moment: Date) -> int:
    return moment.on_clock() - in_microseconds(moment.numbers[7])


def _is_simple(moment: Moment) -> bool:
    return not moment.microsecond and moment.numbers[7] is None


def _ordinal(year: int, month: int, day: int) -> int:
    """Years are counted from March, so that the leap day comes last."""
    years, months = year - choose(month < 3, 1, 0), month + choose(month < 3, 9, -3)
    return years * 365 + years // 4 - years // 100 + years // 400 + (153 * months + 2) // 5 + day - 306


def _day_at(ordinal: int) -> tuple[int, int, int]:
    if not below(ordinal - 1, _LAST_DAY):
        raise Bail
    cycles, days = (ordinal + 305) // 146_097, (ordinal + 305) % 146_097  # of 400 years
    years = (days - days // 1460 + days // 36_524 - days // 146_096) // 365
    days -= years * 365 + years // 4 - years // 100
    months = (5 * days + 2) // 153
    year = cycles * 400 + years + choose(months < 10, 0, 1)
    return year, months + choose(months < 10, 3, -9), days - (153 * months + 2) // 5 + 1


def _filled(moment: Date, fields: Any) -> Any:
    pieces: tuple[Any, ...] = ()
    for literal, code in fields:
        pieces += (literal,) if literal else ()
        pieces += (_written(moment, code),) if code else ()
    return concatenate(pieces)


def _written(moment: Date, code: str) -> Text:
    if code not in NUMBERS:
        name = names(code) + NAME_SIZE * (moment.weekday() if code in "aA" else moment.month - 1)
        return Text(name + 1, load8(name), True)
    number, width = moment.numbers[NUMBERS.index(code)], calendars.width_of(code)
    start = allocate(width)
    for place in range(width):
        store8(start + place, ord("0") + number // 10 ** (width - place - 1) % 10)
    return Text(start, width, True)
