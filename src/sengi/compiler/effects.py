"""Proving that a step keeps no state and does nothing but write pairs and count.

The proof is by what the code mentions, so it is quick, and errs towards "no".
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection
from types import FunctionType, ModuleType
from typing import Any

from sengi.compiler.guards import MISSING, global_of, is_constant, static_attribute
from sengi.compiler.purity import is_plain, is_pure, qualified_name
from sengi.compiler.source import nested_code, tree_of

_HARMLESS_BUILTINS = (bytes, dict, enumerate, filter, isinstance, iter, list, map, next, pow, reversed, set, zip)
_HARMLESS_MODULES = {
    *("_csv", "_hashlib", "_operator", "base64", "collections", "datetime", "decimal", "fractions", "hashlib"),
    *("html", "itertools", "re", "statistics", "unicodedata", "urllib.parse"),
}
_HARMLESS_FUNCTIONS = {
    *("_bisect.bisect_left", "_bisect.bisect_right", "zlib.crc32"),
    *("heapq.nlargest", "heapq.nsmallest", "json.dumps", "json.loads"),
    *("sengi.shuffle.keys.Descending", "sengi.shuffle.keys.default_partition"),
}
_CHANGING_METHODS = {
    *("add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove", "reverse", "setdefault"),
    *("sort", "subtract", "update", "move_to_end"),
    *(f"{name}_update" for name in ("difference", "intersection", "symmetric_difference")),
}
_UNFOLLOWED = (ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom, ast.With, ast.ClassDef, ast.AsyncFunctionDef)


def is_harmless(function: Any, owner: Any = None, allowed: Collection[Any] = (), unseen: Any = MISSING) -> bool:
    """`owner` is the instance, or its class, for a method.

    The function may do what it likes with the `allowed`, and must not even name what is to be `unseen`.
    """
    proof = _Proof(owner, allowed, unseen)
    return proof.follows(function, owner is not None) and not (proof.sees_mutable and proof.changes_something)


def is_harmless_call(call: Any) -> bool:
    """For a function, a bound method or `None`."""
    return call is None or is_harmless(getattr(call, "__func__", call), getattr(call, "__self__", None))


class _Proof:
    def __init__(self, owner: Any, allowed: Collection[Any], unseen: Any) -> None:
        self._unseen = unseen
        self._allowed = [*allowed, *_HARMLESS_BUILTINS]
        self.sees_mutable = self.changes_something = False
        self._owner = owner
        self._followed: set[FunctionType] = set()

    def follows(self, function: Any, is_method: bool = False) -> bool:
        if not isinstance(function, FunctionType) or not (tree := tree_of(function)):
            return False
        if function in self._followed:
            return True
        self._followed.add(function)
        code = function.__code__
        own = code.co_varnames[0] if is_method and code.co_argcount else None
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        outer = {name for one in (code, *nested_code(code)) for name in one.co_names} | set(code.co_freevars)
        body = tree.body if isinstance(tree, ast.FunctionDef) else [tree.body]
        return all(map(self._allows, defaults)) and all(self._walk(node, function, own, outer) for node in body)

    def _walk(self, node: ast.AST, function: FunctionType, own: str | None, outer: set[str]) -> bool:
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Attribute(attr="output"):
                return False
            case ast.Attribute(attr=name) if name.startswith("__"):
                return False
            case ast.Attribute(ast.Name(name), attribute) if name == own:
                return self._allows_own(static_attribute(self._owner, attribute))
            case ast.Attribute() | ast.Name() if (found := _outside(node, function, outer)) is not MISSING:
                return self._allows(found)
            case ast.Name(name):
                return name != own
            case ast.Attribute(attr=name):
                self.changes_something |= name in _CHANGING_METHODS
                self.sees_mutable |= name == "conf"
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                self.changes_something = True
            case ast.AugAssign(value=value):
                self.changes_something |= not isinstance(value, ast.Constant) or isinstance(node.op, ast.Mult)
        children = ast.iter_child_nodes(node)
        return not isinstance(node, _UNFOLLOWED) and all(self._walk(one, function, own, outer) for one in children)

    def _allows_own(self, member: Any) -> bool:
        if isinstance(member, staticmethod):
            return self.follows(member.__func__)
        if isinstance(member, FunctionType) and member not in getattr(self._owner, "__dict__", {}).values():
            return self.follows(member, True)
        return (
            self.follows(member, True) if isinstance(self._owner, type) and callable(member) else self._allows(member)
        )

    def _allows(self, value: Any) -> bool:
        if value is self._unseen is not MISSING:
            return False
        if is_plain(value):
            self.sees_mutable |= not is_constant(value)
            return not isinstance(value, defaultdict)
        name = qualified_name(value)
        if is_pure(value) or name in _HARMLESS_FUNCTIONS or name.rpartition(".")[0] in _HARMLESS_MODULES:
            return True
        if isinstance(value, type) and issubclass(value, BaseException):
            return value.__module__ == "builtins"
        if any(value is one for one in self._allowed):
            return True
        return self.follows(value)


def _outside(node: ast.expr, function: FunctionType, outer: set[str]) -> Any:
    """The global, or the member of a module, that an expression may name."""
    if isinstance(node, ast.Attribute):
        module = _outside(node.value, function, outer)
        return vars(module).get(node.attr, module) if isinstance(module, ModuleType) else MISSING
    if not isinstance(node, ast.Name) or node.id not in outer:
        return MISSING
    try:
        return global_of(function, node.id)
    except (AttributeError, ValueError):
        return MISSING
