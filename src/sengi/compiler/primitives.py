"""The machine operations that the run-time library is written over.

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


def _instructions(parameters: Sequence[type], result: type | None, *lines: str) -> Any:
    """A primitive from IR templates. `{0}` is the first argument, and each line's result is the next number."""

    def lower(code: Calls, *args: Value) -> Value:
        operands = [code.operand(arg, kind) for arg, kind in zip(args, parameters, strict=True)]
        for line in lines:
            if line.startswith("declare "):
                code.module.declare(line.removeprefix("declare "))
            elif line.startswith(("store", "call void")):
                code.function.do(line.format(*operands))
            else:
                operands.append(code.function.emit(line.format(*operands)))
        return Scalar(result, operands[-1]) if result else NONE

    return Primitive(lower)


def _load(bits: int, widen: str = "zext") -> Any:
    extend = [f"{widen} i{bits} {{2}} to i64"] if bits < 64 else []
    return _instructions([int], int, "inttoptr i64 {0} to ptr", f"load i{bits}, ptr {{1}}, align 1, {ir.RAW}", *extend)


def _store(bits: int) -> Any:
    narrow = f"trunc i64 {{1}} to i{bits}" if bits < 64 else "add i64 {1}, 0"
    store = f"store i{bits} {{3}}, ptr {{2}}, align 1, {ir.RAW}"
    return _instructions([int, int], None, "inttoptr i64 {0} to ptr", narrow, store)


def function(name: str, parameters: Sequence[type], result: type | None) -> Any:
    """An LLVM intrinsic, or a function of the C library or of CPython."""
    types = [ir.TYPES[kind] for kind in parameters]
    returns = ir.TYPES[result] if result else "void"
    operands = ", ".join(f"{kind} {{{number}}}" for number, kind in enumerate(types))
    # LLVM must not rewrite or evaluate a call of the C library: the last bit could differ from CPython's.
    declaration = f"declare {returns} @{name}({', '.join(types)})" + ("" if "." in name else " nobuiltin")
    return _instructions(parameters, result, declaration, f"call {returns} @{name}({operands})")


def _counting_zeros(name: str) -> Any:
    declaration = f"declare i64 @llvm.{name}.i64(i64, i1)"
    return _instructions([int], int, declaration, f"call i64 @llvm.{name}.i64(i64 {{0}}, i1 false)")


def _overflows(name: str) -> Any:
    intrinsic = f"@llvm.{name}.with.overflow.i64"
    call = f"call {{{{i64, i1}}}} {intrinsic}(i64 {{0}}, i64 {{1}})"
    return _instructions(
        [int, int], bool, f"declare {{i64, i1}} {intrinsic}(i64, i64)", call, "extractvalue {{i64, i1}} {2}, 1"
    )


load8: Callable[[int], int] = _load(8)
load16: Callable[[int], int] = _load(16)
load32: Callable[[int], int] = _load(32)
load64: Callable[[int], int] = _load(64)
load_signed8: Callable[[int], int] = _load(8, "sext")
load_signed32: Callable[[int], int] = _load(32, "sext")
store8: Callable[[int, int], None] = _store(8)
store16: Callable[[int, int], None] = _store(16)
store32: Callable[[int, int], None] = _store(32)
store64: Callable[[int, int], None] = _store(64)
prefetch: Callable[[int], None] = _instructions(
    [int],
    None,
    "declare void @llvm.prefetch.p0(ptr, i32, i32, i32)",
    "inttoptr i64 {0} to ptr",
    "call void @llvm.prefetch.p0(ptr {1}, i32 0, i32 3, i32 1)",
)
call_at: Callable[[int, int], int] = _instructions([int, int], int, "inttoptr i64 {0} to ptr", "call i64 {2}(i64 {1})")
"""`call_at(entry, state)` calls another program."""
move: Callable[[int, int, int], None] = _instructions(
    [int, int, int],
    None,
    "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)",
    "inttoptr i64 {0} to ptr",
    "inttoptr i64 {1} to ptr",
    "call void @llvm.memmove.p0.p0.i64(ptr {3}, ptr {4}, i64 {2}, i1 false)",
)
"""`move(target, source, size)` touches exactly those bytes."""
clear: Callable[[int, int], None] = _instructions(
    [int, int],
    None,
    "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
    "inttoptr i64 {0} to ptr",
    "call void @llvm.memset.p0.i64(ptr {2}, i8 0, i64 {1}, i1 false)",
)

trailing_zeros: Callable[[int], int] = _counting_zeros("cttz")
leading_zeros: Callable[[int], int] = _counting_zeros("ctlz")
count_ones: Callable[[int], int] = function("llvm.ctpop.i64", [int], int)
swap_bytes: Callable[[int], int] = function("llvm.bswap.i64", [int], int)
deposit_bits: Callable[[int, int], int] = function("llvm.x86.bmi.pdep.64", [int, int], int)
smaller: Callable[[int, int], int] = function("llvm.smin.i64", [int, int], int)
larger: Callable[[int, int], int] = function("llvm.smax.i64", [int, int], int)
below: Callable[[int, int], bool] = _instructions([int, int], bool, "icmp ult i64 {0}, {1}")
"""Less than, for words without sign. `below(x, n)` is also `0 <= x < n`."""
choose: Callable[[bool, int, int], int] = _instructions([bool, int, int], int, "select i1 {0}, i64 {1}, i64 {2}")
shift_signed: Callable[[int, int], int] = _instructions([int, int], int, "ashr i64 {0}, {1}")
fold_product: Callable[[int, int], int] = _instructions(
    [int, int],
    int,
    *("zext i64 {0} to i128", "zext i64 {1} to i128", "mul i128 {2}, {3}", "lshr i128 {4}, 64"),
    *("xor i128 {4}, {5}", "trunc i128 {6} to i64"),
)
"""The two halves of the full product, exclusive-ored."""
sum_overflows: Callable[[int, int], bool] = _overflows("sadd")
difference_overflows: Callable[[int, int], bool] = _overflows("ssub")
product_overflows: Callable[[int, int], bool] = _overflows("smul")

to_float: Callable[[int], float] = _instructions([int], float, "sitofp i64 {0} to double")
truncate: Callable[[float], int] = _instructions([float], int, "fptosi double {0} to i64")
bits_of: Callable[[float], int] = _instructions([float], int, "bitcast double {0} to i64")
from_bits: Callable[[int], float] = _instructions([int], float, "bitcast i64 {0} to double")


class _Vectors:
    """Writes the IR for operations on `lanes` bytes at once."""

    def __init__(self, code: Calls, lanes: Value) -> None:
        self.code = code
        self.emit = code.function.emit
        self.lanes = code.constant(lanes)
        self.type = f"<{self.lanes} x i8>"

    def load(self, address: Value) -> str:
        pointer = self.code.function.pointer(self.code.operand(address, int))
        return self.emit(f"load {self.type}, ptr {pointer}, align 1, {ir.RAW}")

    def store(self, address: Value, vector: str) -> Value:
        pointer = self.code.function.pointer(self.code.operand(address, int))
        self.code.function.do(f"store {self.type} {vector}, ptr {pointer}, align 1, {ir.RAW}")
        return NONE

    def repeat(self, byte: Value) -> str:
        narrow = self.emit(f"trunc i64 {self.code.operand(byte, int)} to i8")
        one = self.emit(f"insertelement {self.type} poison, i8 {narrow}, i32 0")
        return self.emit(f"shufflevector {self.type} {one}, {self.type} poison, <{self.lanes} x i32> zeroinitializer")

    def within(self, vector: str, low: Value, high: Value) -> str:
        start = self.repeat(low)
        width = self.emit(f"sub {self.type} {self.repeat(high)}, {start}")
        return self.emit(f"icmp ule {self.type} {self.emit(f'sub {self.type} {vector}, {start}')}, {width}")

    def mask(self, flags: str) -> Value:
        bits = self.emit(f"bitcast <{self.lanes} x i1> {flags} to i{self.lanes}")
        return Scalar(int, bits if self.lanes == 64 else self.emit(f"zext i{self.lanes} {bits} to i64"))


_WIDEST = Known(64)


@primitive
def range_mask(code: Calls, address: Value, low: Value, high: Value, lanes: Value = _WIDEST) -> Value:
    """A bit for each of `lanes` bytes, set where `low <= byte <= high`."""
    vectors = _Vectors(code, lanes)
    return vectors.mask(vectors.within(vectors.load(address), low, high))


@primitive
def difference_mask(code: Calls, first: Value, second: Value, lanes: Value) -> Value:
    """A bit for each of `lanes` bytes, set where the two places differ."""
    vectors = _Vectors(code, lanes)
    return vectors.mask(vectors.emit(f"icmp ne {vectors.type} {vectors.load(first)}, {vectors.load(second)}"))


@primitive
def copy_vector(code: Calls, target: Value, source: Value, lanes: Value) -> Value:
    vectors = _Vectors(code, lanes)
    return vectors.store(target, vectors.load(source))


@primitive
def copy_adding(code: Calls, target: Value, source: Value, low: Value, high: Value, amount: Value) -> Value:
    """Copy 64 bytes, adding `amount` to those from `low` to `high`."""
    vectors = _Vectors(code, _WIDEST)
    data = vectors.load(source)
    changed = vectors.emit(f"add {vectors.type} {data}, {vectors.repeat(amount)}")
    choice = f"<64 x i1> {vectors.within(data, low, high)}, {vectors.type} {changed}, {vectors.type} {data}"
    return vectors.store(target, vectors.emit(f"select {choice}"))


@primitive
def sort_bytes(code: Calls, target: Value, source: Value, count: Value) -> Value:
    """Write the first `count` of 16 bytes in order, by a bitonic network."""
    vectors = _Vectors(code, Known(16))
    emit, kind = vectors.emit, vectors.type
    places = ", ".join(f"i8 {lane}" for lane in range(16))
    unused = emit(f"icmp sle {kind} {vectors.repeat(count)}, <{places}>")
    data = emit(f"or {kind} {vectors.load(source)}, {emit(f'sext <16 x i1> {unused} to {kind}')}")
    for flip in (1, 3, 1, 7, 2, 1, 15, 4, 2, 1):
        partners = ", ".join(f"i32 {lane ^ flip}" for lane in range(16))
        other = emit(f"shufflevector {kind} {data}, {kind} poison, <16 x i32> <{partners}>")
        is_less = emit(f"icmp ult {kind} {data}, {other}")
        low, high = (
            emit(f"select <16 x i1> {is_less}, {kind} {a}, {kind} {b}") for a, b in ((data, other), (other, data))
        )
        chosen = ", ".join(f"i32 {lane + 16 * (lane > lane ^ flip)}" for lane in range(16))
        data = emit(f"shufflevector {kind} {low}, {kind} {high}, <16 x i32> <{chosen}>")
    return vectors.store(target, data)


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
    word: Value


@primitive
def run_states(code: Calls, step: Value, count: Value, word: Value) -> Value:
    """Run `step(machine, state, word)` from state 0. A step ends in `go_to`, or returns the result of the whole."""
    blocks = [code.function.new_block() for _ in range(code.constant(count))]
    machine = Known(_Machine(blocks, Scalar(int, code.function.stack_space(8))))
    done, names = code.join(), code.names

    def run(state: int) -> Value:
        return code.call(step, [machine, Known(state), load64.lower(code, machine.value.word)])  # type: ignore[attr-defined]

    done.path(lambda: _lower_go_to(code, machine, Known(0), word))
    for state, block in enumerate(blocks):
        done.path(partial(run, state), block, names)
    return done.resume()


def _lower_go_to(code: Calls, machine: Value, state: Value, word: Value, choices: Value = NONE) -> Value:
    blocks, cell = code.constant(machine)
    store64.lower(code, cell, word)  # type: ignore[attr-defined]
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
    return code.derive(code.constant(function), args)


@primitive
def per_task(code: Calls, function: Value, *args: Value) -> Value:
    """Like `derive`, but the code is given the result anew by each task."""
    return code.derive(code.constant(function), args, varies=True)
