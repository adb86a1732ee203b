"""Finding a script's loops over its standard input, and giving each a twin that can be compiled.

The twin is a function from a line and the *carried* variables to their new values. Those are the ones that the body
assigns and that a later turn, or anything after the loop, could read. The loop itself stays, for CPython's lines.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from sengi.compiler import source
from sengi.compiler.front.scopes import assigned_names, local_names, own_nodes
from sengi.compiler.liveness import names_in, read_from_before

LINES = "_sengi_lines"
"""Called with the loop's number, its twin, and functions that get and set the carried variables."""

_TWIN = """
def _sengi_twin(_sengi_line, {names}):
    for {line} in (_sengi_line,):
        pass
    return ({names})
def _sengi_get():
    return ({names})
def _sengi_set(_sengi_values):
    {declaration}
    ({names}) = _sengi_values
"""
_BOUND_TO_PLACE = (ast.Yield, ast.YieldFrom, ast.Await, ast.Global, ast.Nonlocal)


Scope = ast.Module | ast.FunctionDef


class Loop(NamedTuple):
    node: ast.For
    block: list[ast.stmt]
    is_global: bool
    carried: list[str]


def find_loops(tree: ast.Module) -> list[Loop]:
    if source.notices_edits(tree, "_sengi") or not all(map(_is_blind_to_copies, ast.walk(tree))):
        return []
    if not _reads_whole_lines(tree):
        return []
    scopes: list[Scope] = [tree, *(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))]
    return [
        Loop(loop, block, scope is tree, carried)
        for scope in scopes
        for loop, block in _loops(scope.body)
        if (carried := _carried(loop, scope)) is not None
    ]


def rewrite(tree: ast.Module) -> list[ast.FunctionDef]:
    """Change the tree, and return the tree of each twin."""
    twins = []
    for number, (loop, block, is_global, carried) in enumerate(find_loops(tree)):
        declaration = f"{'global' if is_global else 'nonlocal'} {', '.join(carried)}" if carried else "pass"
        names = "".join(f"{name}, " for name in carried)
        text = _TWIN.format(names=names, line=ast.unparse(loop.target), declaration=declaration)
        added: Any = source.statements_at(text, loop.iter)
        added[0].body[0].body = [_Staying().visit(statement) for statement in copy.deepcopy(loop.body)]
        call: Any = source.statements_at(f"{LINES}({number}, _sengi_twin, _sengi_get, _sengi_set)", loop.iter)[0]
        call.value.args.append(loop.iter)
        loop.iter = call.value
        block[block.index(loop) : block.index(loop)] = added
        twins.append(added[0])
    return twins


class _Staying(ast.NodeTransformer):
    """Only the loop itself can leave the loop. A bare `raise` hands the line to it."""

    def __init__(self) -> None:
        self._depth = 0

    def visit_Return(self, node: ast.stmt) -> ast.stmt:
        return ast.copy_location(ast.Raise(), node)

    def visit_Break(self, node: ast.Break) -> ast.stmt:
        return node if self._depth else self.visit_Return(node)

    def visit_For(self, node: ast.For | ast.While) -> ast.stmt:
        node.orelse = list(map(self.visit, node.orelse))
        self._depth += 1
        node.body = list(map(self.visit, node.body))
        self._depth -= 1
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return node

    visit_While = visit_For


def _loops(block: list[ast.stmt]) -> Iterator[tuple[ast.For, list[ast.stmt]]]:
    """Those that are not inside another."""
    for statement in block:
        if isinstance(statement, ast.For) and isinstance(statement.target, ast.Name) and _is_stdin(statement.iter):
            yield statement, block
        elif isinstance(statement, ast.If | ast.Try | ast.With):
            yield from _loops(statement.body)
            yield from _loops(getattr(statement, "orelse", []))


def _is_stdin(node: ast.AST) -> bool:
    return getattr(node, "attr", getattr(node, "id", "")) in ("stdin", "__stdin__")


def _reads_whole_lines(tree: ast.Module) -> bool:
    """Native code could not see the rest of a line that the script had begun to read."""
    whole: list[ast.expr] = []
    for node in ast.walk(tree):
        match node:
            case ast.For(iter=stream) | ast.Call(ast.Name("next"), [stream, *_]):
                whole.append(stream)
            case ast.Call(ast.Attribute(stream, "readline"), [], []):
                whole.append(stream)
    return set(filter(_is_stdin, ast.walk(tree))).issubset(whole)


def _is_blind_to_copies(node: ast.AST) -> bool:
    """Carried values come back from native code equal to what they would be, but not identical."""
    if not isinstance(node, ast.Compare) or not any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
        return True
    return len(node.ops) == 1 and ast.unparse(node.comparators[0]) in ("None", "True", "False")


def _carried(loop: ast.For, scope: Scope) -> list[str] | None:
    """`None` if some function could look at the loop's variables while it runs."""
    turn = ast.For(loop.target, loop.iter, loop.body, [], lineno=loop.lineno)
    assigned, inside = assigned_names(turn), set(ast.walk(turn))
    if any(isinstance(node, _BOUND_TO_PLACE) for node in [*inside, *own_nodes(scope)]):
        return None
    others = [node for statement in scope.body for node in ast.walk(statement) if node not in inside]
    for node in others:
        if isinstance(node, ast.FunctionDef | ast.Lambda) and assigned & (names_in([node]) - local_names(node)):
            return None
    last = loop.body[-1].lineno, loop.body[-1].col_offset
    later = [node for node in own_nodes(scope) if node not in inside and _place_of(node) > last]
    lazy = [node for node in others if isinstance(node, ast.GeneratorExp | ast.AsyncFunctionDef)]
    seen = names_in(node for node in [*later, *lazy] if not isinstance(node, ast.FunctionDef))
    return sorted(assigned & (seen | read_from_before(loop.body, names_in([loop.target]))))


def _place_of(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
