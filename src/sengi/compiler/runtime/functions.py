"""The built-in functions over sequences and iterators."""

import sys
from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Bail, Record, each, escape, refuse, replaces
from sengi.compiler.runtime import arithmetic
from sengi.compiler.runtime.collections import counting
from sengi.compiler.runtime.lists import List, backwards, checked_index, list_of, new_list

IS_NATIVE = True

_NOTHING = object()
_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
_SUM_COMPENSATES_INTS = sys.version_info >= (3, 14)


@replaces("builtins.len")
def length(value: Any, /) -> Any:
    if value is None or arithmetic.is_number(value):
        raise TypeError
    return value.__len__()


@replaces("builtins.bool")
def truth(value: Any, /) -> bool:
    return True if value else False  # noqa: SIM210


class _Tuple(Record):
    """A tuple whose length is not known at compile time."""

    stands_for: ClassVar[type] = tuple
    items: List

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Any:
        return self.items

    def __getitem__(self, index: int) -> Any:
        return self.items.at(checked_index(index, len(self.items)))


@replaces("builtins.tuple")
def tuple_of(value: Any, /) -> Any:
    return value if type(value) is tuple else _Tuple(list_of(value))


class _Range(Record):
    stands_for: ClassVar[type] = range
    first: int
    limit: int
    stride: int

    def __iter__(self) -> Iterator[int]:
        return counting(self.first, self.limit, self.stride)

    def __contains__(self, number: int) -> bool:
        if self.stride != 1:
            raise Bail
        return self.first <= number < self.limit


@replaces("builtins.range")
def range_of(first: int, /, *more: Any) -> _Range:
    if not more:
        return _Range(0, first, 1)
    if len(more) > 2:
        raise TypeError
    if len(more) == 2 and not arithmetic.whole(more[1]):
        raise ValueError
    return _Range(first, arithmetic.whole(more[0]), arithmetic.whole(more[1]) if len(more) == 2 else 1)


def iterable(source: Any) -> Any:
    """CPython refuses a number when an iterator over it is made, and not when that is first read."""
    if source is None or arithmetic.is_number(source):
        raise TypeError
    return source


@replaces("builtins.enumerate")
def numbered(source: Any, /, start: int = 0) -> Iterator[tuple[int, Any]]:
    return _numbered(iterable(source), start)


def _numbered(source: Any, number: int) -> Iterator[tuple[int, Any]]:
    for item in source:
        yield number, escape(item)
        number = arithmetic.add(number, 1)


@replaces("builtins.zip")
def zipped(first: Any, /, *others: Any) -> Iterator[tuple[Any, ...]]:
    return _zipped(iterable(first), each(_as_sequence, others))


def _as_sequence(source: Any) -> Any:
    if type(source) not in (list, tuple, str, bytes):
        refuse("zip is compiled if all but its first argument are lists, tuples or text")
    return escape(source) if type(source) is list else list_of(source)


def _zipped(first: Any, others: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    index = 0
    for item in first:
        row = (escape(item),)
        for other in others:
            if index >= len(other):
                return
            row += (other[index],)  # type: ignore[assignment]
        yield row
        index += 1  # noqa: SIM113


def transposed(rows: Any) -> Iterator[Any]:
    """`zip(*rows)`, for a number of rows that is not known at compile time."""
    return _columns(list_of(_row(row) for row in rows))


def _row(row: List) -> List:
    return row


def _columns(rows: List) -> Iterator[Any]:
    index = 0
    while rows:
        column = new_list()
        for row in rows:
            if index >= len(row):
                return
            column.push(row.at(index))
        yield _Tuple(column)
        index += 1


@replaces("builtins.map")
def mapped(function: Any, source: Any, /) -> Iterator[Any]:
    return (function(item) for item in iterable(source))


@replaces("builtins.filter")
def filtered(function: Any, source: Any, /) -> Iterator[Any]:
    return (item for item in iterable(source) if (item if function is None else function(item)))


@replaces("builtins.reversed")
def reversed_items(source: Any, /) -> Iterator[Any]:
    if type(source) not in (list, tuple, str, bytes, range):
        refuse(f"reversing a {type(source).__name__} is not compiled")
    return backwards(source if isinstance(source, List) else list_of(source))


@replaces("builtins.iter")
def iterator(source: Any, /) -> Any:
    return source if isinstance(source, Cursor) else (item for item in iterable(source))


class Cursor(Record):
    """An iterator that keeps its place in memory, so that it may be read a bit at a time."""


@replaces("builtins.next")
def next_item(source: Any, /, *default: Any) -> Any:
    if hasattr(type(source), "__len__") or len(default) > 1:
        raise TypeError
    for item in source:
        return item
    if not default:
        raise Bail
    return default[0]


@replaces("builtins.any")
def any_true(source: Any, /) -> bool:
    for item in source:  # noqa: SIM110
        if item:
            return True
    return False


@replaces("builtins.all")
def all_true(source: Any, /) -> bool:
    for item in source:  # noqa: SIM110
        if not item:
            return False
    return True


@replaces("builtins.sum")
def total_of(source: Any, /, start: Any = 0) -> Any:
    if type(start) not in (int, float):
        refuse("sum is compiled for numbers")
    total, error = start, 0.0
    for item in source:
        total, error = _add_to_total(total, error, item)
    return _with_error(total, error)


def _add_to_total(total: Any, error: float, item: Any) -> tuple[Any, float]:
    if not arithmetic.is_number(item):
        raise Bail
    result = arithmetic.add(total, item)
    if _SUM_IS_COMPENSATED and type(total) is float and (type(item) is float or _SUM_COMPENSATES_INTS):
        item = arithmetic.real(item)
        is_larger = arithmetic.magnitude(total) >= arithmetic.magnitude(item)
        error += (total - result) + item if is_larger else (item - result) + total
    return result, error


def _with_error(total: Any, error: float) -> Any:
    return total + error if type(total) is float and error and arithmetic.is_finite(error) else total


@replaces("builtins.min")
def least(*args: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    return _best(args, key, default, False)


@replaces("builtins.max")
def greatest(*args: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    return _best(args, key, default, True)


def _best(args: tuple[Any, ...], key: Any, default: Any, wants_most: bool) -> Any:
    if not args or (len(args) > 1 and default is not _NOTHING):
        raise TypeError
    best: Any = None
    for item in args[0] if len(args) == 1 else args:
        item = escape(item)
        best = _better(best, item if key is None else escape(key(item)), item, wants_most)
    return _chosen(best, default)


def _better(best: Any, rank: object, item: object, wants_most: bool) -> Any:
    if best is None or (rank > best[0] if wants_most else rank < best[0]):
        return rank, item
    return best


def _chosen(best: Any, default: Any) -> Any:
    if best is None and default is _NOTHING:
        raise ValueError
    return default if best is None else best[1]
