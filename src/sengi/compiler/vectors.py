"""The run-time dialect's operations on many bytes at once. LLVM maps them to whatever the processor has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sengi.compiler import ir
from sengi.compiler.primitives import primitive
from sengi.compiler.values import NONE, Known, Scalar, Value

if TYPE_CHECKING:
    from sengi.compiler.front.calls import Calls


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
def nibble_mask(code: Calls, address: Value, rows: Value) -> Value:
    """A bit for each of 32 bytes, set where its high half numbers a set bit of `rows[low half]`. It needs AVX2."""
    vectors = _Vectors(code, Known(32))
    emit, kind, data = vectors.emit, vectors.type, vectors.load(address)
    code.module.declare(f"{kind} @llvm.x86.avx2.pshuf.b({kind}, {kind})")

    def look_up(table: bytes, places: str) -> str:
        entries = ", ".join(f"i8 {entry}" for entry in memoryview(2 * table).cast("b"))
        return emit(f"call {kind} @llvm.x86.avx2.pshuf.b({kind} <{entries}>, {kind} {places})")

    bits = look_up(bytes(1 << bit & 0xFF for bit in range(16)), emit(f"lshr {kind} {data}, {vectors.repeat(Known(4))}"))
    found = emit(f"and {kind} {look_up(code.constant(rows), data)}, {bits}")
    return vectors.mask(emit(f"icmp ne {kind} {found}, zeroinitializer"))


@primitive
def pick_bytes(code: Calls, target: Value, source: Value, places: Value) -> Value:
    """Write 8 bytes, which the 8 at `places` pick from the 8 at `source`. It needs AVX2."""
    half, kind = _Vectors(code, Known(8)), "<16 x i8>"
    code.module.declare(f"{kind} @llvm.x86.ssse3.pshuf.b.128({kind}, {kind})")

    def resized(vector: str, old: str, lanes: int) -> str:
        kept = ", ".join(f"i32 {lane}" for lane in range(lanes))
        return half.emit(f"shufflevector {old} {vector}, {old} zeroinitializer, <{lanes} x i32> <{kept}>")

    data, order = (resized(half.load(address), half.type, 16) for address in (source, places))
    picked = half.emit(f"call {kind} @llvm.x86.ssse3.pshuf.b.128({kind} {data}, {kind} {order})")
    return half.store(target, resized(picked, kind, 8))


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
def store_as_vector(code: Calls, target: Value, word: Value) -> Value:
    """Write a word and 24 zeros at once. Reading a vector soon after a narrower write would stall the processor."""
    vectors = _Vectors(code, Known(32))
    words = vectors.emit(f"insertelement <4 x i64> zeroinitializer, i64 {code.operand(word, int)}, i32 0")
    return vectors.store(target, vectors.emit(f"bitcast <4 x i64> {words} to {vectors.type}"))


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
