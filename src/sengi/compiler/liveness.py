"""Which variables some statements may read before they assign them. The answer errs towards more."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Sequence

Bound = frozenset[str] | None
"""The names that are surely assigned at a point, or `None` where nothing gets to it."""


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for root in nodes for node in ast.walk(root) if isinstance(node, ast.Name)}


def assigned(nodes: Collection[ast.AST]) -> set[str]:
    """By these nodes themselves."""
    stored = (node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load))
    named = (getattr(node, field, None) for node in nodes for field in ("name", "rest"))  # by def, except or match
    return {*stored, *(name for name in named if isinstance(name, str))}


def assigned_in(statements: Iterable[ast.stmt]) -> set[str]:
    return assigned([node for statement in statements for node in ast.walk(statement)])


def read_from_before(statements: Sequence[ast.stmt], bound: Iterable[str] = ()) -> set[str]:
    reads = _Reads()
    reads.follow(statements, frozenset(bound))
    return reads.names


class _Reads:
    def __init__(self) -> None:
        self.names: set[str] = set()

    def follow(self, statements: Sequence[ast.stmt], bound: Bound) -> Bound:
        for statement in statements:
            bound = None if bound is None else self._after(statement, bound)
        return bound

    def _after(self, statement: ast.stmt, bound: frozenset[str]) -> Bound:
        match statement:
            case ast.Assign(targets, value):
                self._read(value, bound)
                return self._assign(targets, bound)
            case ast.If(test, body, orelse):
                self._read(test, bound)
                return _common(self.follow(body, bound), self.follow(orelse, bound))
            case ast.For(iter=source, body=body, orelse=orelse) | ast.While(source, body, orelse):
                self._read(source, bound)
                self.follow(body, self._assign([statement.target], bound) if isinstance(statement, ast.For) else bound)
                self.follow(orelse, bound)
            case ast.Try(body, handlers, orelse, []):
                self.names |= names_in(handler.type for handler in handlers if handler.type) - bound
                handled = (self.follow(handler.body, bound | {handler.name or ""}) for handler in handlers)
                return _common(self.follow([*body, *orelse], bound), *handled)
            case _:
                self._read(statement, bound)
        return None if isinstance(statement, ast.Continue | ast.Break | ast.Raise | ast.Return) else bound

    def _assign(self, targets: Sequence[ast.expr], bound: frozenset[str]) -> frozenset[str]:
        for target in targets:
            if isinstance(target, ast.Name):
                bound |= {target.id}
            elif isinstance(target, ast.Tuple | ast.List | ast.Starred):
                bound = self._assign([target.value] if isinstance(target, ast.Starred) else target.elts, bound)
            else:
                self._read(target, bound)
        return bound

    def _read(self, node: ast.AST, bound: frozenset[str]) -> None:
        if isinstance(node, ast.Name):
            self.names |= {node.id} - bound
        elif isinstance(node, ast.Lambda | ast.FunctionDef):  # it may be called long after
            self.names |= names_in([node]) - {arg.arg for arg in node.args.args}
            self.names |= names_in([node.args]) - bound
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            self._read(node.generators[0].iter, bound)
            inner = self._assign([clause.target for clause in node.generators], bound)
            for child in ast.iter_child_nodes(node):
                self._read(child, inner)
        else:
            for child in ast.iter_child_nodes(node):
                self._read(child, bound)


def _common(*paths: Bound) -> Bound:
    open_paths = [bound for bound in paths if bound is not None]
    return frozenset.intersection(*open_paths) if open_paths else None
