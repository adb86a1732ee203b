"""From the table to the blocks of a run. The roots are those of `grouping`."""

from sengi.compiler.primitives import choose, each, load32, load64, prefetch, root, store32, store64
from sengi.compiler.runtime.memory import copy, copy_exactly
from sengi.compiler.runtime.serial import put_value, skip_value
from sengi.shuffle.native.kernels.grouping import entry_size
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


def gather(state: Spilling) -> int:
    """Make an item for each wanted key, and bring each key's logged values together. Returns how many items."""
    item, entry, end = state.items, state.entries, state.entries + state.capacity * entry_size()
    while entry < end:
        is_wanted = (state.wanted == EVERY_KEY) | (
            (load32(entry + LABEL) == state.task) == (state.wanted == OF_THIS_TASK)
        )
        store64(item + 8, entry)
        item += choose((load32(entry + KEY_SIZE) != 0) & is_wanted, ITEM_SIZE, 0)
        entry += entry_size()
    if not root("terms"):
        _place_values(state, item)
        _scatter(state)
    return (item - state.items) // ITEM_SIZE


def _place_values(state: Spilling, end: int) -> None:
    """From here on, a label is where the key's values start."""
    item, place = state.items, 0
    while item < end:
        entry = load64(item + 8)
        store32(state.cursors + 4 * load32(entry + LABEL), place)
        store32(entry + LABEL, place)
        item, place = item + ITEM_SIZE, place + load32(entry + WORDS + 4)


def _scatter(state: Spilling) -> None:
    at = state.log
    while at < state.log_end:
        cursor, size = state.cursors + 4 * load32(at), load32(at + 4)
        place = load32(cursor)
        store32(cursor, place + size)
        copy_exactly(state.values + place, at + LOG_HEADER, size)
        at += LOG_HEADER + size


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
            size, count = _put_partials(values, entry) - values, 1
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


def _put_partials(at: int, entry: int) -> int:
    partials = each(lambda number: load64(entry + WORDS + 8 * number), range(len(root("terms"))))
    return put_value(at, partials if len(partials) > 1 else partials[0], None)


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
