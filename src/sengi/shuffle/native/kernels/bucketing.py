"""Dealing staged pairs into buckets, each for a range of keys."""

from sengi.compiler.primitives import cold, each, stack_space
from sengi.compiler.runtime.memory import compare_bytes, copy, first_bytes, same_bytes
from sengi.compiler.words import below, choose, larger, load32, load64, prefetch, smaller, store64, swap_bytes
from sengi.shuffle.native.kernels.encoding import put_small_key
from sengi.shuffle.native.states import BUCKET_BITS, BUCKET_SIZE, PAIR_HEADER, SMALL, STRETCH_HEADER, Bucketing

IS_NATIVE = True

_AHEAD = 64  # pairs whose buckets are looked for side by side
_AT_ONCE = 4
_END, _LIMIT, _STRETCH, _TOTAL = 0, 8, 16, 24  # of a bucket
_OVERRUN = 32  # what `copy` may write past the last pair


def deal(state: Bucketing) -> int:
    at, end, notes = state.pairs, state.pairs_end, stack_space(16 * (_AHEAD + _AT_ONCE))
    while at < end:
        pair, last = at, notes
        while at < end and last < notes + 16 * _AHEAD:
            size = _note(state, at, last)
            at, last = at + size, last + 16
        for note in range(notes, last, 16 * _AT_ONCE):
            _find_buckets(state, note)
        for note in range(notes, last, 16):
            size = load64(note + 8)
            copy(_place_for(state, load64(note), size), pair, size)
            pair += size
    return 1


def _note(state: Bucketing, pair: int, note: int) -> int:
    """Put down the word that places the pair's key, and the pair's size."""
    key, key_size = pair + PAIR_HEADER, load32(pair)
    size = PAIR_HEADER + key_size + load32(pair + 4)
    if key_size >= SMALL:
        key, size = stack_space(128), PAIR_HEADER
        key_size = put_small_key(key, key_size - SMALL) - key
    left = key_size - state.prefix_size
    if not state.prefix_size or (left >= 0 and same_bytes(key, state.prefix, state.prefix_size)):
        store64(note, swap_bytes(first_bytes(key + state.prefix_size, smaller(left, 8))))
    else:
        store64(note, choose(compare_bytes(key, key_size, state.prefix, state.prefix_size) < 0, 0, -1))
    store64(note + 8, size)
    return size


def _find_buckets(state: Bucketing, note: int) -> None:
    """Replace some words by their buckets. Node `n` of the tree of bounds has the children `2n` and `2n + 1`."""
    bounds, words = state.bounds, each(lambda place: load64(note + 16 * place), range(_AT_ONCE))
    nodes = (1,) * _AT_ONCE
    for _ in range(BUCKET_BITS):
        nodes = _children(bounds, nodes, words)
    for place in range(_AT_ONCE):
        store64(note + 16 * place, state.buckets + BUCKET_SIZE * (nodes[place] - (1 << BUCKET_BITS)))


def _children(bounds: int, nodes: tuple[int, ...], words: tuple[int, ...]) -> tuple[int, ...]:
    return each(
        lambda at: nodes[at] + nodes[at] + choose(below(load64(bounds + 8 * nodes[at]), words[at]), 1, 0),
        range(_AT_ONCE),
    )


def _place_for(state: Bucketing, bucket: int, size: int) -> int:
    place = load64(bucket + _END)
    if place + size > load64(bucket + _LIMIT):
        place = _new_stretch(state, bucket, size)
    store64(bucket + _END, place + size)
    prefetch(place + 128)
    return place


@cold
def _new_stretch(state: Bucketing, bucket: int, size: int) -> int:
    stretch, room = state.top, larger(size, state.stretch_size)
    state.top += STRETCH_HEADER + room + _OVERRUN
    store64(stretch, load64(bucket + _STRETCH))
    store64(stretch + 8, load64(bucket + _END))
    store64(bucket + _STRETCH, stretch)
    store64(bucket + _LIMIT, stretch + STRETCH_HEADER + room)
    store64(bucket + _TOTAL, load64(bucket + _TOTAL) + room)
    state.largest = larger(state.largest, load64(bucket + _TOTAL))
    return stretch + STRETCH_HEADER
