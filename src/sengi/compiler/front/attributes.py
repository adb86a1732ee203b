"""Reading attributes, and asking about types."""

from __future__ import annotations

from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

from sengi.compiler import ir
from sengi.compiler.front.calls import BOUND, Calls, Generator, Instance, Method, Named
from sengi.compiler.guards import MISSING, inherited_attribute, own_attribute
from sengi.compiler.layouts import Layout
from sengi.compiler.primitives import OBJECTS, Record
from sengi.compiler.purity import is_plain, is_pure_attribute, qualified_name
from sengi.compiler.source import is_private
from sengi.compiler.values import Composite, Known, Scalar, Union, Unsupported, Value


class Attributes(Calls):
    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Union):
            return self.cases([owner], lambda one: self.attribute(one, name))
        if self.frame.is_native and (found := self._private_attribute(owner, name)):
            return found
        if is_private(name):
            raise Unsupported("names that start with two underscores are not compiled")
        if isinstance(owner, Composite) and isinstance(owner.kind, Instance):
            return self._instance_attribute(owner, name)
        if isinstance(owner, Known) and not is_plain(owner.value):
            if qualified_name(type(owner.value)) not in OBJECTS:
                return self._outside_attribute(owner, name)
            owner = self.adapt(owner)
        kind = self.type_of(owner)
        if isinstance(owner, Composite) and isinstance(found := getattr(owner.kind, name, None), property):
            return self.call(Known(found.fget), [owner])
        is_data = isinstance(owner, Known) and not callable(getattr(owner.value, name, len))
        if is_data and is_pure_attribute(self.samples([owner])[0], name):
            return self.derive(getattr, [owner, Known(name)])
        if callable(getattr(kind, name, None)) or (kind is object and self.find_method(owner, name)):
            return Composite(Method(name), [owner])
        if kind in (type(None), str, int, float, list) and not hasattr(kind, name):
            self.fail(AttributeError)
        raise Unsupported(f"{kind.__name__}.{name} is not compiled")

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if not (pointer := self._field_pointer(owner, name)):
            raise Unsupported("assigning to an attribute changes state outside the function")
        self.function.do(f"store i64 {self.operand(value, int)}, ptr {pointer}, {ir.FIELD}")

    def special(self, function: Any, args: Sequence[Value]) -> Value | None:
        if function is type and len(args) == 1:
            return self.cases(args, lambda one: Known(self._exact_type(one)))
        if function is isinstance and len(args) == 2:
            return self.cases(args[:1], lambda one: Known(self._is_instance(one, args[1])))
        if function is len and len(args) == 1 and isinstance(args[0], Composite) and _is_fixed(args[0]):
            return Known(len(args[0].parts))
        if function is getattr and len(args) == 2:
            return self.attribute(args[0], self.constant(args[1]))
        return None

    def _exact_type(self, value: Value) -> type:
        if (kind := self.type_of(value)) in (Generator, object) and not self.frame.is_native:
            raise Unsupported("asking for the type of an iterator is not compiled")
        return kind

    def _is_instance(self, value: Value, wanted: Value) -> bool:
        if isinstance(wanted, Composite) or isinstance(self.constant(wanted), tuple):
            return any(self._is_instance(value, one) for one in self.items_of(wanted))
        kind = self.constant(wanted)
        if self.frame.is_native and isinstance(kind, type) and issubclass(kind, Record):
            return isinstance(value, Composite) and isinstance(value.kind, type) and issubclass(value.kind, kind)
        if type(kind) is not type:
            raise Unsupported("isinstance is compiled for ordinary classes only")
        return issubclass(self._exact_type(value), kind)

    def _private_attribute(self, owner: Value, name: str) -> Value | None:
        """What only the run-time library sees: fields, and the attributes of its own compile-time objects."""
        if pointer := self._field_pointer(owner, name):
            return Scalar(int, self.function.emit(f"load i64, ptr {pointer}, {ir.FIELD}"))
        record = self.lift(owner) if isinstance(owner, Known) and type(owner.value) in (str, bytes) else owner
        if isinstance(record, Composite) and isinstance(record.kind, type) and issubclass(record.kind, Record):
            if name in record.kind.fields:
                return record.parts[record.kind.fields.index(name)]
            if isinstance(found := getattr(record.kind, name, None), FunctionType):
                return Composite(BOUND, [Known(found), owner])
        elif isinstance(owner, Known) and not owner.origin and not is_plain(owner.value):
            return Known(getattr(owner.value, name))
        return None

    def _field_pointer(self, owner: Value, name: str) -> str:
        if not isinstance(owner, Composite) or not isinstance(owner.kind, type) or not issubclass(owner.kind, Layout):
            return ""
        return self.word(self.operand(owner.parts[0], int), getattr(owner.kind, name).offset // 8)

    def _instance_attribute(self, owner: Composite, name: str) -> Value:
        kind, *fields = owner.parts
        if name in owner.kind.names:
            return fields[owner.kind.names.index(name)]  # type: ignore[no-any-return]
        found = self.derive(inherited_attribute, [kind, Known(name)])
        if member := self._bound_member(found, owner):
            return member
        raise Unsupported(f"{owner.kind.stands_for.__name__}.{name} is not compiled")

    def _bound_member(self, found: Value, owner: Value) -> Value | None:
        member = self.samples([found])[0]
        if type(member) is property:
            return self.call(self.derive(getattr, [found, Known("fget")]), [owner])
        return Composite(BOUND, [found, owner]) if isinstance(member, FunctionType) else None

    def _outside_attribute(self, owner: Known, name: str) -> Value:
        is_class = isinstance(owner.value, type)
        if not is_class and not _is_missing(found := self.derive(own_attribute, [owner, Known(name)])):
            return found
        found = self.derive(inherited_attribute, [owner, Known(name)])
        member = self.samples([found])[0]
        if isinstance(member, staticmethod):
            return self.derive(getattr, [found, Known("__func__")])
        if isinstance(member, classmethod):
            first = owner if is_class else self.derive(type, [owner])
            return Composite(BOUND, [self.derive(getattr, [found, Known("__func__")]), first])
        if is_class and owner.value.__module__ in ("builtins", "datetime", "itertools") and member is not MISSING:
            return self.derive(getattr, [owner, Known(name)])
        if is_class and isinstance(member, FunctionType):
            return found
        if not is_class and (bound := self._bound_member(found, owner)):
            return bound
        if member is MISSING or hasattr(type(member), "__get__"):
            label = owner.value.__name__ if isinstance(owner.value, type | ModuleType) else type(owner.value).__name__
            raise Unsupported(f"{label}.{name} is not compiled" if member is not MISSING else f"{label} has no {name}")
        return found


def _is_missing(value: Value) -> bool:
    return isinstance(value, Known) and value.value is MISSING


def _is_fixed(value: Composite) -> bool:
    return value.kind is tuple or isinstance(value.kind, Named)
