"""Taking what a step in CPython writes, and staging it straight from its objects."""

from typing import Any

from sengi.compiler.primitives import Bail, routine, stack_space
from sengi.compiler.runtime import serial
from sengi.compiler.runtime.asking import data_of, release, size_of
from sengi.compiler.runtime.parsing import clear_error
from sengi.compiler.runtime.text import Bytes, Text
from sengi.compiler.words import function, load32, load64, move, store8, store64
from sengi.shuffle.keys import TUPLE
from sengi.shuffle.native.kernels.encoding import finish_pair, put_key
from sengi.shuffle.native.states import PAIR_HEADER, Staging, Writing

IS_NATIVE = True

_TYPE = object.__basicsize__ - 8  # where in any object its type is

_list_item = function("PyList_GetItem", [int, int], int)
_tuple_size = function("PyTuple_Size", [int], int)
_tuple_item = function("PyTuple_GetItem", [int, int], int)
_as_int = function("PyLong_AsLongLongAndOverflow", [int, int], int)
_as_float = function("PyFloat_AsDouble", [int], float)
_as_text = function("PyUnicode_AsUTF8AndSize", [int, int], int)
_marshalled = function("PyMarshal_WriteObjectToString", [int, int], int)
_array_data = function("PyByteArray_AsString", [int], int)
_append = function("PyList_Append", [int, int], int)
_list_size = function("PyList_Size", [int], int)
_keep = function("Py_IncRef", [int], None)
_call = function("PyObject_Vectorcall", [int, int, int, int], int)


def write(owner: int, arguments: int, count: int, keywords: int) -> int:
    """`context.write` for pairs that need no capturing. The owner is a `Writing`, and the function for all others."""
    state = Writing(_array_data(_tuple_item(owner, 0)))
    if count == 2 and not keywords and _list_size(state.batch) + 2 < state.batch_limit:
        key, value = load64(arguments), load64(arguments + 8)
        key_type, value_type = load64(key + _TYPE), load64(value + _TYPE)
        if key_type in (state.str_type, state.int_type) and value_type in (
            state.int_type,
            state.str_type,
            state.float_type,
        ):
            if _append(state.batch, key) & 1 or _append(state.batch, value) & 1:
                return 0
            _keep(state.none)
            return state.none
    return _call(_tuple_item(owner, 1), arguments, count, keywords)  # type: ignore[no-any-return]


def stage(state: Staging) -> int:
    """Returns the address after the pairs, or 0 if there is too little room, or a key is beyond this."""
    at = state.target
    try:
        for index in range(0, state.count, 2):
            value_at = _put_key(state, at + PAIR_HEADER, _list_item(state.batch, index))
            at = finish_pair(at, value_at, _put_value(state, value_at, _list_item(state.batch, index + 1)))
    except (Bail, NotImplementedError):
        return 0
    return at


def _put_key(state: Staging, at: int, key: int) -> int:
    if load64(key + _TYPE) != state.tuple_type:
        return put_key(at, _scalar(state, key), state.limit)
    serial.need(at, 0, state.limit)
    store8(at, TUPLE)
    at += 1
    for index in range(_tuple_size(key)):
        at = put_key(at, _scalar(state, _tuple_item(key, index)), state.limit, True)
    return at


def _put_value(state: Staging, start: int, value: int) -> int:
    try:
        if load64(value + _TYPE) != state.tuple_type:
            return serial.put_value(start, _scalar(state, value), state.limit)
        serial.need(start, 0, state.limit)
        store64(start, _tuple_size(value) << 8 | serial.TUPLE)
        at = start + serial.HEADER
        for index in range(_tuple_size(value)):
            at = serial.put_value(at, _scalar(state, _tuple_item(value, index)), state.limit)
        return at
    except NotImplementedError:
        return _put_marshalled(state, start, value)


@routine
def _put_marshalled(state: Staging, at: int, value: int) -> int:
    if not (data := _marshalled(value, 2)):
        clear_error()
        raise Bail
    end = at + size_of(data)
    if end <= state.limit:
        move(at, data_of(data), end - at)
    release(data)
    serial.need(end, 0, state.limit)
    return end  # type: ignore[no-any-return]


def _scalar(state: Staging, item: int) -> Any:
    kind, word = load64(item + _TYPE), stack_space(8)
    if kind == state.str_type:
        if address := _as_text(item, word):
            return Text(_padded(state, address, load64(word)), load64(word), False)
        clear_error()  # it has a surrogate
    elif kind == state.int_type:
        number = _as_int(item, word)
        if not load32(word):
            return number
    elif kind == state.float_type:
        return _as_float(item)
    elif kind == state.bytes_type:
        return Bytes(_padded(state, data_of(item), size_of(item)), size_of(item), True)
    elif item == state.none:
        return None
    raise NotImplementedError


def _padded(state: Staging, address: int, size: int) -> int:
    """A copy, since no vector may be read at the end of CPython's own."""
    serial.need(state.target, size, state.limit)
    move(state.spare, address, size)
    return state.spare
