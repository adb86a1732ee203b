"""Merging sorted streams of fragments with a tree of losers. Small fragments of one key become one.

A stream's rank is three words that order it among the others: its key's first bytes, their count, and its number.
The root `prefix` is how many of a tuple key's first items make a group, or 0 if each key is one.
"""

from sengi.compiler.primitives import cold, each, root, routine
from sengi.compiler.runtime.memory import compare_bytes, copy, first_words, same_bytes
from sengi.compiler.words import (
    below,
    below_in_three,
    choose,
    load8,
    load32,
    load64,
    prefetch,
    smaller,
    store32,
    store64,
    swap_bytes,
)
from sengi.shuffle.keys import FRACTION
from sengi.shuffle.native.kernels.encoding import prefix_size
from sengi.shuffle.native.states import (
    CUT,
    EXHAUSTED,
    FILLED,
    FRAGMENT_HEADER,
    NODE_SIZE,
    STREAM_AT,
    STREAM_END,
    STREAM_SIZE,
    TOO_LARGE,
    Merging,
)
from sengi.shuffle.runs import BLOCK_SIZE

IS_NATIVE = True

Rank = tuple[int, ...]

_NO_KEY = -1  # sorts last, since no tag is 0xFF
_RANKED = 21  # bytes of a key
_NUMBER = 0xFFFF


def fragment_end(fragment: int) -> int:
    return fragment + FRAGMENT_HEADER + load32(fragment) + load32(fragment + 4)


def has_same_key(fragment: int, other: int) -> bool:
    size = load32(fragment)
    return size == load32(other) and same_bytes(fragment + FRAGMENT_HEADER, other + FRAGMENT_HEADER, size)


def group_size(fragment: int) -> int:
    """How many bytes of its key the others of its group share, or 0 if only CPython can tell which those are."""
    key = fragment + FRAGMENT_HEADER
    return prefix_size(key, key + load32(fragment), root("prefix"))


def may_join(fragment: int, last: int) -> bool:
    """Whether it could belong to the group of the fragment before it."""
    if not root("prefix"):
        return has_same_key(fragment, last)
    size, key = group_size(last), fragment + FRAGMENT_HEADER
    goes_on = load32(fragment) > size and load8(key + size) == FRACTION  # or ESCAPED, which is the same byte
    return not size or (load32(fragment) >= size and same_bytes(key, last + FRAGMENT_HEADER, size) and not goes_on)


def merge(state: Merging) -> int:
    """Add fragments to the output. The first of the losers is the winner, whose block may have been replaced."""
    if not state.is_started:
        _start(state)
    number = load64(state.losers + 16) & _NUMBER
    while True:
        rank = _replay(state, number)
        if rank[0] == _NO_KEY:
            return EXHAUSTED
        number = rank[2] & _NUMBER
        stream = state.streams + STREAM_SIZE * number
        fragment = load64(stream + STREAM_AT)
        if state.high_size and _compare_key(fragment, state.high, state.high_size) >= 0:
            return EXHAUSTED
        if not state.low_size or _compare_key(fragment, state.low, state.low_size) >= 0:
            state.low_size = 0
            if stop := _take(state, fragment):
                return stop
        store64(stream + STREAM_AT, fragment_end(fragment))
        if fragment_end(fragment) == load64(stream + STREAM_END):
            return number


def _compare_key(fragment: int, key: int, size: int) -> int:
    return compare_bytes(fragment + FRAGMENT_HEADER, load32(fragment), key, size)


def _take(state: Merging, fragment: int) -> int:
    last, size = state.output + state.last_fragment, fragment_end(fragment) - fragment
    continues = state.size > 0 and may_join(fragment, last)
    if not continues and state.size >= state.enough:
        return FILLED
    if state.size + size > state.capacity:
        state.needed = size
        return CUT if continues else FILLED if state.size else TOO_LARGE
    values_size = load32(fragment + 4)
    is_same_key = continues and (not root("prefix") or has_same_key(fragment, last))
    if is_same_key and load32(last + 4) + values_size <= BLOCK_SIZE:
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


def _rank(state: Merging, number: int) -> Rank:
    stream = state.streams + STREAM_SIZE * number
    fragment = load64(stream + STREAM_AT)
    if fragment == load64(stream + STREAM_END):
        return _NO_KEY, 0, number
    prefetch(fragment + 128)
    high, middle, low = each(swap_bytes, first_words(fragment + FRAGMENT_HEADER, smaller(load32(fragment), _RANKED), 3))
    return high, middle, low | smaller(load32(fragment), _RANKED + 1) << 16 | number


def _precedes(state: Merging, rank: Rank, other: Rank) -> bool:
    is_whole = rank[2] >> 16 & 0xFF ^ _RANKED + 1
    if (rank[2] ^ other[2]) >> 16 | is_whole == 0 and _are_tied(rank[0], rank[1], other[0], other[1]):
        mine, theirs = each(lambda one: load64(state.streams + STREAM_SIZE * (one[2] & _NUMBER)), (rank, other))
        order = _compare_key(mine, theirs + FRAGMENT_HEADER, load32(theirs))
        return (order < 0) | ((order == 0) & below(rank[2], other[2]))
    return below_in_three(*rank, *other)


@cold
def _are_tied(high: int, middle: int, other_high: int, other_middle: int) -> bool:
    return high == other_high and middle == other_middle


def _replay(state: Merging, number: int) -> Rank:
    """Let the last winner meet those that it beat, with its next key."""
    rank, node = _rank(state, number), (state.stream_count + number) >> 1
    while node:
        rank = _meet(state, state.losers + NODE_SIZE * node, rank)
        node >>= 1
    store64(state.losers + 16, rank[2])
    return rank


def _meet(state: Merging, place: int, rank: Rank) -> Rank:
    other = each(lambda word: load64(place + 8 * word), range(3))
    loses = choose(_precedes(state, other, rank), -1, 0)
    swaps = each(lambda word: (rank[word] ^ other[word]) & loses, range(3))
    _put(place, each(lambda word: other[word] ^ swaps[word], range(3)))
    return each(lambda word: rank[word] ^ swaps[word], range(3))


def _put(place: int, rank: Rank) -> None:
    for word in range(3):
        store64(place + 8 * word, rank[word])


@routine
def _start(state: Merging) -> None:
    """Each stream climbs until it finds a place empty, where it waits for the winner of the other side."""
    state.is_started, number = 1, 0
    while number < state.stream_count:
        rank, node = _rank(state, number), (state.stream_count + number) >> 1
        while node and load64(state.losers + NODE_SIZE * node):
            rank = _meet(state, state.losers + NODE_SIZE * node, rank)
            node >>= 1
        _put(state.losers + NODE_SIZE * node, rank)
        number += 1
