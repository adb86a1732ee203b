"""Merging sorted streams of fragments with a tree of losers. Small fragments of one key become one."""

from sengi.compiler.primitives import routine
from sengi.compiler.runtime.memory import compare_bytes, copy, first_bytes, same_bytes
from sengi.compiler.words import below, choose, larger, load32, load64, store32, store64, swap_bytes
from sengi.shuffle.native.states import (
    CUT,
    EXHAUSTED,
    FILLED,
    FRAGMENT_HEADER,
    STREAM_AT,
    STREAM_END,
    STREAM_HIGH,
    STREAM_LOW,
    STREAM_SIZE,
    TOO_LARGE,
    Merging,
)
from sengi.shuffle.runs import BLOCK_SIZE

IS_NATIVE = True

_NO_KEY = -1  # sorts last, since no tag is 0xFF


def fragment_end(fragment: int) -> int:
    return fragment + FRAGMENT_HEADER + load32(fragment) + load32(fragment + 4)


def has_same_key(fragment: int, other: int) -> bool:
    size = load32(fragment)
    return size == load32(other) and same_bytes(fragment + FRAGMENT_HEADER, other + FRAGMENT_HEADER, size)


def merge(state: Merging) -> int:
    """Add fragments to the output. The first of the losers is the winner, whose block may have been replaced."""
    if not state.is_started:
        _start(state)
    stream = load64(state.losers)
    while True:
        stream = _replay(state, stream)
        fragment = load64(stream + STREAM_AT)
        key, key_size = fragment + FRAGMENT_HEADER, load32(fragment) if load64(stream + STREAM_HIGH) != _NO_KEY else 0
        if not key_size or (state.high_size and compare_bytes(key, key_size, state.high, state.high_size) >= 0):
            return EXHAUSTED
        if not state.low_size or compare_bytes(key, key_size, state.low, state.low_size) >= 0:
            state.low_size = 0
            if stop := _take(state, fragment):
                return stop
        store64(stream + STREAM_AT, fragment_end(fragment))
        if fragment_end(fragment) == load64(stream + STREAM_END):
            return (stream - state.streams) // STREAM_SIZE


def _take(state: Merging, fragment: int) -> int:
    last, size = state.output + state.last_fragment, fragment_end(fragment) - fragment
    continues = state.size > 0 and has_same_key(fragment, last)
    if not continues and state.size >= state.enough:
        return FILLED
    if state.size + size > state.capacity:
        state.needed = size
        return CUT if continues else FILLED if state.size else TOO_LARGE
    values_size = load32(fragment + 4)
    if continues and load32(last + 4) + values_size <= BLOCK_SIZE:
        store32(last + 4, load32(last + 4) + values_size)
        store32(last + 8, load32(last + 8) + load32(fragment + 8))
        fragment, size = fragment + size - values_size, values_size
    else:
        state.last_fragment = state.size
        state.last_group = choose(continues, state.last_group, state.size)
        state.groups += choose(continues, 0, 1)
    copy(state.output + state.size, fragment, size)
    state.size += size
    return 0


def _read_key(stream: int) -> None:
    fragment = load64(stream + STREAM_AT)
    if fragment == load64(stream + STREAM_END):
        store64(stream + STREAM_HIGH, _NO_KEY)
    else:
        key, size = fragment + FRAGMENT_HEADER, load32(fragment)
        store64(stream + STREAM_HIGH, swap_bytes(first_bytes(key, size)))
        store64(stream + STREAM_LOW, swap_bytes(first_bytes(key + 8, larger(size - 8, 0))))


def _precedes(stream: int, other: int) -> bool:
    high, low = load64(stream + STREAM_HIGH), load64(stream + STREAM_LOW)
    other_high, other_low = load64(other + STREAM_HIGH), load64(other + STREAM_LOW)
    if (high ^ other_high) | (low ^ other_low) == 0:
        return high != _NO_KEY and _precedes_by_whole_key(stream, other)
    return below(high, other_high) | ((high == other_high) & below(low, other_low))


def _precedes_by_whole_key(stream: int, other: int) -> bool:
    mine, theirs = load64(stream + STREAM_AT), load64(other + STREAM_AT)
    order = compare_bytes(mine + FRAGMENT_HEADER, load32(mine), theirs + FRAGMENT_HEADER, load32(theirs))
    return (order < 0) | ((order == 0) & (stream < other))


def _leaf(state: Merging, stream: int) -> int:
    return state.stream_count + (stream - state.streams) // STREAM_SIZE


def _replay(state: Merging, stream: int) -> int:
    """Let the last winner meet those that it beat, with its next key."""
    _read_key(stream)
    node = _leaf(state, stream) >> 1
    while node:
        stream = _meet(state.losers + 8 * node, stream)
        node >>= 1
    store64(state.losers, stream)
    return stream


def _meet(place: int, stream: int) -> int:
    other = load64(place)
    swap = (stream ^ other) & choose(_precedes(other, stream), -1, 0)
    store64(place, other ^ swap)
    return stream ^ swap


@routine
def _start(state: Merging) -> None:
    """Each stream climbs until it finds a place empty, where it waits for the winner of the other side."""
    state.is_started, following = 1, state.streams
    while following < state.streams + state.stream_count * STREAM_SIZE:
        _read_key(following)
        stream, node = following, _leaf(state, following) >> 1
        while node and load64(state.losers + 8 * node):
            stream = _meet(state.losers + 8 * node, stream)
            node >>= 1
        store64(state.losers + 8 * node, stream)
        following += STREAM_SIZE
