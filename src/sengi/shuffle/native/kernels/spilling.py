"""From the table to the blocks of a run. The roots are those of `grouping`."""

from sengi.compiler.primitives import root, stack_space
from sengi.compiler.runtime.memory import copy, copy_exactly
from sengi.compiler.runtime.serial import skip_value
from sengi.compiler.words import choose, load32, load64, prefetch, store32, store64
from sengi.shuffle.native.kernels.grouping import entry_size, filled_entries
from sengi.shuffle.native.kernels.partials import put_partials
from sengi.shuffle.native.kernels.sorting import fetch_ahead, key_of
from sengi.shuffle.native.states import (
    EVERY_KEY,
    FRAGMENT_HEADER,
    ITEM_SIZE,
    KEY_SIZE,
    LABEL,
    LOG_HEADER,
    OF_THIS_TASK,
    WORDS,
    Spilling,
)
from sengi.shuffle.runs import BLOCK_SIZE

IS_NATIVE = True

_AHEAD = 64
_FEW_KEYS = 8192
_NUMBER_SIZES = (5, 9)


def gather(state: Spilling) -> int:
    """Make an item for each wanted key, and bring each key's logged values together. Returns how many items."""
    item, task, wanted = state.items, state.task, state.wanted
    for entry in range(state.entries, state.entries + state.capacity * entry_size(), entry_size()):
        is_wanted = load32(entry + KEY_SIZE) != 0
        if root("by_task") and wanted != EVERY_KEY:
            is_wanted &= (load32(entry + LABEL) == task) == (wanted == OF_THIS_TASK)
        store64(item + 8, entry)
        item += choose(is_wanted, ITEM_SIZE, 0)
    if not root("terms"):
        _place_values(state, item)
        (_scatter_among_few if state.count <= _FEW_KEYS else _scatter)(state)
    return (item - state.items) // ITEM_SIZE


def gather_in_order(state: Spilling) -> int:
    """Make an item for each key of a table that folds, in the order in which they first came."""
    for entry in filled_entries(state.entries, state.capacity):
        store64(state.items + ITEM_SIZE * load32(entry + LABEL) + 8, entry)
    return state.count


def _place_values(state: Spilling, end: int) -> None:
    """From here on, a label is where the key's values start."""
    item, place = state.items, 0
    while item < end:
        entry = load64(item + 8)
        store32(state.cursors + 4 * load32(entry + LABEL), place)
        store32(entry + LABEL, place)
        item, place = item + ITEM_SIZE, place + load32(entry + WORDS + 4)


def _scatter_among_few(state: Spilling) -> None:
    """The place for each key's next value stays in the cache."""
    at, end, cursors, values = state.log, state.log_end, state.cursors, state.values
    while at < end:
        for size in _NUMBER_SIZES:  # when it is foreseen, the next value need not wait for this one's size
            while at < end and load32(at + 4) == size:
                at = _move_value(at, size, cursors, values)
        if at < end:
            at = _move_value(at, load32(at + 4), cursors, values)


def _move_value(at: int, size: int, cursors: int, values: int) -> int:
    cursor = cursors + 4 * load32(at)
    place = load32(cursor)
    store32(cursor, place + size)
    prefetch(values + place + 64)
    copy_exactly(values + place, at + LOG_HEADER, size)
    return at + LOG_HEADER + size


def _scatter(state: Spilling) -> None:
    """In three passes over a few values at a time, so that memory is fetched before it is needed."""
    at, places = state.log, stack_space(8 * _AHEAD)
    while at < state.log_end:
        value, last = at, places
        while value < state.log_end and last < places + 8 * _AHEAD:
            prefetch(state.cursors + 4 * load32(value))
            value, last = value + LOG_HEADER + load32(value + 4), last + 8
        value, place = at, places
        while place < last:
            cursor, size = state.cursors + 4 * load32(value), load32(value + 4)
            store64(place, state.values + load32(cursor))
            prefetch(load64(place))
            store32(cursor, load32(cursor) + size)
            value, place = value + LOG_HEADER + size, place + 8
        place = places
        while place < last:
            size = load32(at + 4)
            copy_exactly(load64(place), at + LOG_HEADER, size)
            at, place = at + LOG_HEADER + size, place + 8


def fill_block(state: Spilling) -> int:
    """Write fragments for the next items. Returns the block's size."""
    at, item = state.block, state.item
    while item < state.items_end and at < state.block + BLOCK_SIZE:
        fetch_ahead(item, state.items_end)
        entry = load64(item + 8)
        key_size = load32(entry + KEY_SIZE)
        copy(at + FRAGMENT_HEADER, key_of(entry), key_size)
        values = at + FRAGMENT_HEADER + key_size
        if root("terms"):
            size, count = put_partials(values, entry) - values, 1
        else:
            if item + 8 * ITEM_SIZE < state.items_end:
                prefetch(state.values + load32(load64(item + 8 * ITEM_SIZE + 8) + LABEL))
            size, count = _take_values(values, entry, state.values + load32(entry + LABEL))
        store64(at, size << 32 | key_size)
        store32(at + 8, count)
        at = values + size
        if root("terms") or not load32(entry + WORDS):
            item += ITEM_SIZE
    state.item = item
    return at - state.block


def _take_values(target: int, entry: int, source: int) -> tuple[int, int]:
    """Move about a block of the entry's values at most. Returns their size and count."""
    count, size = load32(entry + WORDS), load32(entry + WORDS + 4)
    if size > BLOCK_SIZE:
        count, at = 0, source
        while at < source + BLOCK_SIZE:
            count, at = count + 1, skip_value(at)
        size = at - source
    copy(target, source, size)
    store64(entry + WORDS, load64(entry + WORDS) - (size << 32 | count))
    store32(entry + LABEL, load32(entry + LABEL) + size)
    return size, count
