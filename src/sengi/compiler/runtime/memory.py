"""Bytes in memory. Every buffer is padded, so a whole vector may be read or written at any byte of its data."""

from sengi.compiler.llvm import has_feature
from sengi.compiler.primitives import Bail, Variable, constant_address, each, get, known, put
from sengi.compiler.vectors import copy_vector, difference_mask
from sengi.compiler.words import (
    below,
    choose,
    deposit_bits,
    fold_product,
    keep_low_bits,
    load8,
    load64,
    move,
    smaller,
    trailing_zeros,
)

IS_NATIVE = True

SLOTS = Variable("slots")
SEED = Variable("seed")
TOP, LIMIT = Variable("top"), Variable("limit")
"""The free part of the arena, which is emptied after each record."""

_HAS_BMI2 = has_feature("bmi2")
_MIXERS = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
_MASKS = b"\xff" * 32 + bytes(32)


def allocate(size: int) -> int:
    address: int = get(TOP)
    if below(get(LIMIT) - address, size):
        raise Bail
    put(TOP, address + size)
    return address


def copy(target: int, source: int, size: int) -> None:
    """May write up to 32 bytes past the end of the target."""
    copy_vector(target, source, 32)
    done = 32
    while done < size:
        copy_vector(target + done, source + done, 32)
        done += 32


def copy_exactly(target: int, source: int, size: int) -> None:
    """Short values are copied as two pieces that overlap."""
    for piece in (4, 8, 16):
        if below(size - piece, piece + 1):
            copy_vector(target, source, piece)
            copy_vector(target + size - piece, source + size - piece, piece)
            return
    move(target, source, size)


def append(source: int, size: int) -> None:
    """Add bytes to what was last allocated."""
    copy(allocate(size), source, size)


def low_bits(count: int) -> int:
    """A mask of the first `count` lanes, or of all 64."""
    if _HAS_BMI2:
        return keep_low_bits(-1, smaller(count, 64))
    return choose(count < 64, (1 << (count & 63)) - 1, -1)


def nth_bit(mask: int, number: int) -> int:
    """The place of a set bit, counting them from 0."""
    if _HAS_BMI2 and not (known(number) and number < 3):
        return trailing_zeros(deposit_bits(1 << number, mask))
    for _ in range(number):
        mask &= mask - 1
    return trailing_zeros(mask)


def first_bytes(address: int, count: int) -> int:
    """A word of up to 8 bytes, with zeros after the first `count`, which is not negative."""
    return load64(address) & low_bits(count * 8)


def first_words(address: int, size: int, count: int) -> tuple[int, ...]:
    """`count` words, with zeros after the first `size` bytes, of which there are 32 at most."""
    return each(lambda number: load64(address + 8 * number) & byte_mask(size, number), range(count))


def byte_mask(size: int, number: int) -> int:
    """One of the words of a mask for the first `size` bytes, of which there are 32 at most."""
    return load64(constant_address(_MASKS) + 32 - size + 8 * number)


def common_prefix(first: int, second: int, size: int) -> int:
    """How many bytes are the same at two places: `size` or more if all are."""
    done = 0
    while True:
        differing = difference_mask(first + done, second + done, 32)
        if differing or done + 32 >= size:
            return done + trailing_zeros(differing)
        done += 32


def same_bytes(first: int, second: int, size: int) -> bool:
    return common_prefix(first, second, size) >= size


def compare_bytes(first: int, first_size: int, second: int, second_size: int) -> int:
    """Negative, zero or positive."""
    size = smaller(first_size, second_size)
    same = common_prefix(first, second, size)
    if same >= size:
        return first_size - second_size
    return load8(first + same) - load8(second + same)


def mix(first: int, second: int, seed: int) -> int:
    """A hash of two words. Without the seed, nobody can choose words that collide."""
    return mix_with(first, second, seeds_of(seed))


def seeds_of(seed: int) -> tuple[int, int]:
    return seed, seed * _MIXERS[0]


def mix_with(first: int, second: int, seeds: tuple[int, int]) -> int:
    return fold_product(fold_product(first ^ seeds[0], second ^ seeds[1]), _MIXERS[1])


def hash_bytes(address: int, size: int, seed: int) -> int:
    state = size
    while size > 16:
        state = mix(load64(address), load64(address + 8) ^ state, seed)
        address += 16
        size -= 16
    first, second = first_words(address, size, 2)
    return mix(first, second ^ state, seed + size)
