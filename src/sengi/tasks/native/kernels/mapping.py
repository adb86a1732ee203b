"""A mapper over lines.

Besides those of `context`, the roots are `call`, `lines`, and either the format's `parse` or a CSV file's `table`.
"""

from typing import Any

from sengi.compiler.build import FINISHED
from sengi.compiler.primitives import mark, root
from sengi.compiler.runtime.entering import empty_arena
from sengi.compiler.runtime.text import Bytes, Text, is_ascii, is_utf8
from sengi.compiler.words import choose, load16, load32
from sengi.tasks.native.kernels.context import begin, emit, finish, needs_cpython, now
from sengi.tasks.native.kernels.rows import parse_row
from sengi.tasks.native.states import BAILED, BINARY, DONE, FULL, UTF8, Lines

IS_NATIVE = True

_CRLF = 0x0A0D


def map_lines(state: Lines) -> int:
    reached, at, line_end, records, status = begin(state), state.at, state.line_end, 0, DONE
    parse = root("parse") if root("table") is None else parse_row
    while at < state.end and status == DONE:
        end = state.base + load32(line_end)
        following, line_end = end + choose(load16(end) == _CRLF, 2, 1), line_end + 4
        empty_arena(state)
        try:
            records += _map_record(parse(at - state.base + state.offset, _line(state, at, end)))
        except BaseException:
            state.following, status = following, BAILED
            break
        status = FULL if needs_cpython(state) else DONE
        reached, at = now(), following
    state.at, state.line_end, state.records = at, line_end, records
    finish(state, reached)
    return status


def _line(state: Lines, start: int, end: int) -> Text:
    if root("lines") == BINARY:
        return Bytes(start, end - start, True)
    narrow = bool(state.is_ascii) or is_ascii(start, end)
    if not narrow and not (root("lines") == UTF8 and (state.is_valid or is_utf8(start, end))):
        raise UnicodeError
    return Text(start, end - start, narrow if root("lines") == UTF8 else True)


def _map_record(record: Any) -> int:
    if record is None:
        return 0
    key, value = record
    emit(root("call")(key, value, root("context")))
    mark(FINISHED)
    return 1
