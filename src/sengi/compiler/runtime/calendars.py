"""Date formats, taken apart at compile time."""

from __future__ import annotations

import re

Fields = tuple[tuple[str, str], ...]
"""Literal text, and the code of the directive that follows it, if any."""

NUMBERS = "YmdHMS"
MONTH_LENGTHS = bytes((31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31))
NAME_SIZE = 16

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"


def fields_of(format: str, more_codes: str) -> Fields:
    """Nothing if the format has any directive but those for numbers and `more_codes`."""
    parts = re.split(f"%([{NUMBERS}{more_codes}])", format)
    is_simple = format.isascii() and format.isprintable() and "%" not in "".join(parts)
    return tuple(zip(parts[::2], [*parts[1::2], ""], strict=True)) if format and is_simple else ()


ISO_DATE = fields_of("%Y-%m-%d", "")


def iso_fields(separator: str) -> Fields:
    return fields_of(f"%Y-%m-%d{separator}%H:%M:%S", "")


def readable_fields(format: str) -> Fields:
    """Those of a format with a year, no field twice, and no offset but at the end, where no seconds can follow."""
    fields = fields_of(format, "bz")
    codes = [code.replace("b", "m") for _, code in fields]
    return fields if "Y" in codes and len(set(codes)) == len(codes) and "%z" not in format[:-1] else ()


def width_of(code: str) -> int:
    return {"Y": 4, "b": 3, "z": 5, "": 0}.get(code, 2)


def size_of(fields: Fields) -> int:
    return sum(len(literal) + width_of(code) for literal, code in fields)


def names(code: str) -> bytes:
    """Each day's or month's name behind its length."""
    words = [word[: 3 if code.islower() else None] for word in (_DAYS if code in "aA" else _MONTHS).split()]
    return b"".join((bytes([len(word)]) + word.encode()).ljust(NAME_SIZE) for word in words)


def is_english() -> bool:
    import locale

    return locale.setlocale(locale.LC_TIME).partition(".")[0] in ("C", "POSIX", "en_US")
