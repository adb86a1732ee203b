"""How a command talks to the person who ran it: the log, error messages and exit statuses."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sengi.errors import SengiError, UsageError

HELP_FLAGS = ("-h", "-help", "--help")
_ALLOCATIONS_PER_COLLECTION = 20_000  # imports make many containers, and no garbage

_is_logging = False


def run_command(command: Callable[[], int]) -> int:
    """Run `command`, and turn Sengi's own errors into a message and an exit status."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        status = command()
        sys.stdout.flush()
    except SengiError as error:
        print(f"sengi: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("sengi: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, often `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


@contextmanager
def logging_to_stderr(wanted: str = "") -> Iterator[None]:
    """Show Sengi's log in Hadoop's layout, from the `wanted` level up."""
    global _is_logging
    import logging

    if _is_logging:  # one tool has started another
        yield
        return

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logger = logging.getLogger("sengi")
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(wanted or level or logging.INFO)
    logger.propagate = False
    _is_logging = True
    try:
        yield
    finally:
        _is_logging = False
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def has_terminal() -> bool:
    """Whether the log goes to a terminal that can redraw a line. A program that uses Sengi as a library has none."""
    return _is_logging and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
