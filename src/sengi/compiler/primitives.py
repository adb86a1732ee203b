"""The dialect that the run-time library is written in. `words` and `vectors` have its machine operations.

A module that sets `IS_NATIVE` is never run by CPython: its functions are compiled wherever they are called. There,
`int` is a 64-bit word that wraps, `>>` shifts zeros in, `//` and `%` truncate, and an address is an `int`. A call of
an ordinary function happens at compile time, and so needs arguments that are known then.

A function is compiled anew for each type that an argument may have, unless the parameter is annotated `object`.
The annotations `int`, `str`, `Text` (which admits bytes) and `List` leave any other type to CPython.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, TypeVar, dataclass_transform

from sengi.compiler import ir
from sengi.compiler.values import NONE, Composite, Known, PathEnded, Scalar, Unsupported, Value

if TYPE_CHECKING:
    from sengi.compiler.front.calls import Calls

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


class Bail(BaseException):
    """Give up on this record, and let CPython run it. No `except` in users' code catches this."""


@dataclass_transform()
class Record:
    """A value made of named fields, which live in registers. Users see the methods that `stands_for` has too."""

    stands_for: ClassVar[type] = object
    most_looks: ClassVar[int] = 1
    """A record with a `built` method is lazy. It is built if a variable that holds it is read more often than this."""
    fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        own = [name for name, kind in vars(cls).get("__annotations__", {}).items() if "ClassVar" not in str(kind)]
        cls.fields = tuple(dict.fromkeys([*cls.fields, *own]))


def routine(function: F) -> F:
    """Compile once for each shape of arguments and call it, where a plain function is written out at each use."""
    function.routine = ""  # type: ignore[attr-defined]
    return function


def cold(function: F) -> F:
    """A routine that is seldom called, and so is kept out of its callers' loops."""
    function.routine = "cold noinline"  # type: ignore[attr-defined]
    return function


FUNCTIONS: dict[str, Callable[..., Any]] = {}
OBJECTS: dict[str, Callable[..., Any]] = {}
METHODS: dict[tuple[type, str], Callable[..., Any]] = {}


def replaces(*names: str) -> Callable[[F], F]:
    """Compile this in place of the functions with these qualified names."""
    return partial(_register, FUNCTIONS, names)


def adapts(*names: str) -> Callable[[F], F]:
    """This makes a `Record` of an object from outside the function, whose class has one of these qualified names."""
    return partial(_register, OBJECTS, names)


def method(*kinds: type, name: str = "") -> Callable[[F], F]:
    """Compile this as a method of these types."""
    return lambda function: _register(METHODS, [(kind, name or function.__name__) for kind in kinds], function)


def _register(table: dict[Any, Any], keys: Sequence[Any], function: F) -> F:
    table.update(dict.fromkeys(keys, function))
    return function


class Primitive:
    def __init__(self, lower: Callable[..., Value]) -> None:
        self.lower = lower


def primitive(lower: Callable[..., Value]) -> Any:
    return Primitive(lower)


class Variable:
    """Words that last as long as the loaded program, found by name. They start as zero."""

    def __init__(self, name: str, words: int = 1) -> None:
        self.name = name
        self.words = words


def _variable_pointer(code: Calls, variable: Value, index: Value) -> str:
    name = code.module.variable(code.constant(variable).name, code.constant(variable).words)
    return code.function.emit(f"getelementptr i64, ptr {name}, i64 {code.operand(index, int)}")


_FIRST = Known(0)


@primitive
def get(code: Calls, variable: Value, index: Value = _FIRST) -> Value:
    pointer = _variable_pointer(code, variable, index)
    return Scalar(int, code.function.emit(f"load i64, ptr {pointer}, {ir.VARIABLE}"))


@primitive
def put(code: Calls, variable: Value, word: Value, index: Value = _FIRST) -> Value:
    pointer = _variable_pointer(code, variable, index)
    code.function.do(f"store i64 {code.operand(word, int)}, ptr {pointer}, {ir.VARIABLE}")
    return NONE


@primitive
def address_of(code: Calls, variable: Value) -> Value:
    """For a variable that is used as raw memory, and never by `get` or `put`."""
    return Scalar(int, code.function.emit(f"ptrtoint ptr {_variable_pointer(code, variable, _FIRST)} to i64"))


@primitive
def stack_space(code: Calls, size: Value) -> Value:
    """The address of bytes that last until the enclosing routine returns."""
    return Scalar(int, code.function.stack_space(code.constant(size)))


@primitive
def known(code: Calls, value: Value) -> Value:
    """Whether the value is known at compile time. A branch on this is decided then."""
    return Known(isinstance(value, Known) and not (value.origin and value.origin.varies))


@primitive
def is_settled(code: Calls, value: Value) -> Value:
    """Whether the value is the same for all records of a task."""
    return Known(code.can_derive([value]))


@primitive
def is_outside(code: Calls, value: Value) -> Value:
    """Whether the value is an object that exists at compile time, and has no form in registers."""
    return Known(isinstance(code.lift(value), Known))


@primitive
def root(code: Calls, name: Value) -> Value:
    """One of the objects that the program was asked for with."""
    return code.root(code.constant(name))


@primitive
def constant_address(code: Calls, data: Value) -> Value:
    return Scalar(int, code.module.constant(code.constant(data)))


@primitive
def escape(code: Calls, value: Value) -> Value:
    """The value in a form that may be stored, and so seen through several names."""
    return code.escape(value)


class _Machine(NamedTuple):
    states: list[ir.Block]
    word: str
    """A pointer to what one state passes to the next."""


@primitive
def run_states(code: Calls, step: Value, count: Value, word: Value) -> Value:
    """Run `step(machine, state, word)` from state 0. A step ends in `go_to`, or returns the result of the whole."""
    blocks = [code.function.new_block() for _ in range(code.constant(count))]
    machine = Known(_Machine(blocks, code.function.pointer(code.function.stack_space(8))))
    done, names = code.join(), code.names

    def run(state: int) -> Value:
        word = Scalar(int, code.function.emit(f"load i64, ptr {machine.value.word}"))
        return code.call(step, [machine, Known(state), word])

    done.path(lambda: _lower_go_to(code, machine, Known(0), word))
    for state, block in enumerate(blocks):
        done.path(partial(run, state), block, names)
    return done.resume()


def _lower_go_to(code: Calls, machine: Value, state: Value, word: Value, choices: Value = NONE) -> Value:
    blocks, cell = code.constant(machine)
    code.function.do(f"store i64 {code.operand(word, int)}, ptr {cell}")
    if isinstance(state, Known):
        code.function.jump(blocks[state.value])
    else:
        code.function.switch(code.operand(state, int), {choice: blocks[choice] for choice in code.constant(choices)})
    raise PathEnded


go_to: Callable[..., NoReturn] = primitive(_lower_go_to)
"""`go_to(machine, state, word)`. A state that is not known at compile time is followed by all that it may be."""


@primitive
def mark(code: Calls, label: Value) -> Value:
    """Note that the compiler reached this point, for whoever asked for the program."""
    code.marks.add(code.constant(label))
    return NONE


def _lower_refuse(code: Calls, reason: Value) -> Value:
    raise Unsupported(code.constant(reason))


refuse: Callable[[str], NoReturn] = primitive(_lower_refuse)
"""Leave this path to CPython, and tell the user why."""


def _lower_each(code: Calls, function: Value, items: Value) -> Value:
    return Composite(tuple, [code.call(function, [item]) for item in code.items_of(items)])


each: Callable[[Callable[[Any], T], Any], tuple[T, ...]] = primitive(_lower_each)
"""`tuple(map(function, items))`, for items whose number is known at compile time."""


class ItemShape:
    """The shape of a container's items, which is learnt from what is stored in it."""

    def __init__(self, is_outside: bool) -> None:
        self.is_outside = is_outside
        """Whether the container is a copy of one outside the function, and so must not change."""
        self.shape: Value | None = None
        self.in_use = False


@primitive
def new_item_shape(code: Calls, is_outside: Value) -> Value:
    return Known(code.item_shape(code.constant(is_outside)))


@primitive
def admit(code: Calls, items: Value, item: Value) -> Value:
    """Widen an `ItemShape` so that it can hold this item."""
    code.admit(code.constant(items), item)
    return NONE


@primitive
def item_size(code: Calls, items: Value) -> Value:
    return Known(8 * len(code.item_kinds(code.constant(items))))


@primitive
def item_kind(code: Calls, items: Value) -> Value:
    """The `Kind` of the items."""
    code.item_kinds(container := code.constant(items))
    return Known(code.kind_of(container.shape) if container.shape else ())


@primitive
def store_item(code: Calls, address: Value, items: Value, item: Value) -> Value:
    code.store_item(code.operand(address, int), code.constant(items), item)
    return NONE


@primitive
def load_item(code: Calls, address: Value, items: Value) -> Value:
    return code.load_item(code.operand(address, int), code.constant(items))


@primitive
def derive(code: Calls, function: Value, *args: Value) -> Value:
    """Call a pure function on users' objects at compile time, and guard the code on getting that result again."""
    return code.derive(code.constant(function), args, varies=False)


@primitive
def per_task(code: Calls, function: Value, *args: Value) -> Value:
    """Like `derive`, but the code is given the result anew by each task."""
    return code.derive(code.constant(function), args, varies=True)
