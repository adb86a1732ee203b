"""Lines that hold a key, a separator and a value."""

from __future__ import annotations

from typing import Any

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.formats.base import Pair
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
