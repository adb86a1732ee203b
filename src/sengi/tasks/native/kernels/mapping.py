"""A mapper over lines.

Besides those of `context`, the roots are `call`, `lines`, whether the mapper takes `paragraphs`, and either the
format's `parse` or a CSV file's `table`.
"""

from typing import Any

from sengi.compiler.build import FINISHED
from sengi.compiler.primitives import mark, root
from sengi.compiler.runtime.entering import empty_arena
from sengi.compiler.runtime.text import Bytes, Text, is_ascii, is_utf8
from sengi.compiler.words import choose, load16, load32
from sengi.tasks.native.kernels.context import begin, emit, finish, go_back, needs_cpython, now
from sengi.tasks.native.kernels.rows import parse_row
from sengi.tasks.native.states import BAILED, BINARY, DONE, FULL, UTF8, Lines

IS_NATIVE = True

_CRLF = 0x0A0D
_PARAGRAPH_LINES, _LONGEST_PARAGRAPH = 16, 1 << 12


def map_lines(state: Lines) -> int:
    reached, at, line_end, records, status = begin(state), state.at, state.line_end, 0, DONE
    parse, next_paragraph = root("parse") if root("table") is None else parse_row, line_end
    while at < state.end and status == DONE:
        lines = 1
        if root("paragraphs") and line_end >= next_paragraph:
            lines, next_paragraph = _paragraph(state, at, line_end), line_end + 4 * _PARAGRAPH_LINES
        end = state.base + load32(line_end + 4 * lines - 4)
        following = end + choose(load16(end) == _CRLF, 2, 1)
        empty_arena(state)
        try:
            records += lines * _map_record(parse(at - state.base + state.offset, _line(state, at, end)))
        except BaseException:
            if lines > 1:  # try them one by one
                go_back(reached)
                continue
            state.following, status, line_end = following, BAILED, line_end + 4
            break
        status = FULL if needs_cpython(state) else DONE
        reached, at, line_end = now(), following, line_end + 4 * lines
    state.at, state.line_end, state.records = at, line_end, records
    finish(state, reached)
    return status


def _paragraph(state: Lines, start: int, line_end: int) -> int:
    """How many lines can be mapped as one."""
    last = line_end + 4 * (_PARAGRAPH_LINES - 1)
    if last >= state.index_end or state.base + load32(last) - start > _LONGEST_PARAGRAPH:
        return 1
    return _PARAGRAPH_LINES if state.is_ascii or is_ascii(start, state.base + load32(last)) else 1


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
