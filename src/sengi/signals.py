"""Stopping a job on Ctrl-C or SIGTERM with its workers ended and its temporary files removed."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_CLEAN_UP_SECONDS = 10


class _Terminated(BaseException):
    pass


@contextmanager
def orderly_stop() -> Iterator[Callable[[], None]]:
    """Turn SIGTERM into an exception, and die of the signal once that has left the block.

    With one worker, a mapper's bare `except:` can swallow the exception and drop the record with it. The function
    given here raises it again, and must be called before output is published. A program's own handlers stay in force.
    """
    received: list[int] = []

    def check() -> None:
        if received:
            raise _Terminated if signal.SIGTERM in received else KeyboardInterrupt

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if number == signal.SIGTERM and sys.platform != "win32":
            signal.alarm(_CLEAN_UP_SECONDS)  # ends the process even if the exception is swallowed
        check()

    usual: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    try:
        with suppress(ValueError):  # only the main thread may handle signals
            for number, handler in usual.items():
                if signal.getsignal(number) is handler:
                    signal.signal(number, stop)
        yield check
    finally:
        for number in usual:
            if signal.getsignal(number) is stop:
                signal.signal(number, usual[number])
        if signal.SIGTERM in received:
            signal.raise_signal(signal.SIGTERM)
