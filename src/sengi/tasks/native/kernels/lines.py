"""Finding the ends of a chunk's lines: LF, CR or both."""

from sengi.compiler.runtime.memory import low_bits
from sengi.compiler.runtime.text import high_bytes, is_utf8
from sengi.compiler.vectors import range_mask
from sengi.compiler.words import count_ones, store32, trailing_zeros
from sengi.tasks.native.states import Indexing

IS_NATIVE = True

_AT_ONCE = 3  # ends that are noted whether or not they are there, which spares a branch that is hard to predict


def index_lines(state: Indexing) -> int:
    """Returns the size of the index, but for a last line with no ending."""
    at, index, after_return, high = state.start, state.index, 0, 0
    while at < state.end:
        live = low_bits(state.end - at)
        returns = range_mask(at, 13, 13)
        ends = (returns | range_mask(at, 10, 10) & ~(returns << 1 | after_return)) & live
        after_return, high = returns >> 63, high | high_bytes(at) & live
        place, index = index, index + 4 * count_ones(ends)
        while True:
            for _ in range(_AT_ONCE):
                store32(place, at - state.base + trailing_zeros(ends))
                place, ends = place + 4, ends & (ends - 1)
            if not ends:
                break
        at += 64
    store32(index, state.end - state.base)  # for a last line with no ending
    state.is_ascii = not high
    state.is_valid = not high or is_utf8(state.start, state.end)
    return index - state.index
