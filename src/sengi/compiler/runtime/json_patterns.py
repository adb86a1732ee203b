"""The lines of a JSON log mostly differ in their scalars alone, so one document serves as a pattern for the next ones.

A pattern has the *gap* before each value: all text since the last scalar. If the gaps are the same and each scalar is
valid, then the document is valid and has the same keys.
"""

from sengi.compiler.primitives import Bail, Variable, address_of, get, put, routine
from sengi.compiler.runtime.json_scanning import (
    ARRAY,
    ESCAPED,
    KEY,
    KEY_SIZE,
    NEXT,
    NODE_SIZE,
    SIZE,
    START,
    STRING,
    TYPE,
    scan,
    scan_scalar,
)
from sengi.compiler.runtime.memory import allocate, copy, same_bytes
from sengi.compiler.words import below, choose, load8, load64, smaller, store64
from sengi.memory import PADDING

IS_NATIVE = True

_LONGEST, _MOST_NODES = 4096, 128
_FIRST_CREDIT, _MOST_CREDIT, _PAUSE = 2, 32, 16  # in documents

# The pattern's nodes have the gap for their start and size, and offsets for their key and their next node.
_NODES = Variable("pattern", (_MOST_NODES + 1) * NODE_SIZE // 8)
_TEXT = Variable("pattern's text", (_LONGEST + PADDING) // 8)
_CREDIT = Variable("pattern's credit")


def nodes_of(at: int, end: int) -> int:
    """A pattern is dropped once it misses more often than it fits, and after a pause another is taken."""
    credit = get(_CREDIT)
    if credit > 0 and (first := _follow(at, end)):
        put(_CREDIT, smaller(credit + 1, _MOST_CREDIT))
        return first
    first = scan(at, end)
    put(_CREDIT, credit - 1 if credit > -_PAUSE else _learn(first, at, end))
    return first


@routine
def _follow(at: int, end: int) -> int:
    """The first node, or 0 if the document does not fit the pattern."""
    model = address_of(_NODES)
    last = model + load64(model + NEXT)
    first = node = allocate(last - model)
    try:
        while True:
            gap = load64(model + SIZE)
            if gap > end - at or not same_bytes(at, load64(model + START), gap):
                return 0
            if model == last:
                return choose(at + gap == end, first, 0)
            store64(node + KEY, at + load64(model + KEY))
            store64(node + KEY_SIZE, load64(model + KEY_SIZE))
            store64(node + NEXT, first + load64(model + NEXT))
            at += gap
            if load64(model + TYPE) <= ARRAY:
                store64(node + TYPE, load64(model + TYPE))
            else:
                at = scan_scalar(node, load8(at), at, end)
            model, node = model + NODE_SIZE, node + NODE_SIZE
    except Bail:
        return 0


@routine
def _learn(first: int, start: int, end: int) -> int:
    """Returns the new pattern's credit."""
    model, at, last = address_of(_NODES), start, load64(first + NEXT)
    if end - start > _LONGEST or last - first > _MOST_NODES * NODE_SIZE:
        return 0
    copy(address_of(_TEXT), start, end - start)
    for node in range(first, last, NODE_SIZE):
        if load64(node + KEY_SIZE) and not below(load64(node + KEY) - start, end - start):  # it had escapes
            return 0
        quote = choose(load64(node + TYPE) in (STRING, ESCAPED), 1, 0)
        _note_gap(model, at - start, load64(node + START) - quote - at)
        store64(model + KEY, load64(node + KEY) - at)
        store64(model + KEY_SIZE, load64(node + KEY_SIZE))
        store64(model + TYPE, load64(node + TYPE))
        store64(model + NEXT, load64(node + NEXT) - first)
        model, at = model + NODE_SIZE, load64(node + START) + load64(node + SIZE) + quote
    _note_gap(model, at - start, end - at)
    return _FIRST_CREDIT


def _note_gap(model: int, offset: int, size: int) -> None:
    store64(model + START, address_of(_TEXT) + offset)
    store64(model + SIZE, size)
