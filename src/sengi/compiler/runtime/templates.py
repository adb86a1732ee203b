"""Format strings, taken apart at compile time."""

from __future__ import annotations

import re
from string import Formatter
from typing import Any

Field = tuple[str, int | str | None, str, str]
"""Literal text; then which argument follows it, if any, its conversion, and its specification."""


def brace_fields(template: str) -> tuple[Field, ...]:
    """Raises `ValueError` for anything but plain positions and names."""
    fields: list[Field] = []
    automatic, is_numbered = 0, False
    for literal, name, spec, conversion in Formatter().parse(template):
        argument: int | str | None = name
        if name == "":
            argument, automatic = automatic, automatic + 1
        elif name and name.isascii() and name.isdigit():
            argument, is_numbered = int(name), True
        elif name and not name.isidentifier():
            raise ValueError
        if "{" in (spec or "") or (automatic and is_numbered) or conversion not in (None, "s", "r"):
            raise ValueError
        fields.append((literal, argument, conversion or "", spec or ""))
    return tuple(fields)


def percent_fields(template: str) -> tuple[Field, ...]:
    """The conversion is `s`, `d` or `f`. Raises `ValueError` for any that `format` would not do alike."""
    fields: list[Field] = []
    *parts, rest = re.split(r"%(%|s|(?:0[1-9])?[di]|(?:\.\d)?f)", template)
    if any("%" in literal for literal in [*parts[::2], rest]):
        raise ValueError
    for literal, code in zip(parts[::2], parts[1::2], strict=True):
        count, code = argument_count(tuple(fields)), code.replace("i", "d")
        fields.append((literal + "%", None, "", "") if code == "%" else (literal, count, code[-1], code.strip("s")))
    return (*fields, (rest, None, "", ""))


def argument_count(fields: tuple[Field, ...]) -> int:
    return sum(argument is not None for _, argument, _, _ in fields)


def zero_width(spec: str) -> int:
    """The width of `02d` and the like, 0 for `d`, or -1."""
    found = re.fullmatch(r"(?:0([1-9][0-9]?))?d?", spec)
    return int(found[1] or 0) if found else -1


def decimal_places(spec: str) -> int:
    """The places of `.2f` and the like, or -1."""
    found = re.fullmatch(r"(?:\.([0-9][0-9]?))?f", spec)
    return int(found[1] or 6) if found else -1


def writes_one_line(encoder: Any) -> bool:
    """Whether a `JSONEncoder` differs from the usual one only in its separators, its escapes and what it refuses."""
    return type(encoder).__module__ == "json.encoder" and encoder.indent is None and not encoder.sort_keys
