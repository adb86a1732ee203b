"""Feeding a split's lines to a compiled mapper."""

from __future__ import annotations

from typing import Any

from sengi import memory
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.compiler.paragraphs import takes_paragraphs
from sengi.formats.csv_lines import CsvLines
from sengi.formats.lines import Chunk
from sengi.formats.text import TextInput
from sengi.tasks.mapping import Mapping
from sengi.tasks.native.session import Session
from sengi.tasks.native.states import ASCII, BAILED, BINARY, UTF8, Indexing, Lines

ENTRY = "sengi.tasks.native.kernels.mapping:map_lines"


def line_roots(format: TextInput) -> dict[str, Any]:
    """What compiled code needs to know of the input."""
    table = _table(format) if isinstance(format, CsvLines) else None
    gives_lines = not table and type(format).parse is TextInput.parse and not format.binary
    return {"parse": None if table else format.parse, "table": table, "keeps_key": False, "gives_lines": gives_lines}


def _table(lines: CsvLines) -> tuple[Any, ...]:
    """As `kernels.rows` wants it."""
    (start, names), dialect = lines.first_row, lines.dialect
    return dialect.delimiter, dialect.quote, start + dialect.header, len(names), repr(names) if dialect.header else None


class MapSession(Session[Lines]):
    def __init__(self, task_memory: int) -> None:
        super().__init__(ENTRY, Lines(), task_memory)
        self._index = memory.allocate(0)
        self._found = Indexing()
        self._find_lines = kernel("sengi.tasks.native.kernels.lines:index_lines").bound(self._found)
        self._has_seen_wide_text = False

    def map(self, mapping: Mapping, format: TextInput) -> None:
        with mapping.reading():
            for number, chunk in enumerate(format.chunks(mapping.split)):
                self._map_chunk(mapping, format, chunk, not number)

    def _prepare(self) -> bool:
        self.roots["paragraphs"] = self.roots["gives_lines"] and takes_paragraphs(self.roots["call"])
        return super()._prepare()

    def _map_chunk(self, mapping: Mapping, format: TextInput, chunk: Chunk, is_first: bool) -> None:
        state, base = self.state, address_of(chunk.buffer)

        def interpret(start: int, end: int) -> int:
            before = mapping.interpreted
            mapping.interpret(format.records_in(mapping.split, chunk._replace(start=start, end=end)))
            return mapping.interpreted - before

        self._index_lines(format, chunk, base)
        if is_first and not self.is_ready():  # a header may be what the mapper is waiting for
            header_end = chunk.buffer.find(b"\n", chunk.start, chunk.end) + 1 or chunk.end
            self.note_interpreted(interpret(chunk.start, header_end))
            self._index_lines(format, chunk._replace(start=header_end), base)
        while state.at < state.end and not format.has_read_all:
            if not self.is_ready():
                self.note_interpreted(interpret(state.at - base, chunk.end))
                return
            status = self.run()
            mapping.compiled += state.records
            if status == BAILED:
                interpret(state.at - base, min(state.following - base, chunk.end))
                state.at = state.following
                self.note_bail()

    def _index_lines(self, format: TextInput, chunk: Chunk, base: int) -> None:
        state, found = self.state, self._found
        if len(self._index) < 4 * len(chunk.buffer):
            self._index = memory.allocate(4 * len(chunk.buffer))
            found.index = address_of(self._index)
        state.base = found.base = base
        state.at = found.start = base + chunk.start
        state.end = found.end = base + chunk.end
        state.index_end = found.index + self._find_lines()
        state.offset, state.line_end = chunk.offset, found.index
        state.is_ascii, state.is_valid = found.is_ascii, found.is_valid
        # Code for ASCII alone is quicker to compile and to run.
        self._has_seen_wide_text |= not found.is_ascii
        lines = BINARY if format.binary else UTF8 if self._has_seen_wide_text and format.encoding == "utf-8" else ASCII
        if self.roots.get("lines") != lines:
            self.roots["lines"] = lines
            self.invalidate()
