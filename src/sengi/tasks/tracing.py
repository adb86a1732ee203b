"""When and where each task ran, for the job report and the verbose log. The notes travel with the counters."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sengi.counters import Counters


class Span(NamedTuple):
    """One piece of a worker's time. The times are by the clock of its machine."""

    kind: str
    subject: str
    worker: str
    start: float
    end: float


@contextmanager
def span(totals: Counters, kind: str, subject: str) -> Iterator[None]:
    start = time.time()
    yield
    host = os.uname().nodename if hasattr(os, "uname") else "localhost"
    totals.trace.append(Span(kind, subject, f"{host}:{os.getpid()}", start, time.time()))


def spans_of(totals: Counters) -> list[Span]:
    return sorted((entry for entry in totals.trace if isinstance(entry, Span)), key=lambda span: span.start)
