"""Calls of functions, methods and generators."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from types import FunctionType, MappingProxyType, MethodDescriptorType, MethodType, ModuleType, NoneType
from typing import Any, NamedTuple

from sengi.compiler.front import scopes
from sengi.compiler.front.flow import Consumer, Frame, is_native
from sengi.compiler.front.routines import Routines
from sengi.compiler.guards import MISSING, call_method, default_of, global_of
from sengi.compiler.kinds import Kind
from sengi.compiler.layouts import Layout
from sengi.compiler.plain_classes import field_names
from sengi.compiler.primitives import FUNCTIONS, METHODS, OBJECTS, Primitive, Record
from sengi.compiler.purity import is_pure, is_pure_attribute, qualified_name
from sengi.compiler.source import FunctionTree, library_tree, tree_of
from sengi.compiler.values import NONE, Composite, Known, Scalar, Union, Unsupported, Value, options_of

Keywords = Mapping[str, Value]

NO_KEYWORDS: Keywords = MappingProxyType({})
BOUND = "bound method"  # the kind of a function and its first argument
_DEEPEST_CALL = 40
_LONGEST_FUNCTION = 60_000  # registers
_CHECKED = {"int": (int, bool), "Text": (str, bytes), "str": (str,), "List": (list,)}


class Method(NamedTuple):
    """The kind of a built-in type's method, whose one part is the receiver."""

    name: str


class Closure(NamedTuple):
    """The kind of a function. If `parameters` are given it is a generator, and its parts are their values."""

    tree: FunctionTree
    function: Known
    parent: Frame | None = None
    parameters: tuple[str, ...] | None = None


class Named(NamedTuple):
    """The kind of a `**kwargs` dictionary."""

    names: tuple[str, ...]


class Instance(NamedTuple):
    """The kind of a named tuple or a dataclass. Its parts are the class, and then the fields."""

    stands_for: type
    names: tuple[str, ...]


class Calls(Routines):
    def run(self, statements: Sequence[ast.stmt]) -> None:
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Value:
        raise NotImplementedError

    def special(self, function: Any, args: Sequence[Value]) -> Value | None:
        """The result of a built-in function that asks about types, which are known at compile time."""
        raise NotImplementedError

    def type_of(self, value: Value) -> type:
        if isinstance(value, Known):
            if type(value.value) is int and self.lift(value) is value:
                raise Unsupported("this integer does not fit in 64 bits")
            return type(value.value)
        if isinstance(value, Scalar):
            return value.kind
        assert isinstance(value, Composite)
        if isinstance(value.kind, Closure):
            return FunctionType if value.kind.parameters is None else Generator
        return getattr(value.kind, "stands_for", tuple if value.kind is tuple else object)

    def kind_of(self, shape: Value) -> Kind:
        return tuple(
            ("tuple", *map(self.kind_of, self.items_of(one)))
            if self.type_of(one) is tuple
            else self.type_of(one).__name__
            for one in options_of(shape)
        )

    def items_of(self, value: Value) -> Sequence[Value]:
        """The items of a tuple, or of another sequence that is known at compile time."""
        if isinstance(value, Composite) and value.kind is tuple:
            return value.parts
        if not isinstance(value, Known) or type(value.value) not in (tuple, list, range, str):
            raise Unsupported("the number of items here must be the same for every record")
        count = self.constant(self.derive(len, [value]))
        return [self.derive(call_method, [value, Known("__getitem__"), Known(index)]) for index in range(count)]

    def global_named(self, function: Known, name: str) -> Value:
        value = self.derive(global_of, [function, Known(name)])
        if isinstance(value, Known) and value.value is MISSING and not is_native(function.value):
            raise Unsupported(f"{name} is not defined")
        return value

    def fields_of(self, kind: Value) -> tuple[str, ...]:
        """Those of a named tuple's class or a dataclass, and none for anything else."""
        is_class = isinstance(kind, Known) and kind.origin and isinstance(kind.value, type) and field_names(kind.value)
        names: tuple[str, ...] = self.constant(self.derive(field_names, [kind])) if is_class else ()
        return names

    def adapt(self, value: Value) -> Value:
        """A `Record` for an object from outside, if there is one for its class."""
        if isinstance(value, Known) and (adapter := OBJECTS.get(qualified_name(type(value.value)))):
            return self.call(Known(adapter), [value])
        return value

    def escape(self, value: Value) -> Value:
        if isinstance(value, Union) and any(map(self._is_lazy, value.options)):
            return self.cases([value], self.escape)
        if self._is_lazy(value) and self.type_of(value) is Generator:
            raise Unsupported("a generator is compiled only where it is used once")
        return self.call_method(value, "built") if self._is_lazy(value) else value

    def bind(self, frame: Frame, name: str, value: Value) -> None:
        if name not in frame.locals:
            raise Unsupported(f"assigning to {name} changes state outside the function")
        if not frame.is_native and not all(self._may_stay_lazy(frame, name, one) for one in options_of(value)):
            value = self.escape(value)
        self.names[frame, name] = value

    def find_method(self, value: Value, name: str) -> Callable[..., Any] | None:
        own = getattr(value.kind, name, None) if isinstance(value, Composite) else None
        return own if is_native(own) else METHODS.get((self.type_of(value), name))

    def call_method(
        self, value: Value, name: str, args: Sequence[Value] = (), keywords: Keywords = NO_KEYWORDS
    ) -> Value:
        if isinstance(value, Union):
            return self.cases([value], lambda one: self.call_method(one, name, args, keywords))
        if not keywords and self.can_derive([value, *args]):
            is_literal = self.frame.is_native and not value.origin
            is_safe = is_literal or is_pure_attribute(self.samples([value])[0], name)
            if is_safe and (result := self.compute(call_method, [value, Known(name), *args])):
                return result
        receiver = value if self.find_method(value, name) else self.adapt(value)
        if not (function := self.find_method(receiver, name)):
            raise Unsupported(f"{self.type_of(value).__name__}.{name} is not compiled")
        return self.call(Known(function), [receiver, *args], keywords)

    def call(self, callee: Value, args: Sequence[Value], keywords: Keywords = NO_KEYWORDS) -> Value:
        if isinstance(callee, Union):
            return self.cases([callee], lambda one: self.call(one, args, keywords))
        if isinstance(callee, Known):
            return self._call_known(callee, args, keywords)
        kind = callee.kind if isinstance(callee, Composite) else None
        if isinstance(callee, Composite) and kind == BOUND:
            return self.call(callee.parts[0], [callee.parts[1], *args], keywords)
        if isinstance(callee, Composite) and isinstance(kind, Method):
            return self.call_method(callee.parts[0], kind.name, args, keywords)
        if isinstance(kind, Closure) and kind.parameters is None:
            return self._enter(kind, self._arguments(kind, args, keywords))
        raise Unsupported(f"a {self.type_of(callee).__name__} cannot be called")

    def write_out(self, closure: Closure, arguments: Keywords, consumer: Consumer | None = None) -> Value:
        """Lower a function's body here."""
        caller = self.frame
        depth = sum(isinstance(node, ast.Call) for _, node in self.trail)
        if not is_native(closure.function.value) and any(frame.tree is closure.tree for frame, _ in self.trail):
            raise Unsupported("recursion is not compiled")
        if depth > _DEEPEST_CALL or self.function.size > _LONGEST_FUNCTION:
            raise Unsupported("the function is too large to compile")
        self.frames_made += 1
        frame = self.frame = Frame(closure.tree, closure.function, closure.parent, self.frames_made)
        frame.handlers, frame.consumer, frame.returns = caller.handlers, consumer, self.join()
        self.names = self.names.copy()

        def body() -> None:
            self.names.update(self.unbound_names(frame))
            for name, value in arguments.items():
                self.bind(frame, name, value)
            self.run(scopes.body_of(closure.tree))

        try:
            frame.returns.path(body)
        finally:
            self.frame = caller
        result = frame.returns.resume()
        if not isinstance(result, Composite) or not isinstance(result.kind, Closure):
            self.names = {name: value for name, value in self.names.items() if name[0].number < frame.number}
        return result

    def _call_known(self, callee: Known, args: Sequence[Value], keywords: Keywords) -> Value:
        function = self.constant(callee)
        if isinstance(function, Primitive):
            return function.lower(self, *args)
        if isinstance(function, type) and issubclass(function, Record):
            assert len(args) == len(function.fields), function
            return Composite(function, args)
        if self.frame.is_native and isinstance(function, type) and issubclass(function, Layout):
            return Composite(function, args)  # the words at an address
        if is_native(function):
            return self._call_library(callee, args, keywords)
        if result := self.special(function, args):
            return result
        is_computable = not keywords and (is_pure(function) or (self.frame.is_native and not callee.origin))
        if is_computable and (result := self.compute(function, args)):
            return result
        if replacement := FUNCTIONS.get(name := qualified_name(function)):
            return self._call_library(Known(replacement), args, keywords)
        if names := self.fields_of(callee):
            return self._construct(callee, names, args, keywords)
        if isinstance(function, MethodDescriptorType) and args:
            return self.cases(args[:1], partial(self._call_descriptor, function, args[1:], keywords))
        if isinstance(function, MethodType):
            function, first = (self.derive(getattr, [callee, Known(part)]) for part in ("__func__", "__self__"))
            return self.call(function, [first, *args], keywords)
        if callee.origin and not isinstance(getattr(function, "__self__", None), type | ModuleType | NoneType):
            receiver = self.derive(getattr, [callee, Known("__self__")])
            return self.call_method(receiver, function.__name__, args, keywords)
        if not isinstance(function, FunctionType) or not callee.origin or _is_standard(name):
            raise Unsupported(f"{name.removeprefix('builtins.') or type(function).__name__} is not compiled")
        if not (tree := tree_of(function)):
            raise Unsupported(f"the source of {function.__name__} is missing, or has changed since it was loaded")
        return self._enter(Closure(tree, callee), self._arguments(Closure(tree, callee), args, keywords))

    def _construct(self, kind: Known, names: tuple[str, ...], args: Sequence[Value], keywords: Keywords) -> Value:
        given = dict(zip(names, args, strict=False)) | dict(keywords)
        if len(args) + len(keywords) != len(names) or given.keys() != set(names):
            raise Unsupported(f"making a {kind.value.__name__} is compiled where every field is given")
        return Composite(Instance(kind.value, names), [kind, *(self.escape(given[name]) for name in names)])

    def _call_descriptor(self, function: Any, args: Sequence[Value], keywords: Keywords, first: Value) -> Value:
        if self.type_of(first) is not function.__objclass__:
            raise Unsupported(f"{function.__qualname__} is given a {self.type_of(first).__name__}")
        return self.call_method(first, function.__name__, args, keywords)

    def _call_library(self, callee: Known, args: Sequence[Value], keywords: Keywords) -> Value:
        """Compile one version for each type that an argument may have, unless its parameter is an `object`."""
        tree = library_tree(callee.value)
        closure, wanted = Closure(tree, callee), scopes.parameter_types(tree)
        arguments = self._arguments(closure, args, keywords)
        typed = [name for name in arguments if wanted.get(name) != "object"]

        def version(*values: Value) -> Value:
            chosen = {name: self._checked(one, wanted.get(name, "")) for name, one in zip(typed, values, strict=True)}
            if not hasattr(callee.value, "routine"):
                return self._enter(closure, arguments | chosen)
            given = arguments | chosen
            body = partial(self._enter_with, closure, list(given))
            return self.call_routine(callee.value, list(given.values()), body)

        return self.cases([arguments[name] for name in typed], version)

    def _checked(self, value: Value, annotation: str) -> Value:
        if annotation not in _CHECKED:
            return value
        if annotation == "List":
            value = self.escape(self.adapt(value))
        kind = self.type_of(value)
        if kind not in _CHECKED[annotation] or (annotation == "List" and not self.find_method(value, "address_of")):
            raise Unsupported(f"a {kind.__name__} is not compiled here")
        return Scalar(int, self.operand(value, int)) if kind is bool else value

    def _enter_with(self, closure: Closure, names: Sequence[str], values: Sequence[Value]) -> Value:
        return self._enter(closure, dict(zip(names, values, strict=True)))

    def _enter(self, closure: Closure, arguments: dict[str, Value]) -> Value:
        if scopes.yields(closure.tree):
            return Composite(closure._replace(parameters=tuple(arguments)), list(arguments.values()))
        return self.write_out(closure, arguments) or NONE

    def _arguments(self, closure: Closure, args: Sequence[Value], keywords: Keywords) -> dict[str, Value]:
        """The value of each parameter."""
        spec = closure.tree.args
        positional = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
        by_name = [parameter.arg for parameter in (*spec.args, *spec.kwonlyargs)]
        bound = dict(zip(positional, args, strict=False))
        extra = {name: value for name, value in keywords.items() if name not in by_name}
        repeated = any(name in bound and name in by_name for name in keywords)
        if repeated or (len(args) > len(positional) and not spec.vararg) or (extra and not spec.kwarg):
            raise Unsupported("a call with these arguments is not compiled")
        bound |= {name: value for name, value in keywords.items() if name in by_name}
        for name in [*positional, *by_name]:
            if name not in bound:
                bound[name] = (
                    Known(MISSING) if closure.parent else self.derive(default_of, [closure.function, Known(name)])
                )
                if isinstance(default := bound[name], Known) and default.value is MISSING:
                    raise Unsupported(f"the call gives no value for {name}")
        keep = (lambda value: value) if is_native(closure.function.value) else self.escape
        if spec.vararg:
            bound[spec.vararg.arg] = Composite(tuple, list(map(keep, args[len(positional) :])))
        if spec.kwarg:
            bound[spec.kwarg.arg] = Composite(Named(tuple(extra)), list(map(keep, extra.values())))
        return dict(sorted(bound.items()))

    def _is_lazy(self, value: Value) -> bool:
        kind: Hashable = value.kind if isinstance(value, Composite) else None
        return hasattr(kind, "built") or (isinstance(kind, Closure) and kind.parameters is not None)

    def _may_stay_lazy(self, frame: Frame, name: str, value: Value) -> bool:
        if not self._is_lazy(value):
            return True
        if self.type_of(value) is Generator:
            return scopes.is_read_once(frame.tree, name)
        looks = scopes.glances(frame.tree, name)
        return looks is not None and looks <= value.kind.most_looks  # type: ignore[attr-defined]


class Generator:
    """The type of generators, and of the iterators that `map`, `zip` and the like give."""


def _is_standard(name: str) -> bool:
    """Following the standard library would only lead to its C code, far from the user's line."""
    return name.partition(".")[0] in sys.stdlib_module_names
