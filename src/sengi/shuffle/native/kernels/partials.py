"""Folding values into an entry's partial results. The roots are the fields of `table.Filing`."""

from typing import Any

from sengi.compiler.primitives import Bail, each, root
from sengi.compiler.runtime import serial
from sengi.compiler.runtime.arithmetic import INFINITY, magnitude
from sengi.compiler.words import (
    bits_of,
    choose,
    from_bits,
    load8,
    load32,
    load64,
    store64,
    sum_overflows,
    to_float,
    truncate,
)
from sengi.shuffle.native.kernels.encoding import refuse_envelope
from sengi.shuffle.native.states import MOST_FLOAT_STEPS, WORDS, Table
from sengi.shuffle.runs import FLOAT_STEPS

IS_NATIVE = True

_LARGEST = (1 << 63) - 1


def start(entry: int) -> None:
    for number in range(len(root("terms"))):
        operation, most = root("terms")[number][0], INFINITY if _is_float(number) else _LARGEST
        _store(entry, number, most if operation == "min" else _least(most) if operation == "max" else 0)


def _least(most: Any) -> Any:
    return -most if type(most) is float else ~most


def fold(table: Table, entry: int, numbers: tuple[Any, ...]) -> None:
    for number in range(len(root("terms"))):
        (operation, field), partial = root("terms")[number], _load(entry, number)
        if _is_float(number):
            table.signs |= bits_of(numbers[field])
        if operation == "count":
            _store(entry, number, partial + 1)
        elif operation == "sum":
            _store(entry, number, _sum(table, partial, numbers[field]))
        else:
            is_better = numbers[field] < partial if operation == "min" else numbers[field] > partial
            _store(entry, number, choose(is_better, _word(numbers[field]), _word(partial)))


def put_partials(at: int, entry: int) -> int:
    partials = each(lambda number: _load(entry, number), range(len(root("terms"))))
    return serial.put_value(at, partials if len(partials) > 1 else partials[0], None)


def numbers_in(value: int) -> tuple[Any, ...]:
    """The fields that the fold looks at, and `None` for the others."""
    if not root("width") and root("terms") != (("count", 0),):
        return (_read(value, 0)[0],)
    refuse_envelope(value)
    if root("width") and (load8(value) != serial.TUPLE or load32(value + 1) != root("width")):
        raise Bail
    fields: tuple[Any, ...] = ()
    value += serial.HEADER
    for field in range(root("width")):
        is_used = ("sum", field) in root("terms") or ("min", field) in root("terms") or ("max", field) in root("terms")
        number, value = _read(value, field) if is_used else (None, serial.skip_value(value))
        fields += (number,)
    return fields


def _read(at: int, field: int) -> tuple[Any, int]:
    if field not in root("floats"):
        return serial.read_int(at)
    number, at = serial.read_value(at, ("float",))
    if number != number:
        raise Bail
    return number, at


def _sum(table: Table, partial: Any, number: Any) -> Any:
    if type(number) is float:
        steps = magnitude(number) * to_float(FLOAT_STEPS)
        if not steps < to_float(MOST_FLOAT_STEPS) or to_float(truncate(steps)) != steps:
            raise Bail
        table.magnitude += truncate(steps)
    elif sum_overflows(partial, number):
        raise Bail
    return partial + number


def _is_float(number: int) -> bool:
    operation, field = root("terms")[number]
    return bool(operation != "count" and field in root("floats"))


def _word(number: Any) -> Any:
    return bits_of(number) if type(number) is float else number


def _load(entry: int, number: int) -> Any:
    word = load64(entry + WORDS + 8 * number)
    return from_bits(word) if _is_float(number) else word


def _store(entry: int, number: int, partial: Any) -> None:
    store64(entry + WORDS + 8 * number, _word(partial))
