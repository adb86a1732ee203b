"""Lines that hold a key, a separator and a value."""

from __future__ import annotations

import sys
from typing import Any

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.formats.base import Pair
from sengi.formats.lines import LineCutter
from sengi.formats.text import TextInput

SEPARATOR = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"


class KeyValueInput(TextInput):
    """Cuts each line at its first separator. A line without one is all key, and its value is empty."""

    separator = "\t"
    binary_separator = b"\t"

    def configure(self, conf: Configuration) -> None:
        super().configure(conf)
        self.separator = conf.get_separator(SEPARATOR, self.separator)
        if not self.separator:
            raise ConfigurationError(f"{SEPARATOR} is empty; give the text that comes between key and value")
        try:
            self.binary_separator = self.separator.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            raise ConfigurationError(f"{SEPARATOR} is {self.separator!r}, which {self.encoding} cannot hold") from None

    def parse(self, offset: int, line: Any) -> Pair:
        key, _, value = line.partition(self.binary_separator if self.binary else self.separator)
        return key, value


class WrittenText(KeyValueInput):
    """Reads text output back as pairs of strings. Whatever a job could write is taken as it stands."""

    errors = "surrogateescape"
    cutter = LineCutter(b"", sys.maxsize)
    _byte_order_mark = b""

    def __init__(self, separator: str) -> None:
        self.separator = separator or "\n"  # which no line holds

    def configure(self, conf: Configuration) -> None:
        """The next job's settings describe its other inputs."""

    def _check_start(self, path: str, head: bytes) -> None:
        """The first key may look like any signature."""
