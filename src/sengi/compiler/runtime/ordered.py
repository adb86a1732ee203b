"""`bisect`, `heapq` and `statistics`. Items are compared in CPython's order, since ties could show."""

from typing import Any

from sengi.compiler.primitives import Bail, refuse, replaces
from sengi.compiler.runtime.arithmetic import add, mod, truediv
from sengi.compiler.runtime.lists import List, append, pop
from sengi.compiler.runtime.sorting import sorted_list

IS_NATIVE = True


@replaces("_bisect.bisect_left")
def bisect_left(items: Any, wanted: Any, /) -> int:
    return _first_not(items, lambda item: item < wanted)


@replaces("_bisect.bisect_right")
def bisect_right(items: Any, wanted: Any, /) -> int:
    return _first_not(items, lambda item: not wanted < item)


def _first_not(items: Any, is_before: Any) -> int:
    if type(items) not in (list, tuple):
        refuse("bisect is compiled for a list or a tuple")
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if is_before(items[middle]):
            low = middle + 1
        else:
            high = middle
    return low


@replaces("_heapq.heappush")
def heappush(heap: List, item: object, /) -> None:
    append(heap, item)
    _rise(heap, len(heap) - 1)


@replaces("_heapq.heappop")
def heappop(heap: List, /) -> Any:
    last = pop(heap)
    return heapreplace(heap, last) if heap else last


@replaces("_heapq.heappushpop")
def heappushpop(heap: List, item: Any, /) -> Any:
    return heapreplace(heap, item) if heap and heap.at(0) < item else item


@replaces("_heapq.heapreplace")
def heapreplace(heap: Any, item: object, /) -> Any:
    if type(heap) is not list:
        raise TypeError
    least, place = heap[0], 0
    heap[0] = item
    while (child := 2 * place + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[place], heap[child] = heap[child], heap[place]
        place = child
    _rise(heap, place)
    return least


def _rise(heap: Any, place: int) -> None:
    while place and heap[place] < heap[(place - 1) // 2]:
        parent = (place - 1) // 2
        heap[place], heap[parent] = heap[parent], heap[place]
        place = parent


@replaces("statistics.median")
def median(data: Any) -> Any:
    items = sorted_list(data)
    if not items:
        raise Bail
    middle = len(items) // 2
    return items[middle] if len(items) % 2 else _halfway(items[middle - 1], items[middle])


def _halfway(low: Any, high: Any) -> Any:
    if type(low) not in (int, float) or type(high) not in (int, float):
        raise Bail
    return truediv(add(low, high), 2)


@replaces("statistics.mean")
def mean(data: Any) -> Any:
    total = count = 0
    for number in data:
        if type(number) is not int:
            refuse("statistics.mean is compiled for integers; sum(values) / len(values) is for floats too")
        total, count = add(total, number), count + 1
    if not count:
        raise Bail
    return truediv(total, count) if mod(total, count) else total // count
