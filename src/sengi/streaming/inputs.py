"""Input formats as commands need them: with nothing decoded, and values spelt as Java spells them."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from sengi.formats.base import InputFormat
from sengi.formats.keyvalue import KeyValueInput
from sengi.formats.nline import NLineInput
from sengi.formats.sequencefile import SequenceFileAsTextInput, SequenceFileInput
from sengi.formats.text import TextInput
from sengi.formats.writables import Writable


def undecoded(format: InputFormat) -> InputFormat:
    """The format, letting any bytes through if it can."""
    format = copy.copy(format)
    if isinstance(format, TextInput) and type(format) in (TextInput, KeyValueInput, NLineInput):
        format.binary = True
    elif isinstance(format, SequenceFileInput):
        format.errors = "surrogateescape"
    return format


def for_command(format: InputFormat, is_raw: bool) -> InputFormat:
    """What reads a mapper command's input. `is_raw` says that it goes by rawbytes."""
    return _Writables(format.max_size, is_raw) if type(format) is SequenceFileInput else undecoded(format)


class _Writables(SequenceFileAsTextInput):
    """A BytesWritable is its bytes. Any other class is its text, or for rawbytes what the file holds."""

    errors = "surrogateescape"

    def __init__(self, max_size: int, is_raw: bool) -> None:
        self.max_size = max_size
        self._is_raw = is_raw

    def _decoder(self, writable: Writable) -> Callable[[bytes], Any]:
        if writable.name == "BytesWritable":
            return writable.decode
        return bytes if self._is_raw else super()._decoder(writable)
