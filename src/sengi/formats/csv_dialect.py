"""The punctuation of a CSV file."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError

_NAMES = {"tab": "\t", "space": " ", "none": ""}


class Dialect(NamedTuple):
    """Each field is set by the property of its name, after a prefix such as `sengi.input.csv.`."""

    delimiter: str = ","
    quote: str = '"'
    escape: str = ""
    header: bool = True
    skipinitialspace: bool = False

    def configured(self, conf: Configuration, prefix: str) -> Dialect:
        dialect = Dialect(
            _character(conf, prefix + "delimiter", self.delimiter),
            _character(conf, prefix + "quote", self.quote),
            _character(conf, prefix + "escape", self.escape),
            conf.get_bool(prefix + "header", self.header),
            conf.get_bool(prefix + "skipinitialspace", self.skipinitialspace),
        )
        marks = dialect.delimiter + dialect.quote + dialect.escape
        if not dialect.delimiter or len(set(marks)) < len(marks):
            raise ConfigurationError(f"{prefix}delimiter must be set, and differ from {prefix}quote and {prefix}escape")
        return dialect

    def options(self) -> dict[str, Any]:
        """The arguments for `csv.reader` and `csv.writer`."""
        return {
            "delimiter": self.delimiter,
            "quotechar": self.quote or None,
            "escapechar": self.escape or None,
            "skipinitialspace": self.skipinitialspace,
            "strict": True,
        }

    @property
    def can_follow_quotes(self) -> bool:
        return not self.escape and not self.skipinitialspace

    def ends_in_quotes(self, lines: str, starts_in_quotes: bool) -> bool:
        """Whether `csv.reader` would be inside a quoted field after these whole lines, at a fraction of its cost."""
        if not self.quote or self.quote not in lines:
            return starts_in_quotes
        quote, in_field = re.escape(self.quote), rf"[^{re.escape(self.delimiter)}\r\n]"
        plain = f"[^{quote}]*+"
        quoted = f"(?<!{in_field}){quote}{plain}(?:{quote}{quote}{plain})*+{quote}"
        stray = f"(?<={in_field}){quote}"  # as in: 5" disk
        return not re.fullmatch(f"{plain}(?:(?:{quoted}|{stray}){plain})*+", self.quote * starts_in_quotes + lines)


def _character(conf: Configuration, name: str, default: str) -> str:
    text = conf.get_separator(name, default)
    text = _NAMES.get(text.lower(), text)
    if len(text) > 1 or text in ("\r", "\n"):
        raise ConfigurationError(f"{name} is {text!r}, but must be one character, or one of {', '.join(_NAMES)}")
    return text
