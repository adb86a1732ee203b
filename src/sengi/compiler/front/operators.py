"""Arithmetic, comparison, indexing and iteration."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType
from typing import Any

from sengi.compiler.front.attributes import Attributes
from sengi.compiler.front.calls import Closure, Named
from sengi.compiler.front.flow import Consumer
from sengi.compiler.guards import sliced
from sengi.compiler.ir import TYPES
from sengi.compiler.kinds import MOST_UNROLLED, is_few_objects
from sengi.compiler.runtime import arithmetic, collections, comparing, lists
from sengi.compiler.values import Composite, Known, Scalar, Union, Unsupported, Value

# The name in `operator`, and the instructions for words and for floats.
_BINARY: dict[type, tuple[str, str, str]] = {
    ast.Add: ("add", "add", "fadd"),
    ast.Sub: ("sub", "sub", "fsub"),
    ast.Mult: ("mul", "mul", "fmul"),
    ast.Div: ("truediv", "", "fdiv"),
    ast.FloorDiv: ("floordiv", "sdiv", ""),
    ast.Mod: ("mod", "srem", ""),
    ast.Pow: ("pow", "", ""),
    ast.LShift: ("lshift", "shl", ""),
    ast.RShift: ("rshift", "lshr", ""),
    ast.BitAnd: ("and", "and", ""),
    ast.BitOr: ("or", "or", ""),
    ast.BitXor: ("xor", "xor", ""),
    ast.MatMult: ("matmul", "", ""),
}
_COMPARISONS: dict[type, tuple[str, str, str]] = {
    ast.Eq: ("eq", "eq", "oeq"),
    ast.NotEq: ("ne", "ne", "une"),
    ast.Lt: ("lt", "slt", "olt"),
    ast.LtE: ("le", "sle", "ole"),
    ast.Gt: ("gt", "sgt", "ogt"),
    ast.GtE: ("ge", "sge", "oge"),
}
_UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_NUMBERS = (int, bool, float)
_MOST_UNROLLED_FOR_US = 64


class Operators(Attributes):
    def truth(self, value: Value) -> Value:
        if isinstance(value, Union):
            return self.cases([value], self.truth)
        if isinstance(value, Scalar):
            return value if value.kind is bool else self.compare(ast.NotEq, value, Known(value.kind()))
        if result := self.compute(bool, [value]):
            return result
        if isinstance(value, Composite) and value.kind is tuple:
            return Known(bool(value.parts))
        kind = self.type_of(value)
        if not hasattr(kind, "__len__") and not hasattr(kind, "__bool__"):
            return Known(True)
        if self.find_method(value, "__bool__"):
            return self.call_method(value, "__bool__")
        return self.truth(self.call_method(value, "__len__"))

    def unary(self, op: type, value: Value) -> Value:
        name = _UNARY[op]
        if result := self.compute(getattr(operator, name), [value]):
            return result
        if not self.frame.is_native:
            return self.call(Known(getattr(arithmetic, name)), [value])
        if self.type_of(value) is float:
            return Scalar(float, self.function.emit(f"fneg double {self.operand(value, float)}"))
        return self.binary(ast.Sub, Known(0), value) if op is ast.USub else self.binary(ast.BitXor, value, Known(-1))

    def binary(self, op: type, left: Value, right: Value, in_place: bool = False) -> Value:
        if isinstance(left, Union) or isinstance(right, Union):
            return self.cases([left, right], partial(self.binary, op, in_place=in_place))
        name, on_words, on_floats = _BINARY[op]
        if in_place and hasattr(kind := self.type_of(left), f"__i{name}__"):
            if isinstance(left, Known):
                raise Unsupported(f"this changes a {kind.__name__} from outside the function")
            return self.call_method(left, f"__i{name}__", [right])
        if result := self.compute(getattr(operator, f"__{name}__"), [left, right]):
            return result
        kinds = self.type_of(left), self.type_of(right)
        if kinds[0] in _NUMBERS and kinds[1] in _NUMBERS:
            if not self.frame.is_native:
                return self.call(Known(arithmetic.OPERATORS[name]), [left, right])
            kind = float if float in kinds else bool if kinds == (bool, bool) and name in ("and", "or", "xor") else int
            return Scalar(kind, self._instruction(on_floats if kind is float else on_words, kind, left, right))
        if kinds == (tuple, tuple) and op is ast.Add:
            return Composite(tuple, [*self.items_of(left), *self.items_of(right)])
        if op is ast.Mult and kinds[0] in _NUMBERS:
            left, right = right, left
        return self.call_method(left, f"__{name}__", [right])

    def compare(self, op: type, left: Value, right: Value) -> Value:
        if isinstance(left, Union) or isinstance(right, Union):
            return self.cases([left, right], partial(self.compare, op))
        if op in (ast.IsNot, ast.NotIn):
            return self.negate(self.compare(ast.Is if op is ast.IsNot else ast.In, left, right))
        if op is ast.Is:
            return self._identical(left, right)
        if op is ast.In:
            return self.compute(operator.contains, [right, left]) or self._contains(right, left)
        name, on_words, on_floats = _COMPARISONS[op]
        if result := self.compute(getattr(operator, name), [left, right]):
            return result
        if as_integers := self.find_method(left, "comparable"):
            return self.compare(op, *self.items_of(self.call(Known(as_integers), [left, right])))
        kinds = {self.type_of(left), self.type_of(right)}
        if kinds <= {int, bool} or kinds == {float}:
            instruction = f"fcmp {on_floats}" if float in kinds else f"icmp {on_words}"
            return Scalar(bool, self._instruction(instruction, float if float in kinds else int, left, right))
        if op in (ast.Eq, ast.NotEq):
            equal = self.call(Known(comparing.equal), [left, right])
            return equal if op is ast.Eq else self.negate(equal)
        ordered = [left, right] if op in (ast.Lt, ast.LtE) else [right, left]
        return self.call(Known(comparing.less), [*ordered, Known(op in (ast.LtE, ast.GtE))])

    def subscript(self, owner: Value, index: Value) -> Value:
        if isinstance(owner, Union) or isinstance(index, Union):
            return self.cases([owner, index], self.subscript)
        if result := self.compute(operator.getitem, [owner, index]):
            return result
        if isinstance(owner, Composite) and isinstance(owner.kind, Named) and self.frame.is_native:
            if (name := self.constant(index)) not in owner.kind.names:
                self.fail(KeyError)
            return owner.parts[owner.kind.names.index(name)]
        is_fixed = isinstance(index, Known) and self.type_of(index) is int
        if isinstance(owner, Composite) and owner.kind is tuple and is_fixed:
            place: int = self.constant(index)
            return owner.parts[place] if -len(owner.parts) <= place < len(owner.parts) else self.fail(IndexError)
        return self.call_method(owner, "__getitem__", [index])

    def sliced(self, owner: Value, *bounds: Value) -> Value:
        if any(isinstance(value, Union) for value in (owner, *bounds)):
            return self.cases([owner, *bounds], self.sliced)
        if result := self.compute(sliced, [owner, *bounds]):
            return result
        if self.type_of(owner) is tuple:
            numbers = [self.constant(bound) for bound in bounds]
            if numbers[2] != 0 and all(number is None or type(number) is int for number in numbers):
                return Composite(tuple, self.items_of(owner)[slice(*numbers)])
        return self.call_method(owner, "sliced", bounds)

    def unpack(self, value: Value, count: int) -> Sequence[Value]:
        def as_tuple(one: Value) -> Value:
            if self.type_of(one) is tuple:
                return Composite(tuple, items) if len(items := self.items_of(one)) == count else self.fail(ValueError)
            unpacker = self.find_method(one, "unpacked") or lists.unpacked
            return self.call(Known(unpacker), [one, Known(count)])

        return self.items_of(self.cases([value], as_tuple))

    def iterate(self, source: Value, consumer: Consumer) -> None:
        """Write out the consumer for each item. Carries on after the last."""
        if isinstance(source, Union):
            self.cases([source], lambda one: self.iterate(one, consumer))
        elif isinstance(source, Composite) and isinstance(kind := source.kind, Closure) and kind.parameters is not None:
            self.write_out(kind, dict(zip(kind.parameters, source.parts, strict=True)), consumer)
        elif self._is_unrolled(source):
            for item in self.items_of(source):
                consumer.take(item)
        else:
            receiver = source if self.find_method(source, "__iter__") else self.adapt(source)
            if not (function := self.find_method(receiver, "__iter__")):
                raise Unsupported(f"iterating over a {self.type_of(source).__name__} is not compiled")
            self.iterate(self.call(Known(function), [receiver]), consumer)

    def _is_unrolled(self, source: Value) -> bool:
        if not isinstance(source, Known):
            return isinstance(source, Composite) and source.kind is tuple
        if source.origin and source.origin.varies:
            return False
        if type(source.value) not in (tuple, range):
            return type(source.value) is list and bool(self.constant(self.derive(is_few_objects, [source])))
        is_ours = self.frame.is_native and not source.origin
        return not source.value[_MOST_UNROLLED_FOR_US if is_ours else MOST_UNROLLED :]

    def _contains(self, owner: Value, item: Value) -> Value:
        function: Callable[..., Any] = self.find_method(owner, "__contains__") or collections.is_among
        return self.call(Known(function), [owner, item])

    def _identical(self, left: Value, right: Value) -> Value:
        kinds = self.type_of(left), self.type_of(right)
        if kinds[0] is not kinds[1]:
            return Known(False)
        if kinds[0] is bool:
            return self.compare(ast.Eq, left, right)
        are_objects = (
            isinstance(left, Known) and isinstance(right, Known) and kinds[0] not in (*_NUMBERS, str, bytes, tuple)
        )
        if not are_objects or (
            kinds[0] is not type and kinds[0] is not FunctionType and not self.can_record([left, right])
        ):
            raise Unsupported("`is` is compiled for None, True, False, classes and objects from outside")
        return Known(True) if kinds[0] is type(None) else self.derive(operator.is_, [left, right])

    def _instruction(self, name: str, kind: type, left: Value, right: Value) -> str:
        assert name
        operands = self.operand(left, kind), self.operand(right, kind)
        return self.function.emit(f"{name} {TYPES[kind]} {operands[0]}, {operands[1]}")
