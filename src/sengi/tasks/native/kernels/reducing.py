"""A reducer over merged fragments.

Besides those of `context` and the merge's `prefix`, the roots are `call`, `key_kind` and `value_kind`.
"""

from collections.abc import Iterator
from typing import Any

from sengi.compiler.build import FINISHED
from sengi.compiler.primitives import Bail, Variable, get, mark, put, root
from sengi.compiler.runtime import serial
from sengi.compiler.runtime.entering import empty_arena
from sengi.compiler.runtime.functions import Cursor
from sengi.compiler.words import load32
from sengi.shuffle.native.kernels.encoding import read_key, refuse_envelope
from sengi.shuffle.native.kernels.merging import fragment_end, group_size, may_join
from sengi.shuffle.native.states import FRAGMENT_HEADER
from sengi.tasks.native.kernels.context import KEY, KEY_SIZE, begin, emit, finish, needs_cpython, now
from sengi.tasks.native.states import BAILED, DONE, FULL, Step

IS_NATIVE = True

_VALUE, _FRAGMENT_END, _GROUP_END = Variable("value"), Variable("fragment end"), Variable("group end")


class _Values(Cursor):
    def __iter__(self) -> Iterator[Any]:
        while True:
            at = get(_VALUE)
            if at == get(_FRAGMENT_END):
                if at == get(_GROUP_END):
                    return
                at = _open_fragment(at)
            value, at = serial.read_value(at, root("value_kind"))
            put(_VALUE, at)
            yield value


def _open_fragment(fragment: int) -> int:
    put(_FRAGMENT_END, fragment_end(fragment))
    return fragment + FRAGMENT_HEADER + load32(fragment)


def reduce_groups(state: Step) -> int:
    reached, at, records, status = begin(state), state.at, 0, DONE
    while at < state.end and status == DONE:
        last, following = at, fragment_end(at)
        while following < state.end and may_join(following, last):
            last, following = following, fragment_end(following)
        empty_arena(state)
        try:
            _reduce_group(at, following)
        except BaseException:
            state.following, status = following, BAILED
            break
        status = FULL if needs_cpython(state) else DONE
        reached, at, records = now(), following, records + 1
    state.at, state.records = at, records
    finish(state, reached)
    return status


def _reduce_group(fragment: int, end: int) -> None:
    first = _open_fragment(fragment)
    refuse_envelope(first)
    if root("prefix") and not group_size(fragment):
        raise Bail
    put(_VALUE, first)
    put(_GROUP_END, end)
    put(KEY, fragment + FRAGMENT_HEADER)
    put(KEY_SIZE, load32(fragment))
    key = read_key(fragment + FRAGMENT_HEADER, first, root("key_kind"))
    emit(root("call")(key, _Values(), root("context")))
    mark(FINISHED)
