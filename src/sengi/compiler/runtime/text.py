"""`str` and `bytes` as views of memory, and finding characters in them 64 bytes at a time."""

from collections.abc import Iterator
from struct import unpack
from typing import Any, ClassVar

from sengi.compiler.llvm import has_feature
from sengi.compiler.primitives import Record, constant_address, known, routine
from sengi.compiler.runtime.charsets import CharSet, Ranges
from sengi.compiler.runtime.memory import first_bytes, low_bits, nth_bit, same_bytes
from sengi.compiler.vectors import nibble_mask, range_mask
from sengi.compiler.words import choose, count_ones, leading_zeros, load8, smaller, trailing_zeros

IS_NATIVE = True

HAS_AVX2 = has_feature("avx2")
_FEW_RANGES = 2


class Text(Record):
    """UTF-8, in which a lone surrogate has three bytes like its neighbours."""

    stands_for: ClassVar[type] = str
    address: int
    size: int
    narrow: bool
    """True only if each character is one byte. False says nothing."""

    def end(self) -> int:
        return self.address + self.size


class Bytes(Text):
    stands_for: ClassVar[type] = bytes


def is_bytes(text: Any) -> bool:
    return type(text) is bytes


def is_str(value: Any) -> bool:
    return type(value) is str


def like(text: Text, address: int, size: int, narrow: bool) -> Text:
    """A `str` or a `bytes`, whichever `text` is."""
    return Bytes(address, size, True) if is_bytes(text) else Text(address, size, narrow)


def view(text: Text, start: int, end: int) -> Text:
    """The part between two addresses."""
    return like(text, start, end - start, text.narrow)


def utf8(text: Any) -> Any:
    return text.encode("utf-8", "surrogatepass") if type(text) is str else text


def is_at(address: int, text: Text) -> Any:
    """Whether the bytes of `text` are there."""
    if known(text) and text.size <= 16:
        data = utf8(text)
        head, tail = unpack("<qq", data.ljust(16, b"\0"))
        return (first_bytes(address, len(data[:8])) == head) & (first_bytes(address + 8, len(data[8:])) == tail)
    return same_bytes(address, text.address, text.size)


def any_of(address: int, ranges: Ranges, lanes: int = 64) -> int:
    mask = 0
    for first, last in ranges:
        mask |= range_mask(address, first, last, lanes)
    return mask


def high_bytes(address: int) -> int:
    mask: int = range_mask(address, 0x80, 0xFF)
    return mask


def later_bytes(address: int) -> int:
    """The bytes that do not start a character."""
    mask: int = range_mask(address, 0x80, 0xBF)
    return mask


def character_size(address: int, narrow: bool) -> int:
    if narrow:
        return 1
    lead = load8(address)
    return choose(lead < 0x80, 1, leading_zeros(~(lead << 56)))


def character_before(address: int, narrow: bool) -> int:
    """Where the character that ends here starts."""
    address -= 1
    while not narrow and load8(address) & 0xC0 == 0x80:
        address -= 1
    return address


def code_at(address: int, narrow: bool) -> int:
    lead = load8(address)
    if narrow or lead < 0x80:
        return lead
    code = (lead << 6) | (load8(address + 1) & 0x3F)
    if lead < 0xE0:
        return code & 0x7FF
    code = (code << 6) | (load8(address + 2) & 0x3F)
    if lead < 0xF0:
        return code & 0xFFFF
    return ((code << 6) | (load8(address + 3) & 0x3F)) & 0x1FFFFF


def has_code(chars: CharSet, code: int) -> bool:
    if len(chars.ranges) == 1:
        return (code >= chars.ranges[0][0]) & (code <= chars.ranges[0][1])
    code = smaller(code, chars.limit)
    return (load8(constant_address(chars.bitmap) + (code >> 3)) >> (code & 7)) & 1 != 0


def is_member(chars: CharSet, address: int, narrow: bool) -> bool:
    return has_code(chars, smaller(load8(address), 128) if chars.is_uniform else code_at(address, narrow))


def narrow_members(chars: CharSet, address: int, lanes: int) -> int:
    """A mask of the members among so many bytes, if each is a character. Further bits mean nothing."""
    if HAS_AVX2 and len(chars.exceptions) > _FEW_RANGES:
        mask: int = nibble_mask(address, chars.exception_rows)
        mask |= nibble_mask(address + 32, chars.exception_rows) << 32 if lanes > 32 else 0
    else:
        mask = any_of(address, chars.exceptions, lanes)
    return ~mask if chars.has_last else mask


def members(chars: CharSet, address: int, size: int, narrow: bool) -> int:
    """A mask of the bytes of the members that start among the next 64 bytes, or the next `size`."""
    live = low_bits(size)
    mask = narrow_members(chars, address, 64)
    if not chars.is_uniform and not narrow:
        high = high_bytes(address) & live
        if high:
            mask = mask & ~high | _wide_members(chars, address, high)
    return mask & live


@routine
def _wide_members(chars: CharSet, address: int, high: int) -> int:
    later = later_bytes(address)
    mask = any_of(address, chars.sure_leads)
    unsure = high & ~(later | mask | any_of(address, chars.others.sure_leads))
    while unsure:
        place = trailing_zeros(unsure)
        mask |= choose(has_code(chars, code_at(address + place, False)), 1 << place, 0)
        unsure &= unsure - 1
    for _ in range(3):
        mask |= (mask << 1) & later
    return mask


def find_member(chars: CharSet, start: int, end: int, narrow: bool) -> int:
    """The address of the first member, or `end`."""
    while start < end:
        mask = members(chars, start, end - start, narrow)
        if mask:
            return start + trailing_zeros(mask)
        start += 64
    return end


def find_near_member(chars: CharSet, start: int, end: int, narrow: bool) -> int:
    """As `find_member`, and quicker if the result is likely to be within 32 bytes."""
    if chars.is_uniform or narrow:
        place = start + trailing_zeros(narrow_members(chars, start, 32) | 1 << 32)
        if place >= end:
            return end
        if place < start + 32:
            return place
        start = place
    return _find_far_member(chars, start, end, narrow)


@routine
def _find_far_member(chars: CharSet, start: int, end: int, narrow: bool) -> int:
    return find_member(chars, start, end, narrow)


def runs(chars: CharSet, text: Text) -> Iterator[Text]:
    """Each longest stretch of members."""
    block, end = text.address, text.end()
    while block < end:
        mask = members(chars, block, end - block, text.narrow)
        starts, stops = mask & ~(mask << 1), ~mask & (mask << 1)
        following = block + 64
        while starts:
            stop = block + trailing_zeros(stops)
            if not stops:
                following = stop = find_member(chars.others, stop, end, text.narrow)
            yield view(text, block + trailing_zeros(starts), stop)
            starts &= starts - 1
            stops &= stops - 1
        block = following


def find_text(needle: Text, start: int, end: int) -> int:
    """The address where it first occurs, or -1."""
    if not needle.size:
        return choose(start <= end, start, -1)
    first, last = _byte_of(needle, 0), _byte_of(needle, needle.size - 1)
    while start + needle.size <= end:
        mask = range_mask(start, first, first) & range_mask(start + needle.size - 1, last, last)
        mask &= low_bits(end - start - needle.size + 1)
        while mask:
            at = start + trailing_zeros(mask)
            if needle.size <= 2 or is_at(at, needle):
                return at
            mask &= mask - 1
        start += 64
    return -1


def find_last_text(needle: Text, start: int, end: int) -> int:
    at = end - needle.size
    while at >= start:
        if is_at(at, needle):
            return at
        at -= 1
    return -1


def _byte_of(text: Text, place: int) -> Any:
    return utf8(text)[place] if known(text) else load8(text.address + place)


def count_characters(start: int, end: int, narrow: bool) -> int:
    count = end - start
    while not narrow and start < end:
        count -= count_ones(later_bytes(start) & low_bits(end - start))
        start += 64
    return count


def address_of_character(text: Text, index: int) -> int:
    """The end of the text, if it has no such character. `index` is not negative."""
    if text.narrow:
        return text.address + smaller(index, text.size)
    return _skip_characters(text.address, text.end(), index)


@routine
def _skip_characters(start: int, end: int, count: int) -> int:
    while start < end:
        firsts = ~later_bytes(start) & low_bits(end - start)
        if count < count_ones(firsts):
            return start + nth_bit(firsts, count)
        count -= count_ones(firsts)
        start += 64
    return end


def is_short_ascii(address: int, size: int) -> bool:
    """It has no branch, and so costs nothing if the answer goes unused."""
    return trailing_zeros(range_mask(address, 0x80, 0xFF, 32) | 1 << 32) >= size


def is_ascii(start: int, end: int) -> bool:
    while start < end:
        if high_bytes(start) & low_bits(end - start):
            return False
        start += 64
    return True


@routine
def is_utf8(start: int, end: int) -> bool:
    """As strict as CPython's decoder."""
    owed = 0  # the bytes at the start of a block that must continue a character
    while start <= end:
        live = low_bits(end - start)
        two, three, four = (
            range_mask(start, 0xC0, 0xFF) & live,
            range_mask(start, 0xE0, 0xFF) & live,
            range_mask(start, 0xF0, 0xFF) & live,
        )
        wrong = any_of(start, ((0xC0, 0xC1), (0xF5, 0xFF)))
        for lead, first, last in ((0xE0, 0x80, 0x9F), (0xED, 0xA0, 0xBF), (0xF0, 0x80, 0x8F), (0xF4, 0x90, 0xBF)):
            wrong |= range_mask(start, lead, lead) & range_mask(start + 1, first, last)
        if wrong & live or later_bytes(start) & live != owed | two << 1 | three << 2 | four << 3:
            return False
        owed = two >> 63 | three >> 62 | four >> 61
        start += 64
    return True


def has_surrogate(text: Text) -> bool:
    at = text.address
    while not text.narrow and at < text.end():
        if range_mask(at, 0xED, 0xED) & range_mask(at + 1, 0xA0, 0xBF) & low_bits(text.end() - at):
            return True
        at += 64
    return False
