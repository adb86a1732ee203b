"""`sorted`, `list.sort` and `heapq`'s best few: a stable merge sort, of items that have a total order."""

from typing import Any

from sengi.compiler.primitives import (
    Bail,
    ItemShape,
    escape,
    item_kind,
    item_size,
    load_item,
    method,
    replaces,
    routine,
    store_item,
)
from sengi.compiler.runtime.arithmetic import INFINITY, is_finite, real
from sengi.compiler.runtime.collections import in_any_order
from sengi.compiler.runtime.comparing import SETS
from sengi.compiler.runtime.lists import List, Nested, list_of, new_list, turn_round
from sengi.compiler.runtime.memory import allocate
from sengi.compiler.runtime.strings import Characters, join
from sengi.compiler.runtime.text import Text, is_str
from sengi.compiler.vectors import sort_bytes
from sengi.compiler.words import choose, clear, load32, move, smaller, store32, store64, to_float, truncate

IS_NATIVE = True

_BY_INSERTION = 4
_SPARE_BEST = 8  # items beyond twice the best few gather before they are sorted and cut
_NUMBERS = (("int",), ("float",))
_FEWEST_SPREAD, _MOST_CROWDING = 16, 4


@replaces("builtins.sorted")
def sorted_list(source: Any, /, *, key: Any = None, reverse: int = 0) -> Any:
    if is_str(source) and key is None and not reverse:
        is_short = source.narrow and source.size <= 16
        return Characters(_sorted_bytes(source) if is_short else _sorted_characters(source))
    items = list_of(in_any_order(source) if key is None else source)
    sort(items, key=key, reverse=reverse)
    return items


def _sorted_bytes(text: Text) -> Text:
    start = allocate(text.size)
    sort_bytes(start, text.address, text.size)
    return Text(start, text.size, True)


@routine
def _sorted_characters(text: Text) -> Text:
    characters = list_of(text)
    sort(characters)
    return join("", characters)  # type: ignore[arg-type]


@method(list)
def sort(items: List, /, *, key: Any = None, reverse: int = 0) -> None:
    items.allow_change()
    ranked = items if key is None else list_of((key(item), item) for item in items)
    _sort_ranked(ranked, key is not None, reverse)
    if key is not None:
        for index, (_, item) in enumerate(ranked):
            items[index] = item  # type: ignore[index]


def _sort_ranked(ranked: List, by_key: bool, reverse: int) -> None:
    if reverse:
        turn_round(ranked)
    try:
        _merge_sort(ranked, by_key)
    except TypeError:  # whether CPython meets the same pair depends on its own algorithm
        raise Bail from None
    if reverse:
        turn_round(ranked)


def _check_orderable(item: Any) -> None:
    if (type(item) is float and item != item) or type(item) in SETS or isinstance(item, Nested):
        raise Bail
    if type(item) in (tuple, list):
        for part in item:
            _check_orderable(part)


def _precedes(first: object, second: object, by_key: bool) -> Any:
    return first[0] < second[0] if by_key else first < second  # type: ignore[index,operator]


@routine
def _merge_sort(items: List, by_key: bool) -> None:
    for item in items:
        _check_orderable(item[0] if by_key else item)
    size = item_size(items.items)
    total = len(items) * size
    source = home = items.address_of(0)
    if not by_key and item_kind(items.items) in _NUMBERS and len(items) >= _FEWEST_SPREAD and _is_spread(items):
        _insertion_sort(home, home + total, items.items, by_key)
        return
    done, width = 0, _BY_INSERTION * size
    while done < total:
        _insertion_sort(home + done, home + smaller(done + width, total), items.items, by_key)
        done += width
    target = allocate(total)
    while width < total:
        done = 0
        while done < total:
            middle, end = smaller(done + width, total), smaller(done + 2 * width, total)
            _merge(target + done, source + done, source + middle, source + end, items.items, by_key)
            done = end
        source, target, width = target, source, 2 * width
    if source != home:
        move(home, source, total)


def _is_spread(items: List) -> bool:
    """Put numbers nearly in order by dealing them into more buckets than there are items, unless they would crowd."""
    low, high = INFINITY, -INFINITY
    for item in items:
        low, high = real(item) if real(item) < low else low, real(item) if real(item) > high else high
    count, size, home = len(items), item_size(items.items), items.address_of(0)
    scale = to_float(2 * count) / (high - low)
    if not is_finite(high - low) or not is_finite(scale):
        return False
    starts, crowding = allocate(8 * count + 16), 0
    places, spread = allocate(8 * count), allocate(count * size)  # each item's bucket, and its rank in there
    clear(starts, 8 * count + 16)
    for index in range(count):
        bucket = truncate((real(load_item(home + index * size, items.items)) - low) * scale)
        rank = load32(starts + 4 + 4 * bucket)
        store32(starts + 4 + 4 * bucket, rank + 1)
        store64(places + 8 * index, rank << 32 | bucket)
        crowding += rank
    if crowding > _MOST_CROWDING * count:
        return False
    total = 0
    for pair in range(starts, starts + 8 * count + 8, 8):
        first = total + load32(pair)
        total = first + load32(pair + 4)
        store64(pair, total << 32 | first)
    for index in range(count):
        place = load32(starts + 4 * load32(places + 8 * index)) + load32(places + 8 * index + 4)
        move(spread + place * size, home + index * size, size)
    move(home, spread, count * size)
    return True


def _insertion_sort(start: int, end: int, shape: ItemShape, by_key: bool) -> None:
    size = item_size(shape)
    following = start + size
    while following < end:
        item, at = load_item(following, shape), following
        while at > start and _precedes(item, load_item(at - size, shape), by_key):
            move(at, at - size, size)
            at -= size
        store_item(at, shape, item)
        following += size


def _merge(target: int, left: int, middle: int, end: int, shape: ItemShape, by_key: bool) -> None:
    size, right = item_size(shape), middle
    while left < middle and right < end:
        step = choose(_precedes(load_item(right, shape), load_item(left, shape), by_key), size, 0)
        move(target, choose(step != 0, right, left), size)
        target, left, right = target + size, left + size - step, right + step
    move(target, left, middle - left)
    move(target + middle - left, right, end - right)


@replaces("heapq.nlargest")
def largest(n: int, iterable: Any, key: Any = None) -> List:
    return _first(n, iterable, key, True)


@replaces("heapq.nsmallest")
def smallest(n: int, iterable: Any, key: Any = None) -> List:
    return _first(n, iterable, key, False)


def _first(count: int, source: Any, key: Any, reverse: bool) -> List:
    if count <= 0:  # CPython then leaves the source unread
        raise Bail
    by_key, ranked, is_full = key is not None, new_list(), False
    for item in source if by_key else in_any_order(source):
        entry = escape((key(item), item) if by_key else item)
        if not is_full or _beats(entry, ranked.at(count - 1), by_key, reverse):
            ranked.push(entry)
        if len(ranked) // 2 - _SPARE_BEST > count:
            _sort_ranked(ranked, by_key, reverse)
            ranked.cut_to(count)
            is_full = True
    _sort_ranked(ranked, by_key, reverse)
    ranked.cut_to(count)
    return list_of(item for _, item in ranked) if by_key else ranked


def _beats(entry: Any, last: object, by_key: bool, reverse: bool) -> Any:
    _check_orderable(entry[0] if by_key else entry)
    try:
        return _precedes(last, entry, by_key) if reverse else _precedes(entry, last, by_key)
    except TypeError:
        raise Bail from None
