"""Sending work to a process that has never run the user's script, and getting the outcome back."""

from __future__ import annotations

import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from sengi.configuration import lookups
from sengi.errors import JobFailed, unforeseen
from sengi.shuffle.values import pickled

UNIMPORTABLE_JOB = "__sengi_job__"
"""The module name of a job file that `import` could not find, such as `word-count.py`."""


def pack(work: object) -> bytes:
    """Pickle `work` with the source of the functions in it, which tracebacks and the compiler need."""
    import cloudpickle

    if UNIMPORTABLE_JOB in sys.modules:
        cloudpickle.register_pickle_by_value(sys.modules[UNIMPORTABLE_JOB])
    sources: dict[str, list[str]] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: object) -> Any:
            if isinstance(item, CodeType):  # cloudpickle drops the file name, by which the source is found
                return marshal.loads, (marshal.dumps(item),)
            reduced = super().reducer_override(item)
            if isinstance(item, FunctionType) and reduced is not NotImplemented:  # pickled by value
                sources[item.__code__.co_filename] = linecache.getlines(item.__code__.co_filename, item.__globals__)
            return reduced

    try:
        Pickler(stream := io.BytesIO()).dump(work)
    except (pickle.PicklingError, TypeError) as error:
        raise JobFailed(
            f"the job's code cannot be sent to a worker: {error}. Make connections, locks and open files in setup()"
        ) from error
    return pickle.dumps((sources, stream.getvalue()))


def unpack(packed: bytes) -> Any:
    sources, work = pickle.loads(packed)
    for name, lines in sources.items():
        linecache.cache[name] = (sum(map(len, lines)), None, lines, name)  # with no time, it is never checked again
    return pickle.loads(work)


def outcome_of(call: Callable[[], object]) -> bytes:
    """Run `call`, and pickle what it returned or raised."""
    try:
        return pickle.dumps(((call(), lookups), None, b""))
    except BaseException as error:
        if type(error).__module__.startswith("sengi."):
            return pickle.dumps((None, error, _pickled_if_possible(error.__cause__)))
        return pickle.dumps((None, unforeseen(error), _pickled_if_possible(error)))


def is_failure(outcome: bytes) -> bool:
    return pickle.loads(outcome)[1] is not None


def result_of(outcome: bytes) -> Any:
    """Return or raise what `outcome_of` saw."""
    returned, error, cause = pickle.loads(outcome)
    if error is None:
        result, asked_for = returned
        lookups.update(asked_for)
        return result
    with suppress(Exception):  # not every exception survives pickling, and the message has its traceback
        error.__cause__ = pickle.loads(cause)
    raise error


def _pickled_if_possible(error: BaseException | None) -> bytes:
    with suppress(Exception):
        return pickled(error)
    return b""
