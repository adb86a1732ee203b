"""A command's stderr: `reporter:` lines are for Sengi, and the rest is for the console."""

from __future__ import annotations

import logging
import re
import sys
from collections import Counter
from typing import Any

from sengi.context import Context

log = logging.getLogger("sengi.streaming")

_COUNTER = re.compile(r"counter:\s*([^,]*),([^,]*),([+-]?[0-9]{1,19})\s*")
_LONGEST_LINE = 1 << 16
_TAIL_SIZE, _TAIL_LINES = 4000, 20


class Reporter:
    def __init__(self, context: Context[Any, Any]) -> None:
        self._context = context
        self._prefix = context.conf.get("stream.stderr.reporter.prefix", "reporter:")
        self._unfinished = b""
        self._tail = ""
        self._status = ""
        self._has_warned = False

    def take(self, data: bytes) -> None:
        """Handle the next bytes. Empty `data` marks the end."""
        held = self._unfinished + data
        end = held.rfind(b"\n") + 1
        if not data or len(held) - end > _LONGEST_LINE:
            end = len(held)
        text, self._unfinished = held[:end].decode(errors="backslashreplace"), held[end:]
        if self._prefix in text:
            text = self._without_reports(text)
        if text:
            self._tail = (self._tail + text)[-_TAIL_SIZE:]
            sys.stderr.write(text)
            sys.stderr.flush()

    def last_words(self) -> str:
        """The status and the end of stderr, to follow the headline of an error."""
        self.take(b"")
        status = f"\nIts last status: {self._status}" if self._status else ""
        tail = "".join(f"\n    {line}" for line in self._tail.splitlines()[-_TAIL_LINES:])
        return status + (tail and f"\nThe end of its stderr:{tail}")

    def _without_reports(self, text: str) -> str:
        lines = text.removesuffix("\n").split("\n")
        # Scripts often report the same thing for every record.
        for line, times in Counter(line for line in lines if line.startswith(self._prefix)).items():
            self._report(line[len(self._prefix) :], times)
        status = self._prefix + "status:"
        self._status = next((line[len(status) :] for line in reversed(lines) if line.startswith(status)), self._status)
        return "".join(f"{line}\n" for line in lines if not line.startswith(self._prefix))

    def _report(self, report: str, times: int) -> None:
        if found := _COUNTER.fullmatch(report):
            self._context.counter(found[1], found[2]).increment(int(found[3]) * times)
        elif not report.startswith("status:") and not self._has_warned:
            self._has_warned = True
            log.warning("Skipping %r and lines like it: write counter:GROUP,NAME,N or status:TEXT", report)
