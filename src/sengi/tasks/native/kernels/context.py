"""The context as compiled code sees it. A record's writes and counts are staged, so that it can be taken back.

The roots are the `context`, the `ledger`, and the `target` with what `session.output_roots` says of it and of text.
"""

import operator
from typing import Any

from sengi.compiler.build import EFFECT
from sengi.compiler.guards import call_method
from sengi.compiler.primitives import (
    Bail,
    Record,
    Variable,
    adapts,
    derive,
    escape,
    get,
    is_settled,
    mark,
    per_task,
    put,
    refuse,
    replaces,
    root,
    routine,
)
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.entering import enter, leave
from sengi.compiler.runtime.formatting import text_of
from sengi.compiler.runtime.memory import copy, same_bytes
from sengi.compiler.runtime.serial import need, put_value
from sengi.compiler.runtime.text import Text, find_near_member, has_surrogate, is_bytes, is_str
from sengi.compiler.words import below, load32, load64, load_signed32, store8, store32, store64
from sengi.shuffle.keys import Descending
from sengi.shuffle.native.kernels.encoding import finish_pair, put_key, small_pair
from sengi.shuffle.native.kernels.grouping import offer
from sengi.shuffle.native.states import CHARACTERS, PAIR_HEADER
from sengi.tasks.native.states import ENCODED, IS_LINE, NAMED_BATCH, SHUFFLE, Step

IS_NATIVE = True

KEY, KEY_SIZE = Variable("key"), Variable("key size")
"""The encoded key that a combiner must keep."""

_OUTPUT, _OUTPUT_END, _PAIRS = Variable("output"), Variable("output end"), Variable("pairs")
_JOURNAL, _JOURNAL_END = Variable("journal"), Variable("journal end")
_WANTS_SMALL = Variable("wants small pairs")
_LINE_BREAKS = of_characters("\r\n")


class Mark(Record):
    """How far the staging had got at the end of the last whole record."""

    output: int
    pairs: int
    journal: int


def begin(state: Step) -> Mark:
    enter(state)
    put(_OUTPUT_END, state.output + state.capacity)
    put(_JOURNAL_END, state.journal + state.capacity)
    put(_WANTS_SMALL, state.wants_small_pairs)
    state.passed_on = state.named_size = 0
    return go_back(Mark(state.output, 0, state.journal))


def now() -> Mark:
    return Mark(get(_OUTPUT), get(_PAIRS), get(_JOURNAL))


def go_back(mark: Mark) -> Mark:
    put(_OUTPUT, mark.output)
    put(_PAIRS, mark.pairs)
    put(_JOURNAL, mark.journal)
    return mark


def needs_cpython(state: Step) -> bool:
    """Called after each whole record: pass its writes and counts on if there are enough, and if that can be done."""
    return get(_OUTPUT) - state.output + get(_JOURNAL) - state.journal >= state.enough and not _pass_on(state)


@routine
def _pass_on(state: Step) -> Any:
    output, pairs = get(_OUTPUT), get(_PAIRS)
    _count(state, get(_JOURNAL))
    if root("target") == SHUFFLE and offer(state.intake, state.output, output - state.output, pairs):
        state.passed_on += pairs
        output, pairs = state.output, 0
    go_back(Mark(output, pairs, state.journal))
    return output - state.output < state.enough // 2 and state.named_size < NAMED_BATCH


def finish(state: Step, reached: Mark) -> None:
    go_back(reached)
    _pass_on(state)
    state.output_size, state.pairs = get(_OUTPUT) - state.output, get(_PAIRS)
    leave(state)


def _count(state: Step, end: int) -> None:
    entry = state.journal
    while entry < end:
        if load32(entry) & IS_LINE:
            size = 8 + load32(entry + 4)
            copy(state.named + state.named_size, entry, size)
            state.named_size, entry = state.named_size + size, entry + size
            continue
        total = state.totals + 16 * load32(entry)
        if not load64(total + 8):
            store64(total + 8, 1)
            store32(state.touched + 4 * state.touched_count, load32(entry))
            state.touched_count += 1
        store64(total, load64(total) + load_signed32(entry + 4))
        entry += 8


def emit(result: Any) -> None:
    """Write what a step yielded, as `RunningStep.emit` does."""
    if result is None:
        return
    if type(result) in (tuple, dict, set, str, bytes, int, float, bool, range) or not is_iterator_or_list(result):
        refuse("returning this from a step is not compiled")
    for pair in result:
        _write_pair(pair)


def is_iterator_or_list(value: Any) -> bool:
    return type(value) is list or not hasattr(type(value), "__len__")


def _write_pair(pair: Any) -> None:
    if pair is not None:
        if type(pair) not in (tuple, list):
            raise Bail
        key, value = pair
        write(key, value)


def write(key: object, value: object) -> None:
    start = get(_OUTPUT)
    try:
        if root("target") == ENCODED:
            end = _stage_encoded(start, root("encode")(escape(key), escape(value)))
        else:
            end = _stage_pair(start, key, value) if root("target") == SHUFFLE else _stage_line(start, key, value)
    except Exception:
        raise Bail from None
    put(_OUTPUT, end)
    put(_PAIRS, get(_PAIRS) + 1)
    mark(EFFECT)


def _stage_pair(start: int, key: object, value: object) -> int:
    limit = get(_OUTPUT_END)
    if get(_WANTS_SMALL) and (word := small_pair(key, value)):
        need(start, 0, limit)
        store64(start, word)
        return start + PAIR_HEADER
    try:
        value_at = put_key(start + PAIR_HEADER, key, limit)
    except NotImplementedError:
        if root("keeps_key"):
            raise Bail from None
        return _stage_bytes(start, ask(("bytes",), "staged", key, value))
    if root("keeps_key"):
        size = value_at - start - PAIR_HEADER
        if size != get(KEY_SIZE) or not same_bytes(start + PAIR_HEADER, get(KEY), size):
            raise Bail
    return finish_pair(start, value_at, put_value(value_at, value, limit))


@replaces("sengi.compiler.tallying.left_to_write")
def _write_characters(items: Any) -> Any:
    if not is_str(items) or not items.narrow or not get(_WANTS_SMALL):
        return items
    store64(get(_OUTPUT), items.size << 32 | CHARACTERS)
    put(_OUTPUT, _stage_bytes(get(_OUTPUT) + PAIR_HEADER, items))
    put(_PAIRS, get(_PAIRS) + items.size)
    mark(EFFECT)
    return Text(items.address, 0, True)


def _stage_line(at: int, key: object, value: object) -> int:
    if key is None and value is None:
        return at
    at = _stage_field(at, key)
    if key is not None and value is not None:
        at = _stage_bytes(at, root("separator"))
    at = _stage_field(at, value)
    need(at, 0, get(_OUTPUT_END))
    store8(at, 10)
    return at + 1


def _stage_field(at: int, field: Any) -> int:
    if field is None:
        return at
    if type(field) is tuple:
        is_first = True
        for item in field:
            at, is_first = _stage_field(at if is_first else _stage_bytes(at, root("separator")), item), False
        return at
    text = field if is_bytes(field) else text_of(field.value if type(field) is Descending else field)
    if type(field) not in (int, float, bool):
        if not root("multiline") and find_near_member(_LINE_BREAKS, text.address, text.end(), True) < text.end():
            raise Bail
        if has_surrogate(text):
            raise Bail
    return _stage_bytes(at, text)


def _stage_encoded(at: int, data: Any) -> int:
    if not is_bytes(data):
        raise Bail
    return _stage_bytes(at, data)


def _stage_bytes(at: int, text: Text) -> int:
    need(at, text.size, get(_OUTPUT_END))
    copy(at, text.address, text.size)
    return at + text.size


class _Counter(Record):
    number: int

    def increment(self, n: int = 1) -> None:
        at = get(_JOURNAL)
        if at >= get(_JOURNAL_END) or not below(n + (1 << 31), 1 << 32):
            raise Bail
        store64(at, n << 32 | self.number)
        put(_JOURNAL, at + 8)
        mark(EFFECT)


class _Output(Record):
    number: int

    def write(self, key: object, value: object) -> None:
        if root("separator") is None:
            refuse("named outputs are compiled if the job's output format is text")
        at, line = get(_JOURNAL), get(_OUTPUT)
        try:
            size = _stage_line(line, key, value) - line
        except Exception:
            raise Bail from None
        need(at, 8 + size, get(_JOURNAL_END))
        store64(at, size << 32 | IS_LINE | self.number)
        copy(at + 8, line, size)
        put(_JOURNAL, at + 8 + size)
        mark(EFFECT)


def _found(number: Any) -> int:
    if type(number) is not int or number < 0:
        raise Bail
    return number


@adapts("sengi.counters.Counter")
def _kept_counter(counter: Any) -> _Counter:
    return _Counter(_found(per_task(call_method, root("ledger"), "number_of", counter)))


@adapts("sengi.context.NamedOutput")
def _kept_output(output: Any) -> _Output:
    return _Output(_found(per_task(call_method, root("ledger"), "number_of_output", output)))


class _Context(Record):
    @property
    def conf(self) -> Any:
        return derive(getattr, root("context"), "conf")

    @property
    def input_file(self) -> Any:
        return per_task(getattr, root("context"), "input_file")

    def write(self, key: object, value: object) -> None:
        write(key, value)

    def counter(self, group: Any, name: Any) -> _Counter:
        if is_settled(group) and is_settled(name):
            number = per_task(call_method, root("ledger"), "number", group, name)
        else:  # answers are remembered, so the question says which task asks
            number = ask(("int",), "counter", per_task(getattr, root("ledger"), "serial"), group, name)
        counter = _Counter(_found(number))
        counter.increment(0)
        return counter

    def output(self, name: str) -> _Output:
        """CPython opens each, so the question also says how many are open by now."""
        opened = per_task(len, derive(getattr, root("context"), "opened_outputs"))
        return _Output(_found(ask(("int",), "output", per_task(getattr, root("ledger"), "serial"), opened, name)))


@adapts("sengi.context.Context")
def _context(context: Any) -> _Context:
    if not derive(operator.is_, context, root("context")):
        refuse("this is the context of another task")
    return _Context()
