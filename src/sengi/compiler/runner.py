"""Keeping a program in step with the objects that it was compiled against, which CPython may change."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from sengi import memory
from sengi.compiler.callouts import answer
from sengi.compiler.guards import Roots
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import find_program, function_of
from sengi.compiler.program import Note, Program, Slots
from sengi.compiler.state import MEMO_ENTRIES, MEMO_ENTRY_SIZE, RunState

_MOST_PROGRAMS = 6


class Runner:
    """One entry point, for one thread at a time. `run()` may be called while `prepare` last said so."""

    def __init__(self, entry: str, state: RunState, arena_size: int, callouts: Mapping[str, Callable[..., Any]]):
        self.run: Callable[[], int]
        self._entry = entry
        self._state = state
        self._programs: list[Program] = []
        self._varying: set[str] = set()
        self._slots = Slots([])
        self._arena = memory.allocate(arena_size)
        self._memo = memory.allocate(MEMO_ENTRIES * MEMO_ENTRY_SIZE)
        self._answerer = partial(answer, callouts)
        state.seed = int.from_bytes(os.urandom(8), signed=True)
        state.arena = address_of(self._arena)
        state.arena_end = state.arena + arena_size
        state.memo = address_of(self._memo)
        state.answerer = id(self._answerer)

    @property
    def notes(self) -> tuple[Note, ...]:
        return self._programs[0].notes if self._programs else ()

    @property
    def table_bytes(self) -> int:
        """A measure of the work that `prepare` does."""
        return self._slots.size

    def prepare(self, roots: Roots) -> bool:
        """Find code that is right for the objects as they are now. False if only CPython will do."""
        seen: dict[str, Any] = {}
        program = self._find(roots, seen)
        if not program or not program.code:
            return False
        values = [slot.follow(roots, seen) for slot in program.slots]
        if not self._slots.holds(program, values):
            self._slots = Slots(values, program)
            self._state.slots = self._slots.address
        self._function = function_of(program)
        self.run = self._function.bound(self._state)
        return True

    def _find(self, roots: Roots, seen: dict[str, Any]) -> Program | None:
        for program in self._programs:
            if not program.broken_guard(roots, seen):
                return program
        if len(self._programs) == _MOST_PROGRAMS:
            return None
        if self._programs:  # what has changed once may change again
            self._varying.update(self._programs[0].changed_scalars(roots, seen))
        self._programs.insert(0, program := find_program(self._entry, roots, self._varying))
        return None if program.broken_guard(roots, seen) else program
