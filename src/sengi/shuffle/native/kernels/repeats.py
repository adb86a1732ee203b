"""For a reducer that takes the set of its values: dropping pairs that were seen not long ago."""

from sengi.compiler.primitives import stack_space
from sengi.compiler.runtime import serial
from sengi.compiler.runtime.memory import first_bytes, low_bits, mix
from sengi.compiler.vectors import copy_vector, difference_mask
from sengi.compiler.words import load8, load32, load64, move, prefetch, store64
from sengi.shuffle.native.states import PAIR_HEADER, RECENT_PAIR_SIZE, RECENT_PAIRS

IS_NATIVE = True

_AHEAD = 64


def without_repeats(at: int, end: int, recent: int, seed: int) -> int:
    """Close up the staged pairs in place, and return their new end. Each is looked for in one place of `recent`."""
    kept, places = at, stack_space(8 * _AHEAD)
    while at < end:
        ahead, place = at, places
        while ahead < end and place < places + 8 * _AHEAD:
            store64(place, recent + (_hash(ahead, seed) & (RECENT_PAIRS - 1)) * RECENT_PAIR_SIZE)
            prefetch(load64(place))
            ahead, place = ahead + _size(ahead), place + 8
        place = places
        while at < ahead:
            size = _size(at)
            if difference_mask(load64(place), at, RECENT_PAIR_SIZE) & low_bits(size):
                tag = load8(at + PAIR_HEADER + load32(at))
                if size <= RECENT_PAIR_SIZE and tag in (serial.STR, serial.INT, serial.BYTES):  # not NaN, for one
                    copy_vector(load64(place), at, RECENT_PAIR_SIZE)
                move(kept, at, size)
                kept += size
            at, place = at + size, place + 8
    return kept


def _size(pair: int) -> int:
    return PAIR_HEADER + load32(pair) + load32(pair + 4)


def _hash(pair: int, seed: int) -> int:
    """Of both ends of the key and of the value. A poor hash would only let more repeats through."""
    key, value = pair + PAIR_HEADER, pair + PAIR_HEADER + load32(pair)
    text = first_bytes(value + 1, load32(pair + 4) - 1)
    ends = mix(load64(value - 8), load64(value + load32(pair + 4) - 8), seed)
    return mix(first_bytes(key, load32(pair)), text ^ ends, seed)
