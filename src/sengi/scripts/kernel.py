"""A loop's twin over lines. The roots are the twin as `call`, the `kind` of what it carries, and `sys`."""

from typing import Any

from sengi.compiler.build import EFFECT, FINISHED
from sengi.compiler.primitives import (
    Bail,
    Record,
    Variable,
    adapts,
    derive,
    get,
    is_outside,
    mark,
    put,
    refuse,
    replaces,
    root,
)
from sengi.compiler.runtime import serial
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.entering import empty_arena, enter, leave
from sengi.compiler.runtime.formatting import text_of
from sengi.compiler.runtime.memory import copy
from sengi.compiler.runtime.text import Text, find_member, has_surrogate, is_ascii, is_utf8
from sengi.compiler.words import smaller
from sengi.scripts.streams import Turn, output_number

IS_NATIVE = True

_WRITTEN, _LIMITS = Variable("written", 2), Variable("limits", 2)
_NEWLINE = of_characters("\n")


def run_lines(state: Turn) -> int:
    """Stops at the end, or before a line that it cannot do. If it returns 0, nothing that it did counts."""
    enter(state)
    empty_arena(state)
    for number, start in ((0, state.stdout), (1, state.stderr)):
        put(_WRITTEN, start, number)
        put(_LIMITS, start + state.capacity, number)
    try:
        carried = _run(state, serial.read_value(state.carried, root("kind"))[0])
        state.result_size = serial.put_value(state.result, carried, state.result + state.capacity) - state.result
    except Bail:
        return 0
    leave(state)
    return 1


def _run(state: Turn, carried: Any) -> Any:
    at, lines, written = state.at, 0, (state.stdout, state.stderr)
    while at < state.end:
        end = smaller(find_member(_NEWLINE, at, state.end, True) + 1, state.end)
        if not len(carried):  # which could point into the arena
            empty_arena(state)
        try:
            following = root("call")(_line(at, end), *carried)
            _check_immutable(following)
        except BaseException:
            break
        mark(FINISHED)
        mark(EFFECT)
        at, lines, carried, written = end, lines + 1, following, (get(_WRITTEN, 0), get(_WRITTEN, 1))
    state.at, state.lines = at, lines
    state.stdout_size, state.stderr_size = written[0] - state.stdout, written[1] - state.stderr
    return carried


def _line(start: int, end: int) -> Text:
    narrow = is_ascii(start, end)
    if not narrow and not is_utf8(start, end):
        raise Bail
    return Text(start, end - start, narrow)


def _check_immutable(value: Any) -> None:
    """A change in place could not be taken back."""
    if type(value) is tuple:
        for item in value:
            _check_immutable(item)
    elif value is not None and type(value) not in (bool, int, float, str, bytes):
        refuse(f"a {type(value).__name__} that lasts from line to line is not compiled")


class _Output(Record):
    number: int

    def write(self, text: Any, /) -> int:
        if type(text) is not str:
            raise Bail
        _put(self.number, text)
        return len(text)

    def flush(self) -> None:
        pass


@adapts("_io.TextIOWrapper")
def _output(file: Any) -> _Output:
    if not is_outside(file) or derive(output_number, root("sys"), file) < 0:
        refuse("only standard output and error are compiled, in UTF-8")
    return _Output(derive(output_number, root("sys"), file))


@replaces("builtins.print")
def _print(*values: Any, sep: Any = None, end: Any = None, file: Any = None, flush: int = 0) -> None:
    output, is_first = _output(file), True
    between, last = _given_or(sep, " "), _given_or(end, "\n")
    for value in values:
        if not is_first:
            _put(output.number, between)
        _put(output.number, text_of(value))
        is_first = False
    _put(output.number, last)


def _given_or(given: Any, usual: str) -> Any:
    if given is not None and type(given) is not str:
        raise Bail
    return usual if given is None else given


def _put(number: int, text: Any) -> None:
    at = get(_WRITTEN, number)
    if has_surrogate(text):
        raise Bail
    serial.need(at, text.size, get(_LIMITS, number))
    copy(at, text.address, text.size)
    put(_WRITTEN, at + text.size, number)
