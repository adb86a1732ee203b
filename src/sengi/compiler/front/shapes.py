"""Making values of differing shapes meet, in registers and in memory."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from sengi.compiler import ir
from sengi.compiler.guards import fingerprint, is_constant
from sengi.compiler.primitives import ItemShape
from sengi.compiler.runtime.text import Bytes, Text
from sengi.compiler.values import (
    Composite,
    Known,
    Scalar,
    Union,
    Unsupported,
    Value,
    options_of,
    scalar_kinds,
    with_registers,
)

_MOST_OPTIONS = 12


class Restart(Exception):
    """A shape turned out wider than the code written so far assumed. Lowering starts again, knowing better."""


class Shapes:
    module: ir.Module
    function: ir.Function

    def lift(self, value: Value) -> Value:
        """A known number, string or tuple in the form that such values have at run time."""
        if not isinstance(value, Known):
            return value
        item, kind = value.value, type(value.value)
        if kind in (bool, float) or (kind is int and -(1 << 63) <= item < 1 << 63):
            return Scalar(kind, ir.literal(item))
        if kind in (str, bytes):
            data = item.encode("utf-8", "surrogatepass") if kind is str else item
            parts = Scalar(int, self.module.constant(data)), Known(len(data)), Known(len(data) == len(item))
            return Composite(Text if kind is str else Bytes, parts)
        if kind is tuple and is_constant(item) and not (value.origin and value.origin.varies):
            return Composite(tuple, [Known(part) for part in item])
        return value

    def loosen(self, value: Value) -> Value:
        """The shape of a value that may change: with nothing left known that a register can hold."""
        value = self.lift(value)
        if isinstance(value, Composite):
            return Composite(value.kind, [self.loosen(part) for part in value.parts])
        return Union("", [self.loosen(option) for option in value.options]) if isinstance(value, Union) else value

    def widen(self, shape: Value, value: Value) -> Value:
        """The narrowest shape that holds both."""
        options = list(options_of(shape))
        for new in options_of(value):
            families = [self._family(option) for option in options]
            if (family := self._family(new)) not in families:
                options.append(new)
                continue
            at = families.index(family)
            if isinstance(new, Known) and self.key(options[at]) == self.key(new):
                continue
            old, new = self.lift(options[at]), self.lift(new)
            if isinstance(old, Composite) and isinstance(new, Composite):
                old = Composite(old.kind, [self.widen(*pair) for pair in zip(old.parts, new.parts, strict=True)])
            options[at] = old
        if len(options) > _MOST_OPTIONS:
            raise Unsupported("a variable takes values of too many types")
        return options[0] if len(options) == 1 else Union("", options)

    def key(self, shape: Value) -> Hashable:
        """Equal for equal shapes."""
        if isinstance(shape, Known):
            if is_constant(shape.value) and not (shape.origin and shape.origin.varies):
                return "constant", fingerprint(shape.value)
            return ("outside", shape.origin.recipe.key) if shape.origin else ("object", id(shape.value))
        if isinstance(shape, Composite):
            return shape.kind, *map(self.key, shape.parts)
        return (Union, *map(self.key, shape.options)) if isinstance(shape, Union) else shape.kind  # type: ignore[attr-defined]

    def registers(self, value: Value, shape: Value) -> list[str]:
        """The operands that hold `value` in a shape that is wide enough for it."""
        if isinstance(shape, Union):
            given = {self._family(option): option for option in options_of(value)}
            families = [self._family(option) for option in shape.options]
            places = [families.index(family) for family in given]
            tag = str(places[0])
            for index, place in enumerate(places[1:], 1):
                chosen = self.function.emit(f"icmp eq i64 {value.register}, {index}")  # type: ignore[attr-defined]
                tag = self.function.emit(f"select i1 {chosen}, i64 {place}, i64 {tag}")
            registers = [tag]
            for family, option in zip(families, shape.options, strict=True):
                absent = [ir.literal(kind()) for kind in scalar_kinds(option)]
                registers += self.registers(given[family], option) if family in given else absent
            return registers
        value = self.lift(value)
        if isinstance(shape, Composite) and isinstance(value, Composite):
            return [one for pair in zip(value.parts, shape.parts, strict=True) for one in self.registers(*pair)]
        return [value.register] if isinstance(shape, Scalar) and isinstance(value, Scalar) else []

    def operand(self, value: Value, kind: type) -> str:
        """The operand for a number of the given kind. A `bool` serves as an `int`."""
        value = self.lift(value)
        if isinstance(value, Scalar) and value.kind is kind:
            return value.register
        if isinstance(value, Scalar) and (value.kind, kind) == (bool, int):
            return self.function.emit(f"zext i1 {value.register} to i64")
        raise Unsupported(f"a 64-bit {kind.__name__} is needed here")

    def constant(self, value: Value) -> Any:
        if not isinstance(value, Known) or (value.origin and value.origin.varies):
            raise Unsupported("this argument must be the same for every record")
        return value.value

    def admit(self, items: ItemShape, item: Value) -> None:
        wider = self.loosen(self.widen(items.shape or item, item))
        if items.shape is None or self.key(wider) != self.key(items.shape):
            items.shape = wider
            if items.in_use:
                raise Restart

    def item_kinds(self, items: ItemShape) -> list[type]:
        items.in_use = True
        return list(scalar_kinds(items.shape)) if items.shape else []

    def store_item(self, address: str, items: ItemShape, item: Value) -> None:
        self.admit(items, item)
        assert items.shape
        for place, (kind, operand) in enumerate(
            zip(self.item_kinds(items), self.registers(item, items.shape), strict=True)
        ):
            self.function.do(f"store {ir.TYPES[kind]} {operand}, ptr {self.word(address, place)}, align 1, {ir.RAW}")

    def load_item(self, address: str, items: ItemShape) -> Value:
        loads = [
            self.function.emit(f"load {ir.TYPES[kind]}, ptr {self.word(address, place)}, align 1, {ir.RAW}")
            for place, kind in enumerate(self.item_kinds(items))
        ]
        # Nothing is ever stored in a container without a shape, so the code that uses its items never runs.
        return with_registers(items.shape, iter(loads)) if items.shape else self.never()

    def never(self) -> Value:
        raise NotImplementedError

    def word(self, address: str, place: int) -> str:
        return self.function.emit(f"getelementptr i64, ptr {self.function.pointer(address)}, i64 {place}")

    def _family(self, value: Value) -> Hashable:
        """Equal for values that can share registers. What a record knows at compile time sets it apart."""
        value = self.lift(value)
        if isinstance(value, Composite):
            fixed = [part for part in value.parts if value.kind is not tuple and isinstance(self.lift(part), Known)]
            return value.kind, len(value.parts), *map(self.key, fixed)
        return self.key(value)
