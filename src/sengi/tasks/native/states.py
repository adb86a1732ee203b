"""The words that CPython and the entry points share."""

from __future__ import annotations

from sengi.compiler.layouts import Layout
from sengi.compiler.state import RunState

DONE, FULL, BAILED = range(3)
"""Why an entry point returned."""

SHUFFLE, TEXT, ENCODED = "shuffle", "text", "encoded"
"""Where pairs go: to the collector, to lines of text, or through some other format's `encode`."""

IS_LINE = 1 << 31
NAMED_BATCH = 1 << 18  # bytes

BINARY, UTF8, ASCII = "binary", "utf-8", "ascii"
"""Which lines native code can take as they are."""


class Step(RunState):
    output: int
    output_size: int
    enough: int
    """The output is passed on after the record that brings it to this size."""
    intake: int
    """The collector's, if the output is for the shuffle."""
    wants_small_pairs: int
    passed_on: int
    """The pairs that the intake has taken in this call. `pairs` are those still in the output."""
    capacity: int
    pairs: int
    journal: int
    """Room for `capacity` bytes of counts: a counter's number and an amount, of 32 bits each.

    With `IS_LINE`, the number is that of a named output, and the amount is the size of the text that follows.
    """
    named: int
    """The journal's lines, once their records are whole."""
    named_size: int
    totals: int
    """Two words for each counter: its total, and whether it is among the touched."""
    touched: int
    touched_count: int
    records: int
    at: int
    end: int
    following: int
    """After a bail-out, where the next record starts."""


class Lines(Step):
    line_end: int
    """Where in the index the current line is."""
    index_end: int
    base: int
    offset: int
    is_ascii: int
    is_valid: int


class Indexing(Layout):
    base: int
    start: int
    end: int
    index: int
    """Gets the end of each line, as 32 bits from `base`."""
    is_ascii: int
    is_valid: int


class Dealing(RunState):
    """These are those of the table that is being spilled."""

    items: int
    item_count: int
    partitions: int
    partition_count: int
