"""Feeding a split's lines to a compiled mapper."""

from __future__ import annotations

from typing import Any

from sengi import memory
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.formats.base import InputFormat
from sengi.formats.lines import Chunk
from sengi.formats.text import TextInput
from sengi.tasks.mapping import Mapping
from sengi.tasks.native.session import Session
from sengi.tasks.native.states import ASCII_ONLY, BAILED, BINARY, UTF8, Indexing, Lines

ENTRY = "sengi.tasks.native.kernels.mapping:map_lines"


def line_roots(format: InputFormat) -> dict[str, Any] | None:
    """What compiled code needs to know of the input, or `None` if it cannot read it."""
    is_lines = all(getattr(type(format), name, None) is getattr(TextInput, name) for name in ("records", "records_in"))
    if not is_lines or not isinstance(format, TextInput) or format.cutter.delimiter:
        return None
    lines = BINARY if format.binary else UTF8 if format.encoding == "utf-8" else ASCII_ONLY
    return {"parse": format.parse, "lines": lines, "keeps_key": False}


class MapSession(Session[Lines]):
    def __init__(self, task_memory: int) -> None:
        super().__init__(ENTRY, Lines(), task_memory)
        self._index = memory.allocate(0)

    def map(self, mapping: Mapping, format: TextInput) -> None:
        with mapping.reading():
            for number, chunk in enumerate(format.chunks(mapping.split)):
                self._map_chunk(mapping, format, chunk, not number)

    def _map_chunk(self, mapping: Mapping, format: TextInput, chunk: Chunk, is_first: bool) -> None:
        state, base = self.state, address_of(chunk.buffer)

        def interpret(start: int, end: int) -> int:
            before = mapping.interpreted
            mapping.interpret(format.records_in(mapping.split, chunk._replace(start=start, end=end)))
            return mapping.interpreted - before

        if is_first and not self.is_ready():  # a header may be what the mapper is waiting for
            header_end = chunk.buffer.find(b"\n", chunk.start, chunk.end) + 1 or chunk.end
            self.note_interpreted(interpret(chunk.start, header_end))
            chunk = chunk._replace(start=header_end)
        state.at, state.end, is_indexed = base + chunk.start, base + chunk.end, False
        while state.at < state.end:
            if not self.is_ready():
                self.note_interpreted(interpret(state.at - base, chunk.end))
                return
            if not is_indexed:
                self._index_lines(chunk, base)
                is_indexed = True
            status = self.run()
            mapping.compiled += state.records
            if status == BAILED:
                interpret(state.at - base, min(state.following - base, chunk.end))
                state.at = state.following
                self.note_bail()

    def _index_lines(self, chunk: Chunk, base: int) -> None:
        state = self.state
        if len(self._index) < 4 * len(chunk.buffer):
            self._index = memory.allocate(4 * len(chunk.buffer))
        found = Indexing(base, state.at, state.end, address_of(self._index))
        kernel("sengi.tasks.native.kernels.lines:index_lines")(found)
        state.base, state.offset, state.line_end = base, chunk.offset, found.index
        state.is_ascii, state.is_valid = found.is_ascii, found.is_valid
