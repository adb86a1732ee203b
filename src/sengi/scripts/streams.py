"""A script's standard streams, which native code and CPython take turns at."""

from __future__ import annotations

import codecs
import io
import sys
from types import ModuleType
from typing import Any

from sengi.compiler.state import RunState
from sengi.formats.lines import LineCutter

OUTPUTS = ("stdout", "stderr")

_LONGEST_LINE = 1 << 60  # whoever feeds the script has a limit


class Turn(RunState):
    """One call of native code."""

    at: int
    end: int
    lines: int
    carried: int
    """A marshalled tuple."""
    capacity: int
    """Of each of the next three."""
    stdout: int
    stderr: int
    result: int
    """Gets the carried variables' new values."""
    stdout_size: int
    stderr_size: int
    result_size: int


class Stdin(io.RawIOBase):
    """Standard input in chunks of whole lines, of which `buffer[at:end]` is unread."""

    def __init__(self, original: Any) -> None:
        self.buffer: Any = b""
        self.at = self.end = 0
        self.is_shared = True
        """While it is, CPython gets no more than a line at a time, and so never reads ahead."""
        self.name = original.name
        self._original = original
        self._chunks = LineCutter(b"\n", _LONGEST_LINE).chunks(original.buffer.raw, 0, None)
        self.text = io.TextIOWrapper(io.BufferedReader(self), original.encoding, original.errors, "\n")

    def has_more(self) -> bool:
        if self.at == self.end:
            self.buffer, self.at, self.end, _ = next(self._chunks, (b"", 0, 0, 0))
        return self.at < self.end

    def fileno(self) -> int:
        return int(self._original.fileno())

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        if not self.has_more():
            return 0
        start, stop = self.at, min(self.end, self.at + len(target))
        self.at = (self.is_shared and self.buffer.find(b"\n", start, stop) + 1) or stop
        target[: self.at - start] = self.buffer[start : self.at]
        return self.at - start


def take_stdin() -> Stdin:
    stdin = Stdin(sys.stdin)
    sys.stdin = sys.__stdin__ = stdin.text  # type: ignore[misc]
    return stdin


def is_utf8(stream: Any) -> bool:
    return codecs.lookup(stream.encoding).name == "utf-8"


def output_number(system: ModuleType, file: Any) -> int:
    """Which of the `OUTPUTS` it is, if native code may write to it, or else -1. `None` is as for `print`."""
    file = system.stdout if file is None else file
    for number, name in enumerate(OUTPUTS):
        if file is getattr(system, f"__{name}__") and not file.closed and not vars(file).keys() - {"mode"}:
            return number if is_utf8(file) else -1
    return -1
