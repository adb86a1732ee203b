"""Searching tuples and lists, and the methods of dictionaries and sets, whether local or from outside."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.kinds import is_few_objects, kind_of, pairs_of
from sengi.compiler.primitives import Bail, Record, derive, is_outside, item_kind, known, method, refuse
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.comparing import SETS, same
from sengi.compiler.runtime.lists import List, list_of, pop
from sengi.compiler.runtime.outside import as_list, as_table
from sengi.compiler.runtime.tables import Dict, Set
from sengi.compiler.words import sum_overflows

IS_NATIVE = True

_DICTIONARIES = (dict, defaultdict, Counter, OrderedDict)
_SHORT = 8


def is_among(items: Any, wanted: Any) -> bool:
    is_listed = type(items) in (list, tuple) and type(wanted) is str and (is_outside(items) or known(items))
    if is_listed and (type(items) is list or len(items) > _SHORT) and derive(kind_of, items) == ("str",):
        return bool(as_table(items).find(wanted))
    for item in items:  # noqa: SIM110
        if same(item, wanted):
            return True
    return False


@method(list, tuple)
def index(items: Any, wanted: Any, /) -> int:
    place = 0
    for item in items:
        if same(item, wanted):
            return place
        place += 1  # noqa: SIM113
    raise ValueError


@method(list)
def remove(items: List, wanted: Any, /) -> None:
    pop(items, index(items, wanted))


@method(list, tuple)
def count(items: Any, wanted: Any, /) -> int:
    total = 0
    for item in items:
        total += 1 if same(item, wanted) else 0
    return total


@method(tuple, name="__getitem__")
def _tuple_item(items: Any, place: int) -> Any:
    return as_list(items)[place]


@method(tuple, range, name="__iter__")
def _outside_items(items: Any) -> Any:
    return as_list(items) if type(items) is tuple else counting(items.start, items.stop, items.step)


def counting(start: int, stop: int, step: int) -> Iterator[int]:
    while start < stop if step > 0 else start > stop:
        yield start
        if sum_overflows(start, step):
            return
        start += step


@method(*_DICTIONARIES, *SETS, name="__contains__")
def _has(table: Any, key: Any) -> bool:
    return bool(as_table(table).find(key))


@method(*_DICTIONARIES, name="__getitem__")
def _look_up(table: Any, key: Any) -> Any:
    native = as_table(table)
    entry = native.find(key)
    if not entry:
        if type(table) is not dict:
            raise Bail
        raise KeyError
    return native.value_at(entry)


@method(*_DICTIONARIES)
def get(table: Any, key: Any, default: object = None, /) -> Any:
    native = as_table(table)
    entry = native.find(key)
    return native.value_at(entry) if entry else default


@method(*_DICTIONARIES, name="__setitem__")
def _set_item(table: Any, key: Any, value: object) -> None:
    _changing(table).store(key, value)


@method(*_DICTIONARIES)
def setdefault(table: Any, key: Any, default: object = None, /) -> Any:
    if not _changing(table).find(key):
        table.store(key, default)
    return table.value_at(table.find(key))


@method(set)
def add(table: Any, item: Any, /) -> None:
    _changing(table).store(item, None)


@method(set)
def update(table: Any, more: Any, /) -> None:
    if type(more) in (*SETS, dict):
        _changing(table).lose_order()
    for item in in_any_order(more):
        add(table, item)


@method(dict, defaultdict, name="update")
def _update_pairs(table: Any, more: Any, /) -> None:
    if not isinstance(more, dict):
        refuse("a dictionary's update is compiled for another dictionary")
    _changing(table)
    for key, value in items(more):
        table.store(key, value)


def _changing(table: Any) -> Any:
    if not isinstance(table, Dict):
        refuse(f"this changes a {type(table).__name__} from outside the function")
    table.allow_change()
    return table


class _View(Record):
    table: Any
    part: Any
    """A function of the table and an entry."""

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Any]:
        for entry in self.table.entries():
            yield self.part(self.table, entry)


class _Values(_View):
    stands_for: ClassVar[type] = type({}.values())


class _Keys(_View):
    stands_for: ClassVar[type] = type({}.keys())

    def __contains__(self, key: Any) -> bool:
        return bool(self.table.find(key))


class _Items(_View):
    stands_for: ClassVar[type] = type({}.items())

    def __contains__(self, item: Any) -> bool:
        refuse("searching a dictionary's items is not compiled")


def _pair_at(table: Dict, entry: int) -> tuple[Any, Any]:
    return table.key_at(entry), table.value_at(entry)


@method(*_DICTIONARIES, name="__iter__")
@method(*_DICTIONARIES)
def keys(table: Any) -> Any:
    return _Keys(as_table(table), Dict.key_at)


@method(*_DICTIONARIES)
def values(table: Any) -> Any:
    return _Values(as_table(table), Dict.value_at)


@method(*_DICTIONARIES)
def items(table: Any) -> Any:
    if is_outside(table) and derive(is_few_objects, table):
        return derive(pairs_of, table)
    return _Items(as_table(table), _pair_at)


def in_any_order(source: Any) -> Any:
    """For those to whom a set's order does not matter."""
    return keys(source) if type(source) in SETS else source


@method(*SETS, name="__iter__")
def _in_set_order(table: Any) -> Iterator[Any]:
    """The order depends on CPython's hashes, so CPython is asked for it."""
    if not isinstance(table, Set):
        yield from keys(table)
        return
    if not table.has_order():
        raise Bail
    size = len(table)
    for item in ask((("list", item_kind(table.key_shape)),), "in_set_order", list_of(keys(table))):
        yield item
        if len(table) != size:
            raise Bail
