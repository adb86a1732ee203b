"""What simple expressions in a function stand for at present, as far as that can be told without running any code."""

from __future__ import annotations

import ast
from contextlib import suppress
from types import ModuleType
from typing import Any

from sengi.compiler.guards import MISSING, global_of, static_attribute


class OuterValues:
    def __init__(self, call: Any) -> None:
        """`call` is a function or a bound method, which does not assign to its `self`."""
        self._function, self._owner = getattr(call, "__func__", call), getattr(call, "__self__", None)
        code = self._function.__code__
        self._variables = {*code.co_varnames, *code.co_cellvars}
        self._own = None if self._owner is None else code.co_varnames[0]

    def of(self, node: ast.expr) -> Any:
        """For a constant, a global, or an attribute of `self` or of a module. For all else, `MISSING`."""
        with suppress(AttributeError, ValueError):
            match node:
                case ast.Constant(value):
                    return value
                case ast.Name(name) if name not in self._variables:
                    return global_of(self._function, name)
                case ast.Attribute(ast.Name(self._own), name):
                    return static_attribute(self._owner, name)
                case ast.Attribute(module, name) if type(found := self.of(module)) is ModuleType:
                    return vars(found).get(name, MISSING)
        return MISSING
