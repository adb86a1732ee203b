"""Dates and times. CPython parses and formats them, but only once for each text while its answer is remembered."""

from datetime import date, datetime
from typing import Any, ClassVar

from sengi.compiler.primitives import Record, replaces
from sengi.compiler.runtime.asking import ask

IS_NATIVE = True

_FIELDS = (("tuple", *[("int",)] * 7, ("NoneType", "float")),)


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
        year, month = (self.year - 1, self.month + 9) if self.month < 3 else (self.year, self.month - 3)
        return (year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + self.day + 1) % 7

    def isoweekday(self) -> Any:
        return self.weekday() + 1

    def strftime(self, format: str) -> Any:
        return self.asked("str", "strftime", format)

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


@replaces("datetime.datetime.strptime")
def strptime(text: str, format: str, /) -> _Moment:
    return _Moment(ask(_FIELDS, "make_moment", "strptime", text, format))


@replaces("datetime.datetime.fromisoformat")
def fromisoformat(text: str, /) -> _Moment:
    return _Moment(ask(_FIELDS, "make_moment", "fromisoformat", text))


@replaces("datetime.datetime.fromtimestamp")
def fromtimestamp(seconds: Any, /) -> _Moment:
    return _Moment(ask(_FIELDS, "make_moment", "fromtimestamp", seconds))
