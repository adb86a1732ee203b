"""`-reducer aggregate`: the mapper writes `TYPE:name` as its key, and TYPE says what to do with the values."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any, cast

from sengi.context import Context
from sengi.errors import JobFailed
from sengi.formats import writables
from sengi.model import Reducer
from sengi.streaming.protocols import as_bytes
from sengi.tasks.steps import brief

_DOUBLE = cast(writables.Writable, writables.named("DoubleWritable"))
_WHOLE = re.compile(rb"[+-]?[0-9]{1,100}")
_DECIMAL = re.compile(rb"[+-]?(NaN|Infinity|([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?)")


def _whole(text: bytes) -> int:
    if not (text.removeprefix(b"-").isdigit() and len(text) < 19) and not _WHOLE.fullmatch(text):
        raise ValueError(f"{brief(text)} is not a whole number")
    return int(text)


def _decimal(text: bytes) -> float:
    if not _DECIMAL.fullmatch(text.strip()):
        raise ValueError(f"{brief(text)} is not a number")
    return float(text)


def _plain_sum(numbers: Iterable[float]) -> float:
    return reduce(add, numbers, 0.0)  # from Python 3.12 on `sum` corrects rounding errors, and Java does not


def _histogram(values: Iterator[bytes]) -> str:
    tally: Counter[bytes] = Counter()
    for value in values:
        item, tab, count = value.rpartition(b"\t")
        tally[item if tab else value] += _whole(count) if tab else 1
    counts = sorted(tally.values())
    mean = sum(counts) / len(counts)
    deviation = math.sqrt(_plain_sum((count - mean) ** 2 for count in counts) / len(counts))
    figures = len(counts), counts[0], counts[len(counts) // 2], counts[-1], _DOUBLE.show(mean), _DOUBLE.show(deviation)
    return "\t".join(map(str, figures))


_AGGREGATORS: dict[str, Callable[[Iterator[bytes]], object]] = {
    "LongValueSum": lambda values: sum(map(_whole, values)),
    "LongValueMax": lambda values: max(map(_whole, values)),
    "LongValueMin": lambda values: min(map(_whole, values)),
    "DoubleValueSum": lambda values: _DOUBLE.show(_plain_sum(map(_decimal, values))),
    "StringValueMax": max,
    "StringValueMin": min,
    "UniqValueCount": lambda values: len(set(values)),
    "ValueHistogram": _histogram,
}
_BY_LOWER_NAME = [(name.lower().encode(), aggregator) for name, aggregator in _AGGREGATORS.items()]


class Aggregate(Reducer[bytes, bytes, bytes, bytes]):
    def reduce(self, key: bytes, values: Iterator[bytes], context: Context[Any, Any]) -> None:
        kind, colon, name = as_bytes(key).partition(b":")
        for known, aggregator in _BY_LOWER_NAME:  # a loop, since a look-up of a function would not compile
            if colon and kind.lower() == known:
                try:
                    context.write(name, as_bytes(aggregator(values)))
                    return
                except ValueError as error:
                    raise JobFailed(
                        f"aggregate failed on the key {brief(key)}: {error}; the mapper must print TYPE:name<TAB>value"
                    ) from None
        raise JobFailed(
            f"aggregate was given the key {brief(key)}, but needs TYPE:name with TYPE one of {', '.join(_AGGREGATORS)}"
        )
