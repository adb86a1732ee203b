"""What compiled code assumes about the objects around it, in a form that another process can check."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Callable, Hashable, Mapping
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodDescriptorType, ModuleType
from typing import Any, NamedTuple

Roots = Mapping[str, Any]
"""The objects that a program starts from, by name: the function to compile, for one."""

_LARGEST_CONSTANT = 64  # items; a larger tuple or frozenset is a table, whose content is no part of the code
_SCALARS = (type(None), bool, int, float, str, bytes, range, type(...), re.RegexFlag)


class Recipe:
    """How to get a value from the roots: `function(*args)`, where any argument may be a recipe in turn."""

    def __init__(self, function: Callable[..., Any] | None, *args: Any) -> None:
        self.function = function
        self.args = args
        shown = ", ".join(map(_shown, args))
        self.key: str = f"{getattr(function, '__qualname__', '')}({shown})"

    @staticmethod
    def root(name: str) -> Recipe:
        return Recipe(None, name)

    def follow(self, roots: Roots, seen: dict[str, Any]) -> Any:
        if self.key not in seen:
            args = [arg.follow(roots, seen) if isinstance(arg, Recipe) else arg for arg in self.args]
            seen[self.key] = self.function(*args) if self.function else roots[args[0]]
        return seen[self.key]


def _shown(argument: Any) -> str:
    if isinstance(argument, Recipe):
        return argument.key
    return repr(argument if type(argument) in (tuple, list, frozenset, dict) else fingerprint(argument))


class Guard(NamedTuple):
    recipe: Recipe
    expected: Hashable
    type_only: bool = False

    def holds(self, roots: Roots, seen: dict[str, Any]) -> bool:
        try:
            value = self.recipe.follow(roots, seen)
        except Exception:
            value = MISSING
        return fingerprint(type(value) if self.type_only else value) == self.expected


class Missing:
    """What a recipe gives when it cannot be followed."""


MISSING: Any = Missing()


def is_constant(value: object) -> bool:
    """Whether the value cannot change, and its fingerprint says all that there is to say about it."""
    kind = type(value)
    if kind is tuple or kind is frozenset:
        return len(value) <= _LARGEST_CONSTANT and all(map(is_constant, value))  # type: ignore[arg-type,call-overload]
    return kind in _SCALARS or kind is re.Pattern


def fingerprint(value: Any) -> Hashable:
    """Plain data that is equal for objects which compile alike. What is read from an object has its own guard."""
    kind = type(value)
    if is_constant(value):
        if kind is re.Pattern:
            return "pattern", value.pattern, value.flags
        if kind is tuple or kind is frozenset:
            items = [repr(fingerprint(item)) for item in value]
            return kind.__name__, *(items if kind is tuple else sorted(items))
        return hex(value) if kind is int else repr(value)
    if kind is FunctionType:
        return value.__globals__.get("__name__"), code_fingerprint(value.__code__)
    if kind is BuiltinFunctionType or kind is MethodDescriptorType:
        owner = getattr(value, "__self__", None)
        return "builtin", value.__qualname__, owner.__name__ if isinstance(owner, ModuleType) else None
    if isinstance(value, type):
        return "class", *(f"{base.__module__}.{base.__qualname__}" for base in value.__mro__)
    return ("module", value.__name__) if isinstance(value, ModuleType) else ("object", fingerprint(kind))


def code_fingerprint(code: CodeType) -> Hashable:
    """What the code does, wherever in its file it stands."""
    return (
        (code.co_name, code.co_code, code.co_exceptiontable, code.co_flags & 0x3AC),  # generator, *args, async
        (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
        (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars),
        tuple(map(_literal_fingerprint, code.co_consts)),
    )


def _literal_fingerprint(literal: Any) -> Hashable:
    if isinstance(literal, CodeType):
        return code_fingerprint(literal)
    return tuple(sorted(map(repr, literal))) if isinstance(literal, frozenset) else repr(literal)


# The steps that recipes are made of. None of them runs a user's code.


def global_of(function: FunctionType, name: str) -> Any:
    code = function.__code__
    if name in code.co_freevars and function.__closure__:
        return function.__closure__[code.co_freevars.index(name)].cell_contents
    return function.__globals__[name] if name in function.__globals__ else getattr(builtins, name)


def loaded_module(importer: FunctionType, name: str) -> ModuleType:
    """Asking on behalf of a function makes this a recipe, and so a guard."""
    return sys.modules[name]


def default_of(function: FunctionType, name: str) -> Any:
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    if name in positional:
        return (function.__defaults__ or ())[positional.index(name) - len(positional)]
    return (function.__kwdefaults__ or {})[name]


def own_attribute(owner: Any, name: str) -> Any:
    """An attribute stored on the object itself, unless its class intercepts the look-up."""
    found = class_attribute(type(owner), name)
    if isinstance(found, MemberDescriptorType):
        return getattr(owner, name, MISSING)
    if hasattr(type(found), "__set__") or isinstance(class_attribute(type(owner), "__getattribute__"), FunctionType):
        return MISSING
    return getattr(owner, "__dict__", {}).get(name, MISSING)


def class_attribute(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def inherited_attribute(owner: Any, name: str) -> Any:
    """An attribute of the object's class, before any binding."""
    if isinstance(class_attribute(type(owner), "__getattribute__"), FunctionType):
        return MISSING
    return class_attribute(owner if isinstance(owner, type) else type(owner), name)


def static_attribute(owner: Any, name: str) -> Any:
    """What an object or a class has under this name, before any binding."""
    found = MISSING if isinstance(owner, type) else own_attribute(owner, name)
    return inherited_attribute(owner, name) if found is MISSING else found


def call_method(owner: Any, name: str, *args: Any) -> Any:
    return getattr(owner, name)(*args)


def sliced(owner: Any, *bounds: Any) -> Any:
    return owner[slice(*bounds)]
