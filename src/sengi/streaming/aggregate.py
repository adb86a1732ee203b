"""`-reducer aggregate`: the mapper writes `TYPE:name` as its key, and TYPE says what to do with the values."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import reduce
from operator import add
from typing import Any

from sengi.context import Context
from sengi.errors import JobFailed
from sengi.model import Reducer
from sengi.streaming.protocols import as_bytes


def java_double(number: float) -> str:
    """As Java prints it: `4.0`, `1.25E7`, `5.0E-4`."""
    if not math.isfinite(number):
        return str(Decimal(number))  # NaN, Infinity and -Infinity are spelt alike
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    mantissa, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def _plain_sum(numbers: Iterable[float]) -> float:
    return reduce(add, numbers, 0.0)  # from Python 3.12 on `sum` corrects rounding errors, and Java does not


def _histogram(values: Iterator[bytes]) -> str:
    tally: Counter[bytes] = Counter()
    for value in values:
        item, tab, count = value.rpartition(b"\t")
        tally[item if tab else value] += int(count) if tab else 1
    counts = sorted(tally.values())
    mean = sum(counts) / len(counts)
    deviation = math.sqrt(_plain_sum((count - mean) ** 2 for count in counts) / len(counts))
    figures = len(counts), counts[0], counts[len(counts) // 2], counts[-1], java_double(mean), java_double(deviation)
    return "\t".join(map(str, figures))


_AGGREGATORS: dict[str, Callable[[Iterator[bytes]], object]] = {
    "LongValueSum": lambda values: sum(map(int, values)),
    "LongValueMax": lambda values: max(map(int, values)),
    "LongValueMin": lambda values: min(map(int, values)),
    "DoubleValueSum": lambda values: java_double(_plain_sum(map(float, values))),
    "StringValueMax": max,
    "StringValueMin": min,
    "UniqValueCount": lambda values: len(set(values)),
    "ValueHistogram": _histogram,
}
_BY_LOWER_NAME = {name.lower().encode(): aggregator for name, aggregator in _AGGREGATORS.items()}


class Aggregate(Reducer[bytes, bytes, bytes, bytes]):
    def reduce(self, key: bytes, values: Iterator[bytes], context: Context[Any, Any]) -> None:
        kind, colon, name = as_bytes(key).partition(b":")
        if not colon or kind.lower() not in _BY_LOWER_NAME:
            raise JobFailed(
                f"aggregate was given the key {key!r}, but needs TYPE:name with TYPE one of {', '.join(_AGGREGATORS)}"
            )
        context.write(name, as_bytes(_BY_LOWER_NAME[kind.lower()](values)))
