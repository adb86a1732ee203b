"""Operations on two sets. The order of a result is left to CPython."""

from typing import Any

from sengi.compiler.primitives import method, refuse
from sengi.compiler.runtime.collections import keys
from sengi.compiler.runtime.comparing import SETS
from sengi.compiler.runtime.tables import set_display, set_of

IS_NATIVE = True


@method(*SETS, name="__and__")
def _common(first: Any, second: Any) -> Any:
    return _filtered(first, second, True)


@method(*SETS, name="__sub__")
def _without(first: Any, second: Any) -> Any:
    return _filtered(first, second, False)


@method(*SETS, name="__or__")
def _either(first: Any, second: Any) -> Any:
    result = _without(first, second)
    for item in keys(second):
        result.store(_text(item), None)
    return result


@method(set)
def intersection(first: Any, second: Any, /) -> Any:
    return _common(first, _as_set(second))


@method(set)
def difference(first: Any, second: Any, /) -> Any:
    return _without(first, _as_set(second))


@method(set)
def union(first: Any, second: Any, /) -> Any:
    return _either(first, _as_set(second))


@method(*SETS)
def issubset(first: Any, second: Any, /) -> bool:
    others = _as_set(second)
    return all(item in others for item in keys(first))


@method(*SETS)
def isdisjoint(first: Any, second: Any, /) -> bool:
    return not any(item in first for item in keys(_as_set(second)))


def _as_set(items: Any) -> Any:
    if type(items) not in (*SETS, list, tuple, str):
        refuse("this is compiled for a set, a list, a tuple or a str")
    return items if type(items) in SETS else set_of(items)


def _filtered(first: Any, second: Any, wanted: bool) -> Any:
    if type(first) is not set or type(second) not in SETS:
        refuse("&, | and - are compiled for two sets")
    result = set_display(())
    for item in keys(first):
        if (_text(item) in second) == wanted:
            result.store(item, None)
    return result


def _text(item: Any) -> Any:
    if type(item) is not str:  # of equal items that differ, CPython may keep either
        refuse("&, | and - are compiled for sets of str")
    return item
