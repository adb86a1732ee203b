"""Dictionaries and sets, in the arena: entries in the order of insertion, and a hashed index of them."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import (
    Bail,
    ItemShape,
    Record,
    admit,
    escape,
    get,
    item_size,
    load_item,
    new_item_shape,
    refuse,
    replaces,
    routine,
    store_item,
)
from sengi.compiler.runtime.comparing import hash_of, same
from sengi.compiler.runtime.memory import SEED, allocate, first_words, mix
from sengi.compiler.words import choose, clear, larger, load32, load64, move, store32, store64

IS_NATIVE = True

_ENTRIES, _COUNT, _CAPACITY, _INDEX, _MASK, _IRREGULAR = 0, 8, 16, 24, 32, 40


class Dict(Record):
    """An entry is a label, the key and the value. The index has 32 bits for each place: an entry's number, from 1."""

    stands_for: ClassVar[type] = dict
    header: int
    key_shape: ItemShape
    value_shape: ItemShape

    def __len__(self) -> int:
        return load64(self.header + _COUNT)

    def entry(self, number: int) -> int:
        return load64(self.header + _ENTRIES) + number * self.entry_size()

    def entry_size(self) -> int:
        size: int = 8 + item_size(self.key_shape) + item_size(self.value_shape)
        return size

    def key_at(self, entry: int) -> Any:
        return load_item(entry + 8, self.key_shape)

    def value_at(self, entry: int) -> Any:
        return load_item(entry + 8 + item_size(self.key_shape), self.value_shape)

    def entries(self) -> Iterator[int]:
        number, count = 0, len(self)
        while number < count:
            yield self.entry(number)
            number += 1
            if len(self) != count:
                raise Bail

    def search(self, key: object, place: int, label: int) -> tuple[int, int]:
        """The key's entry or 0, and its place in the index."""
        while True:
            cell = load64(self.header + _INDEX) + 4 * (place & load64(self.header + _MASK))
            if not load32(cell):
                return 0, cell
            entry = self.entry(load32(cell) - 1)
            if load64(entry) == label and (label < 0 or same(self.key_at(entry), key)):
                return entry, cell
            place += 1

    def find(self, key: object) -> int:
        return self.search(key, *_hash_and_label(key))[0]

    def store(self, key: object, value: object, least_capacity: int = 16) -> None:
        value, (hashed, label) = escape(value), _hash_and_label(key)
        admit(self.key_shape, key)
        admit(self.value_shape, value)
        if len(self) == load64(self.header + _CAPACITY):
            _grow(self.header, self.entry_size(), least_capacity)
        entry, cell = self.search(key, hashed, label)
        if not entry:
            entry = self.entry(len(self))
            store64(self.header + _COUNT, len(self) + 1)
            store32(cell, len(self))
            store64(entry, label)
            store_item(entry + 8, self.key_shape, key)
        store_item(entry + 8 + item_size(self.key_shape), self.value_shape, value)

    def allow_change(self) -> None:
        if self.key_shape.is_outside:
            refuse("this changes a dictionary or set from outside the function")


class Set(Dict):
    stands_for: ClassVar[type] = set

    def lose_order(self) -> None:
        store64(self.header + _IRREGULAR, 1)

    def has_order(self) -> bool:
        """Whether CPython would have built it by adding these items one by one."""
        return not load64(self.header + _IRREGULAR)


def _hash_and_label(key: Any) -> tuple[int, int]:
    """The label is the hash, or else is negative and holds the whole of a short text, which spares a look at that."""
    if type(key) in (str, bytes) and key.size <= 16:
        first, second = first_words(key.address, key.size, 2)
        first ^= ((-0x80 if type(key) is str else -0x40) | key.size) << 56
        hashed = _hash_words(first, second)
        return hashed, choose(key.size < 8, first, hashed)
    hashed = hash_of(key) >> 1
    return hashed, hashed


def _hash_words(first: int, second: int) -> int:
    return mix(first, second, get(SEED)) >> 1


@routine
def _grow(header: int, entry_size: int, least: int) -> None:
    count = load64(header + _COUNT)
    capacity = larger(count * (4 if count < 1024 else 2), least)
    entries, index, mask = allocate(capacity * entry_size), allocate(capacity * 16), capacity * 4 - 1
    move(entries, load64(header + _ENTRIES), count * entry_size)
    clear(index, capacity * 16)
    for field, word in ((_ENTRIES, entries), (_CAPACITY, capacity), (_INDEX, index), (_MASK, mask)):
        store64(header + field, word)
    number = 0
    while number < count:
        label = load64(entries + number * entry_size)
        place = choose(label < 0, _hash_words(label, 0), label)
        while load32(index + 4 * (place & mask)):
            place += 1
        number += 1
        store32(index + 4 * (place & mask), number)


def new_table(kind: Any, is_outside: bool = False) -> Any:
    header = allocate(56)
    clear(header, 56)
    store64(header + _INDEX, header + 48)  # an index of one empty place
    return kind(header, new_item_shape(is_outside), new_item_shape(is_outside))


class LazyDict(Record):
    """A dictionary that cannot change, and answers look-ups by itself. For all else, `as_dict` builds it."""

    stands_for: ClassVar[type] = dict

    def as_dict(self) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.as_dict())

    def __iter__(self) -> Any:
        return self.keys()

    def keys(self) -> Any:
        return self.as_dict().keys()

    def values(self) -> Any:
        return self.as_dict().values()

    def items(self) -> Any:
        return self.as_dict().items()


@replaces("builtins.set")
def set_of(source: Any = (), /) -> Any:
    table = new_table(Set)
    if type(source) in (set, frozenset, dict):
        table.lose_order()
    for item in source:
        table.store(item, None)
    return table


def set_display(items: tuple[Any, ...]) -> Any:
    table = set_of(items)
    table.lose_order()  # CPython builds some displays from a constant
    return table


@replaces("builtins.dict")
def dict_of(pairs: Any = (), /) -> Any:
    table = new_table(Dict)
    for key, value in pairs.items() if isinstance(pairs, dict) else pairs:
        table.store(key, value)
    return table
