"""Whether two outputs hold the same records, in any order, give or take the rounding of floats."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sengi.shuffle.values import pickled


def unmatched(records: Sequence[Any], others: Sequence[Any], limit: int) -> list[Any]:
    """The first `limit` of `records` that have no counterpart in `others`."""
    candidates, lacking = _without(others, records), []
    for record in _without(records, others):
        match = next((index for index, other in enumerate(candidates) if _is_close(record, other)), None)
        if match is not None:
            del candidates[match]
            continue
        lacking.append(record)
        if len(lacking) == limit:
            break
    return lacking


def _without(records: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    """Drop the exact matches first: searching for each would be quadratic."""
    spare, left = Counter(map(pickled, others)), []
    for record in records:
        spare[data := pickled(record)] -= 1
        if spare[data] < 0:
            left.append(record)
    return left


def _is_close(one: Any, other: Any) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float) and float in (type(one), type(other)):
        return math.isclose(one, other, abs_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    if hasattr(one, "tolist") and hasattr(other, "tolist"):  # an array's == gives no truth value
        return _is_close(one.tolist(), other.tolist())
    if isinstance(one, tuple | list) and isinstance(other, type(one)):
        return len(one) == len(other) and all(map(_is_close, one, other))
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(_is_close(one[key], other[key]) for key in one)
    if (one == other) is True:
        return True
    state = getattr(one, "__dict__", None)
    return type(one) is type(other) and bool(state) and _is_close(state, vars(other))
