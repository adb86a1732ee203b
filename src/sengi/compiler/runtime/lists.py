"""Lists, in the arena. The shape of their items is learnt from what is stored in them."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import (
    Bail,
    ItemShape,
    Record,
    admit,
    escape,
    item_size,
    load_item,
    method,
    new_item_shape,
    refuse,
    replaces,
    routine,
    store_item,
)
from sengi.compiler.runtime.memory import allocate
from sengi.compiler.words import below, choose, larger, load64, move, smaller, store64

IS_NATIVE = True

_DATA, _COUNT, _CAPACITY = 0, 8, 16


class List(Record):
    stands_for: ClassVar[type] = list
    header: int
    items: ItemShape

    def __len__(self) -> int:
        return load64(self.header + _COUNT)

    def __iter__(self) -> Iterator[Any]:
        index = 0
        while index < len(self):
            yield self.at(index)
            index += 1

    def address_of(self, index: int) -> int:
        address: int = load64(self.header + _DATA) + index * item_size(self.items)
        return address

    def at(self, index: int) -> Any:
        return load_item(self.address_of(index), self.items)

    def push(self, item: object) -> None:
        item = escape(item)
        admit(self.items, item)
        count = len(self)
        if count == load64(self.header + _CAPACITY):
            _grow(self.header, item_size(self.items))
        store_item(self.address_of(count), self.items, item)
        store64(self.header + _COUNT, count + 1)

    def cut_to(self, count: int) -> None:
        store64(self.header + _COUNT, smaller(count, len(self)))

    def allow_change(self) -> None:
        if self.items.is_outside:
            refuse("this changes a list from outside the function")


class Nested(Record):
    """A container whose items may be containers, to any depth. No code can be written out to walk all of one."""


@routine
def _grow(header: int, size: int) -> None:
    count = load64(header + _COUNT)
    capacity = larger(count * 2, 16)
    if load64(header + _DATA) + count * size == allocate(0):  # nothing lies behind it
        allocate((capacity - count) * size)
    else:
        data = allocate(capacity * size)
        move(data, load64(header + _DATA), count * size)
        store64(header + _DATA, data)
    store64(header + _CAPACITY, capacity)


def new_list(is_outside: bool = False) -> List:
    header = allocate(24)
    for field in (_DATA, _COUNT, _CAPACITY):
        store64(header + field, 0)
    return List(header, new_item_shape(is_outside))


@replaces("builtins.list")
def list_of(source: Any = (), /) -> List:
    items = new_list()
    for item in source:
        items.push(item)
    return items


def checked_index(index: int, count: int) -> int:
    index = choose(index < 0, index + count, index)
    if not below(index, count):
        raise IndexError
    return index


def clamped(bound: Any, count: int, default: int) -> int:
    """One end of a slice with a step of 1."""
    if bound is None:
        return default
    return _clamped(bound, count)


def _clamped(bound: int, count: int) -> int:
    return choose(bound < 0, larger(bound + count, 0), smaller(bound, count))


@method(list, name="__len__")
def _length(items: List) -> int:
    return len(items)


@method(list, name="__getitem__")
def _item(items: List, index: int) -> Any:
    return items.at(checked_index(index, len(items)))


@method(list, name="__setitem__")
def _set_item(items: List, index: int, item: object) -> None:
    items.allow_change()
    item = escape(item)
    admit(items.items, item)
    store_item(items.address_of(checked_index(index, len(items))), items.items, item)


@method(list, name="__iter__")
def _iterate(items: List) -> Iterator[Any]:
    return items.__iter__()


def backwards(items: List) -> Iterator[Any]:
    index = len(items) - 1
    while below(index, len(items)):
        yield items.at(index)
        index -= 1


@method(list)
def sliced(items: List, start: Any, stop: Any, step: Any) -> List:
    if start is None and stop is None and step == -1:
        return list_of(backwards(items))
    stride = 1 if step is None else _clamped(step, 1 << 62)
    if step is not None and step <= 0:
        raise Bail
    part = new_list()
    index, end = clamped(start, len(items), 0), clamped(stop, len(items), len(items))
    while index < end:
        part.push(items.at(index))
        index += stride
    return part


@method(list)
def copy(items: List) -> List:
    return list_of(items)


@method(list)
def append(items: List, item: object, /) -> None:
    items.allow_change()
    items.push(item)


@method(list)
def extend(items: List, more: Any, /) -> None:
    items.allow_change()
    for item in list_of(more) if type(more) is list else more:  # it may be this very list
        items.push(item)


@method(list, name="__iadd__")
def _add_in_place(items: List, more: Any) -> List:
    extend(items, more)
    return items


@method(list, name="__add__")
def _add(items: List, more: List) -> List:
    both = list_of(items)
    extend(both, more)
    return both


@method(list, name="__mul__")
def _repeat(items: List, times: int) -> List:
    whole = new_list()
    if times > 1 << 20:
        raise Bail
    while times > 0:
        extend(whole, items)
        times -= 1
    return whole


@method(list)
def insert(items: List, index: int, item: object, /) -> None:
    count, item = len(items), escape(item)
    index = _clamped(index, count)
    append(items, item)
    move(items.address_of(index + 1), items.address_of(index), (count - index) * item_size(items.items))
    store_item(items.address_of(index), items.items, item)


@method(list, name="__delitem__")
@method(list)
def pop(items: List, index: int = -1, /) -> Any:
    items.allow_change()
    index = checked_index(index, len(items))
    item, left = items.at(index), len(items) - 1
    move(items.address_of(index), items.address_of(index + 1), (left - index) * item_size(items.items))
    store64(items.header + _COUNT, left)
    return item


@method(list)
def reverse(items: List) -> None:
    items.allow_change()
    turn_round(items)


def turn_round(items: List) -> None:
    low, high = 0, len(items) - 1
    while low < high:
        first, last = items.at(low), items.at(high)
        store_item(items.address_of(low), items.items, last)
        store_item(items.address_of(high), items.items, first)
        low += 1
        high -= 1


def unpacked(source: Any, count: int) -> tuple[Any, ...]:
    """`a, b, c = source`"""
    items = new_list()
    for item in source:
        if len(items) == count:
            raise ValueError
        items.push(item)
    if len(items) != count:
        raise ValueError
    return _some(items, 0, count)


def spread(source: Any, count: int) -> tuple[Any, ...]:
    """`function(*source)`, for a function of so many arguments."""
    items = list_of(source)
    if len(items) != count:
        raise Bail
    return _some(items, 0, count)


def is_sequence_of(subject: Any, count: int, or_more: bool) -> bool:
    """`case [a, b]` and `case [a, b, *rest]`"""
    if subject is None or type(subject) in (bool, int, float, str, bytes):
        return False
    if type(subject) not in (list, tuple):
        refuse(f"matching a {type(subject).__name__} against a sequence is not compiled")
    return len(subject) >= count if or_more else len(subject) == count


def unpacked_around(source: Any, before: int, after: int) -> tuple[Any, ...]:
    """`a, *rest, c = source`"""
    items = list_of(source)
    rest_end = len(items) - after
    if rest_end < before:
        raise ValueError
    return (*_some(items, 0, before), sliced(items, before, rest_end, None), *_some(items, rest_end, after))


def _some(items: List, start: int, count: int) -> tuple[Any, ...]:
    some: tuple[Any, ...] = ()
    for index in range(count):
        some += (items.at(start + index),)
    return some
