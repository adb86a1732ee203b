"""Joining a cluster through a client library that lives in the driver's process."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sengi.errors import JobFailed
from sengi.network import why_unreachable


def check_reachable(engine: str, addresses: str, setting: str) -> None:
    """Fail unless one of some `host:port`, between commas, answers."""
    if reason := why_unreachable(addresses.split(",")):
        raise JobFailed(f"cannot reach {engine} at {addresses}: {reason}; start the cluster, or correct {setting}")


@contextmanager
def signals_kept() -> Iterator[None]:
    """Take back the signals that a client claims as it starts, so that a stopped job still cleans up."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            with suppress(TypeError, ValueError):  # a handler set outside Python, or not the main thread
                signal.signal(number, handler)


def gave_up(engine: str, account: str, reason: str) -> JobFailed:
    """The failure for a task that the cluster could not run. `reason` is the telling line of the `account`."""
    if "No module named 'sengi" in account:
        return JobFailed(f"{engine}'s workers cannot import sengi; install it in their Python, on every machine")
    return JobFailed(f"{engine} gave up on a task: {reason}\nLook for a crash, an exit or too little memory")
