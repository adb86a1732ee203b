"""`split`, which finds only the fields that are looked at."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Record, each, known, method, routine, stack_space
from sengi.compiler.runtime.charsets import CharSet, of_characters, passing
from sengi.compiler.runtime.lists import List, checked_index, list_of, new_list, turn_round
from sengi.compiler.runtime.memory import nth_bit
from sengi.compiler.runtime.strings import separator
from sengi.compiler.runtime.text import (
    Text,
    find_last_text,
    find_member,
    find_near_member,
    find_text,
    members,
    runs,
    view,
)
from sengi.compiler.words import below, choose, count_ones, leading_zeros, load64, store64, trailing_zeros

IS_NATIVE = True


class _Fields(Record):
    stands_for: ClassVar[type] = list
    most_looks: ClassVar[int] = 16
    text: Text
    chars: CharSet

    def built(self) -> List:
        return list_of(self)

    def mask_at(self, block: int) -> int:
        return members(self.chars, block, self.text.end() - block, self.text.narrow)


class Runs(_Fields):
    """The list of the longest stretches of `chars`."""

    def __iter__(self) -> Any:
        return runs(self.chars, self.text)

    def __bool__(self) -> bool:
        return find_member(self.chars, self.text.address, self.text.end(), self.text.narrow) < self.text.end()

    def __len__(self) -> int:
        return self.start_of(-1)[1] if self.text.narrow else _walk(self, -1)[1]

    def __getitem__(self, index: int) -> Text:
        if index < 0:
            index = checked_index(index, len(self))
        start, count = self.start_of(index) if self.text.narrow else _walk(self, index)
        if count <= index:
            raise IndexError
        return view(self.text, start, find_near_member(self.chars.others, start, self.text.end(), self.text.narrow))

    def start_of(self, index: int) -> tuple[int, int]:
        """Where a run starts in narrow text, and how many there are up to there or a little further."""
        block, count, carry = self.text.address, 0, 0
        while block < self.text.end():
            mask = members(self.chars, block, self.text.end() - block, True)
            starts = mask & ~(mask << 1 | carry)
            if index >= 0 and index < count + count_ones(starts):
                return block + nth_bit(starts, index - count), index + 1
            block, count, carry = block + 64, count + count_ones(starts), mask >> 63
        return 0, count

    def unpacked(self, count: int) -> tuple[Any, ...]:
        if self.text.size >= 64:
            return _unpacked_slowly(self, count)
        mask = self.mask_at(self.text.address)
        return _between(self.text, mask & ~(mask << 1), ~mask & (mask << 1), count)


@routine
def _walk(fields: Runs, index: int) -> tuple[int, int]:
    count = 0
    for field in fields:
        count += 1
        if count - 1 == index:
            return field.address, count
    return 0, count


class _Separated(_Fields):
    """The list of what lies between single bytes, which `chars` has."""

    def __iter__(self) -> Iterator[Text]:
        start = block = self.text.address
        while block <= self.text.end():
            stops = self.stops_at(block)
            while stops:
                stop = block + trailing_zeros(stops)
                yield view(self.text, start, stop)
                start = stop + 1
                stops &= stops - 1
            block += 64

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        block, count = self.text.address, 1
        while block < self.text.end():
            count += count_ones(self.mask_at(block))
            block += 64
        return count

    def __getitem__(self, index: int) -> Text:
        if index < 0:
            index = checked_index(index, len(self))
        start = block = self.text.address
        stops = self.stops_at(block)  # which is worked out once for all fields that are looked at
        if index < count_ones(stops):
            return self.field_in(block, stops, index, start)
        while True:
            start = choose(stops != 0, block + 64 - leading_zeros(stops), start)
            index, block = index - count_ones(stops), block + 64
            if block > self.text.end():
                raise IndexError
            stops = self.stops_at(block)
            if index < count_ones(stops):
                return self.field_in(block, stops, index, start)

    def field_in(self, block: int, stops: int, index: int, first_start: int) -> Text:
        start = block + nth_bit(stops, index - 1) + 1 if index else first_start
        return view(self.text, start, block + nth_bit(stops, index))

    def stops_at(self, block: int) -> int:
        left = self.text.end() - block
        return self.mask_at(block) | choose(left < 64, 1 << (left & 63), 0)

    def unpacked(self, count: int) -> tuple[Any, ...]:
        if self.text.size >= 64:
            return _unpacked_slowly(self, count)
        mask = self.mask_at(self.text.address)
        return _between(self.text, mask << 1 | 1, mask | 1 << self.text.size, count)


def _between(text: Text, starts: int, stops: int, count: int) -> tuple[Text, ...]:
    if count_ones(starts) != count:
        raise ValueError
    fields: tuple[Text, ...] = ()
    for _ in range(count):
        fields += (view(text, text.address + trailing_zeros(starts), text.address + trailing_zeros(stops)),)
        starts &= starts - 1
        stops &= stops - 1
    return fields


def _unpacked_slowly(fields: Any, count: int) -> tuple[Text, ...]:
    ends = stack_space(16 * count + 16)
    if _note_ends(fields, ends, count) != count:
        raise ValueError
    return each(
        lambda number: view(fields.text, load64(ends + 16 * number), load64(ends + 16 * number + 8)), range(count)
    )


@routine
def _note_ends(fields: Any, ends: int, most: int) -> int:
    count = 0
    for field in fields:
        store64(ends + 16 * count, field.address)
        store64(ends + 16 * count + 8, field.end())
        count += 1
        if count > most:
            break
    return count


@method(str, bytes)
def split(text: Text, /, sep: Any = None, maxsplit: int = -1) -> Any:
    is_whole = known(maxsplit) and maxsplit < 0
    if sep is None:
        filled = passing(type(text), "isspace").others
        return Runs(text, filled) if is_whole else _split_runs(text, filled, maxsplit)
    if known(separator(text, sep)) and is_whole and sep.size == 1 and sep.isascii():
        return _Separated(text, of_characters(sep))
    pieces, start = new_list(), text.address
    while maxsplit and (at := find_text(sep, start, text.end())) >= 0:
        pieces.push(view(text, start, at))
        start = at + sep.size
        maxsplit -= 1
    pieces.push(view(text, start, text.end()))
    return pieces


def _split_runs(text: Text, filled: CharSet, most: int) -> List:
    pieces = new_list()
    for run in runs(filled, text):
        pieces.push(view(text, run.address, choose(most != 0, run.end(), text.end())))
        if not most:
            break
        most -= 1
    return pieces


@method(str, bytes)
def rsplit(text: Text, /, sep: Any = None, maxsplit: int = -1) -> Any:
    if sep is None:
        return _last_words(text, maxsplit)
    pieces, end = new_list(), text.end()
    separator(text, sep)
    while maxsplit and (at := find_last_text(sep, text.address, end)) >= 0:
        pieces.push(view(text, at + sep.size, end))
        end = at
        maxsplit -= 1
    pieces.push(view(text, text.address, end))
    turn_round(pieces)
    return pieces


def _last_words(text: Any, count: int) -> Any:
    words = list_of(text.split())
    if not below(count, len(words)):
        return words
    last_kept = len(words) - count - 1
    words[last_kept] = view(text, text.address, words.at(last_kept).end())  # type: ignore[index]
    return words[last_kept:]  # type: ignore[index]
