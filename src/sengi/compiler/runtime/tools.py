"""The common parts of `collections`, `functools`, `itertools` and `operator`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Bail, each, escape, known, refuse, replaces
from sengi.compiler.runtime.arithmetic import add, is_number
from sengi.compiler.runtime.collections import get, items
from sengi.compiler.runtime.functions import iterable
from sengi.compiler.runtime.lists import List, list_of
from sengi.compiler.runtime.sorting import largest, sorted_list
from sengi.compiler.runtime.tables import Dict, new_table

IS_NATIVE = True


class _Counter(Dict):
    stands_for: ClassVar[type] = Counter

    def __getitem__(self, key: Any) -> Any:
        return get(self, key, 0)

    def update(self, source: Any, /) -> None:
        if not isinstance(source, dict):
            for item in source:
                self.store(item, add(_number(self[item]), 1))
            return
        is_copied = not len(self)
        for key, count in items(source):
            self.store(key, count if is_copied else add(_number(count), _number(self[key])))

    def most_common(self, n: Any = None) -> Any:
        if n is None:
            return sorted_list(items(self), key=item_getter(1), reverse=True)
        return largest(n, items(self), item_getter(1))


def _number(count: Any) -> Any:
    if not is_number(count):
        raise Bail
    return count


@replaces("collections.Counter")
def counter_of(source: Any = (), /) -> Any:
    counts = new_table(_Counter)
    counts.update(source)
    return counts


class _WithDefault(Dict):
    stands_for: ClassVar[type] = defaultdict
    factory: Any

    def __getitem__(self, key: Any) -> Any:
        if not self.find(key):
            self.store(key, 0 if self.factory is int else 0.0 if self.factory is float else self.factory())
        return self.value_at(self.find(key))


@replaces("collections.defaultdict")
def with_default(factory: Any, /) -> Any:
    if not known(factory) or not (factory is int or factory is float or factory is list or factory is set):
        refuse("a defaultdict is compiled for int, float, list and set")
    table = new_table(Dict)
    return _WithDefault(table.header, table.key_shape, table.value_shape, factory)


@replaces("operator.itemgetter")
def item_getter(first: Any, /, *more: Any) -> Any:
    return lambda owner: each(lambda index: owner[index], (first, *more)) if more else owner[first]


@replaces("itertools.combinations")
def combinations(source: Any, r: int) -> Iterator[tuple[Any, ...]]:
    return _chosen(list_of(source), _small(r), (), True)


@replaces("itertools.permutations")
def permutations(source: Any, r: int) -> Iterator[tuple[Any, ...]]:
    return _chosen(list_of(source), _small(r), (), False)


def _small(count: int) -> int:
    if not known(count) or not 1 <= count <= 4:
        refuse("this is compiled for a fixed number of items, from 1 to 4")
    return count


def _chosen(pool: List, count: int, taken: tuple[int, ...], in_order: bool) -> Iterator[tuple[Any, ...]]:
    if len(taken) == count:
        yield each(pool.at, taken)
        return
    for index in range(taken[-1] + 1 if taken and in_order else 0, len(pool)):
        if in_order or index not in taken:
            yield from _chosen(pool, count, (*taken, index), in_order)


@replaces("itertools.product")
def product(first: Any, second: Any, /) -> Iterator[tuple[Any, Any]]:
    return _product(list_of(first), list_of(second))


def _product(first: List, second: List) -> Iterator[tuple[Any, Any]]:
    for one in first:
        for other in second:
            yield one, other


@replaces("itertools.pairwise")
def pairwise(source: Any, /) -> Iterator[tuple[Any, Any]]:
    if type(source) not in (list, tuple, str):
        refuse("pairwise is compiled for a list, a tuple or a str")
    return _neighbours(escape(source))


def _neighbours(source: Any) -> Iterator[tuple[Any, Any]]:
    last: Any = None
    for item in source:
        if last is not None:
            yield last[0], item
        last = (item,)


@replaces("itertools.chain")
def chain(*sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@replaces("itertools.chain.from_iterable")
def flattened(sources: Any, /) -> Iterator[Any]:
    return (item for source in iterable(sources) for item in source)


@replaces("itertools.islice")
def first_items(source: Any, count: int, /) -> Iterator[Any]:
    if count < 0:
        raise ValueError
    return _first_items(iterable(source), count)


def _first_items(source: Any, count: int) -> Iterator[Any]:
    if count:
        for item in source:
            yield item
            count -= 1
            if not count:
                return


@replaces("_functools.reduce")
def reduce(function: Any, source: Any, /, *initial: Any) -> Any:
    if len(initial) > 1:
        raise TypeError
    held: Any = (escape(initial[0]),) if initial else None
    for item in source:
        held = (escape(item if held is None else function(held[0], item)),)
    if held is None:
        raise TypeError
    return held[0]
