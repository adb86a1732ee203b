"""Asking CPython to do one pure operation; see `callouts`. Short answers are remembered."""

from typing import Any

from sengi.compiler.callouts import UNANSWERED
from sengi.compiler.kinds import Kind
from sengi.compiler.primitives import Bail, Variable, cold, each, escape, get, put, routine
from sengi.compiler.runtime.memory import LIMIT, SEED, TOP, allocate, append, hash_bytes, same_bytes
from sengi.compiler.runtime.serial import put_value, read_value
from sengi.compiler.state import MEMO_ENTRIES, MEMO_ENTRY_SIZE
from sengi.compiler.words import function, load8, move, store8

IS_NATIVE = True

ANSWERER = Variable("answerer")
MEMO = Variable("memo")
"""Entries of the question's size, the answer's size, the question and the answer."""
ASKED = Variable("asked")

_PROBES = 4

_new_bytes = function("PyBytes_FromStringAndSize", [int, int], int)
_call = function("PyObject_CallOneArg", [int, int], int)
release = function("Py_DecRef", [int], None)
size_of = function("PyBytes_Size", [int], int)
data_of = function("PyBytes_AsString", [int], int)


def ask(kind: Kind, name: str, *args: Any) -> Any:
    """The result of a function such as "math.gamma", or of a method such as "title" of the first argument."""
    question = (name, *each(escape, args))  # a lazy list would use the arena while the question is written there
    start = get(TOP)
    end = put_value(start, question, get(LIMIT))
    allocate(end - start)
    return read_value(_answer(start, end - start), kind)[0]


@routine
def _answer(question: int, size: int) -> int:
    first = hash_bytes(question, size, get(SEED))
    answer, probe = get(TOP), 0
    while True:
        entry = get(MEMO) + ((first + probe) & (MEMO_ENTRIES - 1)) * MEMO_ENTRY_SIZE
        if load8(entry) == size and same_bytes(entry + 2, question, size):
            append(entry + 2 + size, load8(entry + 1))
            break
        probe += 1
        if not load8(entry) or probe == _PROBES:
            _ask_python(question, size, entry)
            break
    if get(TOP) == answer:
        raise ValueError
    if load8(answer) == UNANSWERED[0]:
        raise Bail
    address: int = answer
    return address


@cold
def _ask_python(question: int, size: int, entry: int) -> None:
    """Puts the answer in the arena, right behind the question."""
    put(ASKED, get(ASKED) + 1)
    argument = _new_bytes(question, size)
    result = _call(get(ANSWERER), argument) if argument else 0
    release(argument)
    if not result:  # Ctrl-C, which is raised when native code returns
        raise Bail
    answer_size = size_of(result)
    fits = answer_size <= get(LIMIT) - get(TOP)
    if fits:
        move(get(TOP), data_of(result), answer_size)
    release(result)
    allocate(answer_size)
    if 2 + size + answer_size <= MEMO_ENTRY_SIZE:
        store8(entry, size)
        store8(entry + 1, answer_size)
        move(entry + 2, question, size + answer_size)


def kind_like(text: Any) -> Kind:
    return (type(text).__name__,)
