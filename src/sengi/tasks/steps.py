"""Running the hooks of a user's mapper, combiner or reducer, and reporting their failures."""

from __future__ import annotations

import copy
import os
import reprlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import sengi
from sengi.context import Context
from sengi.errors import ConfigurationError, JobFailed, is_fault
from sengi.tasks.plan import StepLike

if TYPE_CHECKING:
    from sengi.tasks.skipping import Skipper

USER_ERRORS = (Exception, SystemExit)

_PACKAGE = os.path.dirname(sengi.__file__) + os.sep
_EXAMPLES = os.path.join(_PACKAGE, "examples")


class RunningStep:
    """One task's instance of a step. `call` is its `map` or `reduce`."""

    skipper: Skipper | None = None
    """Set for a mapper whose bad records are to be skipped."""

    def __init__(self, step: StepLike, role: str, context: Context[Any, Any], place: str) -> None:
        self.context = context
        self.title = f"{role} {name_of(step)}"
        self._place = place
        method = method_of(role)
        try:
            self.instance = step() if isinstance(step, type) else copy.deepcopy(step) if hasattr(step, method) else None
        except USER_ERRORS as error:
            raise failure(error, f"{self.title} could not be created, {place}") from error
        self.run_hook("setup")
        self.call: Callable[[Any, Any, Any], Any] = step if self.instance is None else getattr(self.instance, method)

    def run_hook(self, name: str) -> None:
        if hook := getattr(self.instance, name, None):
            try:
                self.emit(hook(self.context))
            except USER_ERRORS as error:
                raise failure(error, f"{self.title} failed in {name}, {self._place}") from error

    @property
    def function(self) -> Any:
        """What is called for each record or group, without the instance that a method is bound to."""
        return getattr(self.call, "__func__", self.call)

    def emit(self, result: Any) -> None:
        """Write the pairs that a hook yielded."""
        if isinstance(result, Iterator | list):
            write = self.context.write
            for pair in result:
                if isinstance(pair, tuple | list) and len(pair) == 2:
                    write(*pair)
                elif pair is not None:
                    raise TypeError(f"{self.title} must yield pairs, as in `yield key, value`, not {brief(pair)}")
        elif isinstance(result, tuple | dict):
            raise TypeError(f"{self.title} returned {brief(result)}; use `yield key, value` or context.write")


def check_step(step: StepLike, role: str) -> None:
    """Refuse, before any work, something that cannot play this role."""
    method = method_of(role)
    if not hasattr(step, method) and (isinstance(step, type) or not callable(step)):
        raise ConfigurationError(f"the {role} {brief(step)} is not a function, and has no {method} method")


def method_of(role: str) -> str:
    return "map" if role == "mapper" else "reduce"


def name_of(step: StepLike) -> str:
    return str(getattr(step, "__name__", type(step).__name__))


def brief(value: Any) -> str:
    """A value's `repr`, cut to a size that suits an error message."""
    short = reprlib.Repr()
    short.maxstring = short.maxother = 1000
    short.maxtuple = short.maxlist = short.maxdict = 20
    return short.repr(value)


def failure(error: BaseException, headline: str) -> BaseException:
    """The exception to raise for one that came out of user code: `headline`, then the user's part of the traceback."""
    if is_fault(error):
        return JobFailed(str(error))
    import traceback

    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith(_PACKAGE) or frame.filename.startswith(_EXAMPLES)
    ]
    return JobFailed(f"{headline}\n{''.join(report.format()).rstrip()}")
