"""Equality, order and hashing, for values of any two types."""

from typing import Any

from sengi.compiler.primitives import Bail, get, refuse
from sengi.compiler.runtime.arithmetic import exactly_real, is_number, magnitude, whole
from sengi.compiler.runtime.lists import List
from sengi.compiler.runtime.memory import SEED, compare_bytes, hash_bytes, mix
from sengi.compiler.runtime.text import is_at
from sengi.compiler.words import bits_of, smaller, to_float, truncate

IS_NATIVE = True

SETS = (set, frozenset)
_SIMPLE = (type(None), bool, int, float, str, bytes, tuple, list, dict, set)


def equal(left: Any, right: Any) -> Any:
    kind = type(left)
    if is_number(left) and is_number(right):
        return exactly_real(left) == exactly_real(right)
    if kind in SETS and type(right) in SETS:
        return len(left) == len(right) and left.issubset(right)
    if kind not in _SIMPLE or type(right) not in _SIMPLE or kind is type(right) is dict:
        refuse(f"comparing a {kind.__name__} with a {type(right).__name__} is not compiled")
    if kind is not type(right) or left is None:
        return kind is type(right)
    if kind is str or kind is bytes:
        return left.size == right.size and is_at(left.address, right)
    if kind is list:
        return _equal_lists(left, right)
    if len(left) != len(right):
        return False
    for index in range(len(left)):  # noqa: SIM110
        if not same(left[index], right[index]):
            return False
    return True


def same(left: Any, right: Any) -> Any:
    """Equality of items, which in CPython also holds for a NaN that is the very same object."""
    if type(left) is float and type(right) is float and left != left:
        raise Bail
    return left == right


def _equal_lists(left: List, right: List) -> bool:
    return len(left) == len(right) and _first_difference(left, right) == len(left)


def _first_difference(left: List, right: List) -> int:
    index = 0
    while index < smaller(len(left), len(right)) and same(left.at(index), right.at(index)):
        index += 1
    return index


def less(left: Any, right: Any, or_equal: bool) -> Any:
    kind = type(left)
    if is_number(left) and is_number(right):
        if kind is not type(right) and float in (kind, type(right)):
            return less(exactly_real(left), exactly_real(right), or_equal)
        return left <= right if or_equal else left < right
    if kind in SETS and type(right) in SETS:
        return (or_equal or len(left) < len(right)) and left.issubset(right)
    if kind not in _SIMPLE or type(right) not in _SIMPLE or kind in (dict, set):
        refuse(f"ordering a {kind.__name__} and a {type(right).__name__} is not compiled")
    if kind is not type(right) or left is None:
        raise TypeError
    if kind is str or kind is bytes:
        return less(compare_bytes(left.address, left.size, right.address, right.size), 0, or_equal)
    if kind is list:
        return _less_lists(left, right, or_equal)
    for index in range(min(len(left), len(right))):
        if not same(left[index], right[index]):
            return less(left[index], right[index], or_equal)
    return less(len(left), len(right), or_equal)


def _less_lists(left: List, right: List, or_equal: bool) -> Any:
    index = _first_difference(left, right)
    if index < smaller(len(left), len(right)):
        return less(left.at(index), right.at(index), or_equal)
    return less(len(left), len(right), or_equal)


def hash_of(value: Any) -> int:
    """Equal for equal values. It is not CPython's hash."""
    kind = type(value)
    if kind is str or kind is bytes:
        return hash_bytes(value.address, value.size, get(SEED))
    if kind is float:
        if not magnitude(value) < 2.0**62:
            raise Bail
        return hash_of(truncate(value) if to_float(truncate(value)) == value else bits_of(value))
    if kind is int or kind is bool or value is None:
        return mix(0 if value is None else whole(value), 1, get(SEED))
    if kind is not tuple:
        refuse(f"a {kind.__name__} in a set, or as a dictionary's key, is not compiled")
    state = 0
    for item in value:
        state = mix(hash_of(item), state, get(SEED))
    return state
