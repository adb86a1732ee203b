"""Packing a block of small fragments, by leaving out what each has in common with the one before.

A packed fragment starts with four bytes: how much of its key is shared, the size of the rest, the size of its values
or 0 if they are the same again, and their count. The rest and the values follow. A fragment that is too large for that
follows four zeros unchanged.
"""

from sengi.compiler.primitives import each
from sengi.compiler.runtime.memory import byte_mask, copy, low_bits
from sengi.compiler.vectors import difference_mask
from sengi.compiler.words import choose, load8, load32, load64, smaller, store32, store64, trailing_zeros
from sengi.shuffle.native.kernels.merging import fragment_end
from sengi.shuffle.native.states import FRAGMENT_HEADER, Packing

IS_NATIVE = True

_HEADER = 4
_SHARED_WORDS = 3


def pack(state: Packing) -> int:
    """Returns the size."""
    at, out, last_key, last_key_size, last_values, last_size = state.source, state.target, state.source, 0, 0, 0
    while at < state.source_end:
        key, key_size, size, count = at + FRAGMENT_HEADER, load32(at), load32(at + 4), load32(at + 8)
        values = key + key_size
        if key_size | size | count > 0xFF:
            store32(out, 0)
            copy(out + _HEADER, at, values + size - at)
            at, out, last_key_size = values + size, out + _HEADER + values + size - at, 0
            continue
        most = smaller(smaller(key_size, last_key_size), 8 * _SHARED_WORDS)
        shared = trailing_zeros(difference_mask(key, last_key, 32) | 1 << most)
        differing = difference_mask(values, choose(size == last_size, last_values, values), 32) & low_bits(size)
        new_size = choose((size == last_size) & (size <= 32) & (differing == 0), 0, size)
        store32(out, shared | (key_size - shared) << 8 | new_size << 16 | count << 24)
        copy(out + _HEADER, key + shared, key_size - shared + new_size)
        at, out = values + size, out + _HEADER + key_size - shared + new_size
        last_key, last_key_size, last_values, last_size = key, key_size, values, size
    return out - state.target


def unpack(state: Packing) -> int:
    at, out, values, size = state.source, state.target, 0, 0
    words = (0,) * _SHARED_WORDS  # the start of the last key
    while at < state.source_end:
        rest = at + _HEADER
        if not load32(at):
            copy(out, rest, fragment_end(rest) - rest)
            at, out = fragment_end(rest), out + fragment_end(rest) - rest
            continue
        shared, rest_size, new_size = load8(at), load8(at + 1), load8(at + 2)
        values, size = choose(new_size != 0, rest + rest_size, values), choose(new_size != 0, new_size, size)
        key, words = out + FRAGMENT_HEADER, _blended(words, rest - shared, shared)
        store64(out, size << 32 | shared + rest_size)
        store32(out + 8, load8(at + 3))
        copy(key + shared, rest, rest_size)
        for place in range(_SHARED_WORDS):
            store64(key + 8 * place, words[place])
        copy(key + shared + rest_size, values, size)
        at, out = rest + rest_size + new_size, key + shared + rest_size + size
    return 0


def _blended(words: tuple[int, ...], others: int, count: int) -> tuple[int, ...]:
    """The first `count` bytes of the words, and then those at the same places of `others`."""
    return each(
        lambda at: words[at] & byte_mask(count, at) | load64(others + 8 * at) & ~byte_mask(count, at),
        range(_SHARED_WORDS),
    )
