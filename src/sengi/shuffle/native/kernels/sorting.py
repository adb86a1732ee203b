"""Putting the table's keys in order, and then in order of partition.

An item's word has seven bytes of its key, and then how many more there are, up to 8. Items are sorted by the bits of
their words; those with equal words get the next seven bytes.
"""

from sengi.compiler.primitives import Bail, stack_space
from sengi.compiler.runtime.memory import first_bytes
from sengi.compiler.vectors import copy_vector
from sengi.compiler.words import (
    below,
    choose,
    clear,
    larger,
    leading_zeros,
    load32,
    load64,
    move,
    prefetch,
    smaller,
    store32,
    store64,
    swap_bytes,
)
from sengi.shuffle.native.kernels.encoding import hash_partition
from sengi.shuffle.native.states import INLINE_KEY, ITEM_SIZE, KEY_SIZE, SPARE_ITEMS, Spilling

IS_NATIVE = True

_BY_INSERTION = 20 * ITEM_SIZE
_MOST_BITS = 12
_ENDS = 8 << _MOST_BITS  # from where each part of a stretch has got to, to where it ends
_STRETCH = 24  # its start, its end, and how far into the keys its words are


def key_of(entry: int) -> int:
    return choose(load32(entry + KEY_SIZE) <= INLINE_KEY, entry, load64(entry + 8))


def fetch_ahead(item: int, end: int) -> None:
    """Sorted items lead all over memory."""
    if item + 16 * ITEM_SIZE < end:
        prefetch(load64(item + 16 * ITEM_SIZE + 8))
        prefetch(key_of(load64(item + 8 * ITEM_SIZE + 8)))


def sort(state: Spilling) -> int:
    end, counts = state.items + state.item_count * ITEM_SIZE, stack_space(16 << _MOST_BITS)
    _read_words(state.items, end, state.shared)
    top = _push(state.pending, state.items, end, state.shared)
    while top > state.pending:
        top -= _STRETCH
        start, end, depth = load64(top), load64(top + 8), load64(top + 16)
        if end - start <= _BY_INSERTION:
            top = _insertion_sort(start, end, depth, top)
        elif differing := _differing_bits(start, end):
            top = _deal(start, end, depth, top, 64 - leading_zeros(differing), counts, state.spare)
        else:
            _read_words(start, end, depth + 7)
            top = _push(top, start, end, depth + 7)
    return 0


def _push(top: int, start: int, end: int, depth: int) -> int:
    store64(top, start)
    store64(top + 8, end)
    store64(top + 16, depth)
    return top + choose(end - start > ITEM_SIZE, _STRETCH, 0)


def _read_words(item: int, end: int, depth: int) -> None:
    while item < end:
        fetch_ahead(item, end)
        entry = load64(item + 8)
        left = load32(entry + KEY_SIZE) - depth
        store64(item, swap_bytes(first_bytes(key_of(entry) + depth, smaller(left, 7))) | smaller(left, 8))
        item += ITEM_SIZE


def _differing_bits(item: int, end: int) -> int:
    first, bits = load64(item), 0
    while item < end:
        bits |= load64(item) ^ first
        item += ITEM_SIZE
    return bits


def _deal(start: int, end: int, depth: int, top: int, bits_left: int, counts: int, spare: int) -> int:
    """Sort by the first few of the bits that differ."""
    bits = smaller(smaller(larger(59 - leading_zeros(end - start), 6), _MOST_BITS), bits_left)
    shift, mask = bits_left - bits, (1 << bits) - 1
    clear(counts, 8 << bits)
    fits, ranks = end - start <= SPARE_ITEMS * ITEM_SIZE, spare + end - start
    item = start
    while item < end:
        count = counts + 8 * (load64(item) >> shift & mask)
        if fits:  # so that moving one item need not wait for the last
            store32(ranks + (item - start >> 2), load64(count))
        store64(count, load64(count) + ITEM_SIZE)
        item += ITEM_SIZE
    count, place = counts, start
    while count < counts + (8 << bits):
        size = load64(count)
        store64(count, place)
        store64(count + _ENDS, place + size)
        top = _push(top, place, place + size, depth)
        count, place = count + 8, place + size
    if not fits:
        _deal_in_place(counts, shift, mask)
        return top
    move(spare, start, end - start)
    item = spare
    while item < ranks:
        place = load64(counts + 8 * (load64(item) >> shift & mask)) + load32(ranks + (item - spare >> 2))
        copy_vector(place, item, ITEM_SIZE)
        item += ITEM_SIZE
    return top


def _deal_in_place(cursors: int, shift: int, mask: int) -> None:
    """Each swap brings one item home. What it displaces is left for the next round, so that swaps overlap."""
    is_done = False
    while not is_done:
        is_done, cursor = True, cursors
        while cursor <= cursors + 8 * mask:
            item, end = load64(cursor), load64(cursor + _ENDS)
            is_done &= item == end
            while item < end:
                word, entry = load64(item), load64(item + 8)
                home = cursors + 8 * (word >> shift & mask)
                place = load64(home)
                store64(home, place + ITEM_SIZE)
                prefetch(place + 4 * ITEM_SIZE)
                copy_vector(item, place, ITEM_SIZE)
                store64(place, word)
                store64(place + 8, entry)
                item += ITEM_SIZE
            cursor += 8


def _put_item(cursor: int, item: int) -> None:
    place = load64(cursor)
    store64(cursor, place + ITEM_SIZE)
    copy_vector(place, item, ITEM_SIZE)


def _insertion_sort(start: int, end: int, depth: int, top: int) -> int:
    following, has_ties = start + ITEM_SIZE, False
    while following < end:
        word, entry, at = load64(following), load64(following + 8), following
        while at > start and below(word, load64(at - ITEM_SIZE)):
            copy_vector(at, at - ITEM_SIZE, ITEM_SIZE)
            at -= ITEM_SIZE
        has_ties |= at > start and word == load64(at - ITEM_SIZE)
        store64(at, word)
        store64(at + 8, entry)
        following += ITEM_SIZE
    while has_ties and start < end:
        following = start + ITEM_SIZE
        while following < end and load64(following) == load64(start):
            following += ITEM_SIZE
        if following - start > ITEM_SIZE:
            _read_words(start, following, depth + 7)
            top = _push(top, start, following, depth + 7)
        start = following
    return top


def hash_partitions(state: Spilling) -> int:
    """Returns how many keys it left for CPython to hash."""
    left = 0
    for index in range(state.item_count):
        fetch_ahead(state.items + index * ITEM_SIZE, state.items + state.item_count * ITEM_SIZE)
        entry = load64(state.items + index * ITEM_SIZE + 8)
        try:
            partition = hash_partition(key_of(entry), key_of(entry) + load32(entry + KEY_SIZE), state.partition_count)
            store32(state.partitions + 4 * index, partition)
        except Bail:
            left += 1
    return left


def deal_partitions(state: Spilling) -> int:
    """Copy the items to the spare room, by partition. The ends of the partitions start as zero."""
    index = 0
    while index < state.item_count:
        count = state.partition_ends + 8 * load32(state.partitions + 4 * index)
        store64(count, load64(count) + ITEM_SIZE)
        index += 1
    count, place = state.partition_ends, state.spare
    while count < state.partition_ends + 8 * state.partition_count:
        size = load64(count)
        store64(count, place)
        count, place = count + 8, place + size
    index = 0
    while index < state.item_count:
        _put_item(state.partition_ends + 8 * load32(state.partitions + 4 * index), state.items + index * ITEM_SIZE)
        index += 1
    return 0
