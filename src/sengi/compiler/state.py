"""What CPython gives every program that runs users' code."""

from __future__ import annotations

from sengi.compiler.layouts import Layout

MEMO_ENTRIES = 1 << 15
MEMO_ENTRY_SIZE = 128


class RunState(Layout):
    """An entry point extends this with words of its own."""

    slots: int
    seed: int
    arena: int
    arena_end: int
    answerer: int
    """The Python function that answers `callouts`."""
    memo: int
    asked: int
    """How often the last call needed the answerer."""
