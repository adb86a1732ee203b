"""Turning a mapper that counts in a dict of its own into one that writes what it would have added.

    self.counts[word] += 1        →        context.write(word, 1)

Adding the sums to the dict afterwards gives the same, if nothing else in the mapper can see it.
"""

from __future__ import annotations

import ast
import sys
from collections import Counter, defaultdict
from functools import lru_cache
from types import FunctionType
from typing import Any, NamedTuple

from sengi.compiler import source
from sengi.compiler.guards import own_attribute
from sengi.compiler.liveness import names_in
from sengi.compiler.tallying import READS, uses

_HELD_ONCE = [object()]
_ANY_DICT = frozenset((dict, Counter, defaultdict))
_FORMS = {
    "{table}[{key}] += {amount}": frozenset((Counter, defaultdict)),
    "{table}[{key}] = {table}.get({key}, 0) + {amount}": _ANY_DICT,
    "if {key} in {table}:\n {table}[{key}] += {amount}\nelse:\n {table}[{key}] = {amount}": _ANY_DICT,
    "if {key} not in {table}:\n {table}[{key}] = {amount}\nelse:\n {table}[{key}] += {amount}": _ANY_DICT,
}
"""Each way of adding, and the kinds of dict in which it starts a new key from 0."""


class Accumulating(NamedTuple):
    writing: FunctionType
    table_name: str
    is_attribute: bool
    kinds: frozenset[type]

    def table_of(self, call: Any) -> dict[Any, int] | None:
        """The dict, if it holds integers alone and has no second name."""
        name = self.table_name
        table = (
            own_attribute(call.__self__, name)
            if self.is_attribute
            else getattr(call, "__func__", call).__globals__.get(name)
        )
        if type(table) not in self.kinds or getattr(table, "default_factory", int) is not int:
            return None
        sample = _HELD_ONCE[0]
        is_unshared = sys.getrefcount(table) == sys.getrefcount(sample)
        return table if is_unshared and {int}.issuperset(map(type, table.values())) else None


@lru_cache(16)
def accumulating(function: FunctionType, skipped: int) -> Accumulating | None:
    """`skipped` counts its `self`. `None` unless adding to one dict is all that it has to show for a record."""
    tree = source.editable_tree(function, "_tally")
    if not tree or len(parameters := source.plain_parameters(tree)) != skipped + 3:
        return None
    if uses(tree.body, context := parameters[-1], {*READS, "counter"}):
        return None
    rewriter = _Rewriter(context, any(isinstance(node, ast.Try | ast.TryStar) for node in ast.walk(tree)))
    tree = rewriter.visit(tree)
    if len(rewriter.tables) != 1:
        return None
    code, (*owner, name) = function.__code__, rewriter.tables.pop().split(".")
    is_attribute = bool(skipped) and owner == parameters[:1]
    is_global = not owner and name not in (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    bound = [node for node in ast.walk(tree) if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)]
    bound_names = names_in(bound) | {node.arg for one in tree.body for node in ast.walk(one) if type(node) is ast.arg}
    if not (is_attribute or is_global) or bound_names & {context, *(owner or [name])}:
        return None
    return Accumulating(source.function_like(function, tree), name, is_attribute, rewriter.kinds)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, context: str, catches: bool) -> None:
        self.tables: set[str] = set()
        self.kinds = _ANY_DICT
        self._context = context
        self._catches = catches

    def generic_visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.AugAssign | ast.Assign | ast.If | ast.Expr):
            return super().generic_visit(node)
        for part in ast.walk(node):
            match part:
                case ast.AugAssign(ast.Subscript(table, key), value=amount) | ast.Assign(
                    [ast.Subscript(table, key)], ast.BinOp(right=amount)
                ) if kinds := self._kinds(node, table, key, amount):
                    return self._written(node, table, kinds, f"{self._context}.write({_text(key)}, {_text(amount)})")
                case ast.Expr(ast.Call(ast.Attribute(table, "update"), [keys], [])) if part is node and _is_list(keys):
                    loop = f"for _tally_key in {_text(keys)}: {self._context}.write(_tally_key, 1)"
                    return self._written(node, table, frozenset([Counter]), loop)
        return super().generic_visit(node)

    def _kinds(self, statement: ast.stmt, table: ast.expr, key: ast.expr, amount: ast.expr) -> frozenset[type]:
        if any(isinstance(node, ast.NamedExpr | ast.Slice | ast.Starred) for node in ast.walk(key)):
            return frozenset()
        parts = {"table": _text(table), "key": _text(key), "amount": _text(amount)}
        forms = {ast.dump(ast.parse(form.format(**parts)).body[0]): kinds for form, kinds in _FORMS.items()}
        kinds = forms.get(ast.dump(statement), frozenset())
        if self._catches and isinstance(statement, ast.AugAssign) and not isinstance(amount, ast.Constant):
            return kinds - {defaultdict}  # which gains the key even if the amount then raises
        return kinds

    def _written(self, statement: ast.stmt, table: ast.expr, kinds: frozenset[type], text: str) -> ast.stmt:
        self.tables.add(ast.unparse(table))
        self.kinds &= kinds
        return source.statements_at(text, statement)[0]


def _text(node: ast.expr) -> str:
    return f"({ast.unparse(node)})"


def _is_list(node: ast.expr) -> bool:
    """Whether it is surely no mapping, whose values `Counter.update` would add."""
    match node:
        case ast.ListComp() | ast.GeneratorExp() | ast.Call(ast.Attribute(attr="split" | "findall")):
            return True
    return False
