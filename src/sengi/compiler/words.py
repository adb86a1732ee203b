"""The run-time dialect's operations on single words and floats: each is an instruction or two."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sengi.compiler import ir
from sengi.compiler.primitives import Primitive
from sengi.compiler.values import NONE, Scalar, Value

if TYPE_CHECKING:
    from sengi.compiler.front.calls import Calls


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
keep_low_bits: Callable[[int, int], int] = function("llvm.x86.bmi.bzhi.64", [int, int], int)
smaller: Callable[[int, int], int] = function("llvm.smin.i64", [int, int], int)
larger: Callable[[int, int], int] = function("llvm.smax.i64", [int, int], int)
below: Callable[[int, int], bool] = _instructions([int, int], bool, "icmp ult i64 {0}, {1}")
"""Less than, for words without sign. `below(x, n)` is also `0 <= x < n`."""
below_in_three: Callable[[int, int, int, int, int, int], bool] = _instructions(
    [int] * 6,
    bool,
    *(f"zext i64 {{{number}}} to i192" for number in range(6)),
    *("shl i192 {6}, 128", "shl i192 {7}, 64", "or i192 {12}, {13}", "or i192 {14}, {8}"),
    *("shl i192 {9}, 128", "shl i192 {10}, 64", "or i192 {16}, {17}", "or i192 {18}, {11}"),
    "icmp ult i192 {15}, {19}",
)
"""`below` for two numbers of three words each, the highest first."""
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
