"""Cutting a mapper in two before a look-up in a large table, so that this is done once for each distinct key.

    movie, stars = line.split(",")                      movie, stars = line.split(",")
    context.write(self.titles[movie], int(stars))   →   context.write(movie, int(stars))

                                                        context.write(self.titles[movie], partial_results)

That holds where the mapper has no effects and its values are folded in any order, which the caller must check. The
first half works out some things that the mapper might have skipped, so if it fails, that says nothing of the mapper.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sengi.compiler import source
from sengi.compiler.folds import Fold
from sengi.compiler.liveness import assigned_in, names_in
from sengi.compiler.outer_values import OuterValues
from sengi.compiler.tallying import READS, UNWRITTEN, Halves, Multiplier, count_times, uses

_COUNT = ("count", 0)
_PLAIN_NODES = (ast.Name, ast.Constant, ast.Subscript, ast.Slice, ast.Tuple, ast.UnaryOp)
_PLAIN_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "split", "replace", "group"}
_APPLYING = """
def {name}({owner}_tally_item, _tally_values, {context}):
    _tally_context = {context}
    for _tally_partials in _tally_values:
        _tally_times, ({parts}) = _tally_partials{count}, _tally_item
"""


def postponed(call: Any, fold: Fold, fewest_entries: int) -> Halves | None:
    """`call` is a function or a bound method. The result is `None` if it has no such look-up."""
    function, outer = getattr(call, "__func__", call), OuterValues(call)
    tree = source.editable_tree(function, "_tally")
    if not tree or len(parameters := source.plain_parameters(tree)) != 3 + (call is not function):
        return None
    *own, key, line, context = parameters
    if assigned_in(tree.body) & {*own, context}:
        return None

    def is_table(node: ast.expr) -> bool:
        table = outer.of(node)
        return type(table) in (dict, set, frozenset) and len(table) >= fewest_entries

    head, tail = _cut(tree.body, is_table)
    if not tail:
        return None
    mover = _Mover(outer, tree, tail, {key, line})
    multiplier = _ValueTaker(context)
    tail = [multiplier.visit(statement) for statement in mover.without_early_statements()]
    if not multiplier.is_exact or len(multiplier.values) != 1 or not mover.is_early(*multiplier.values.values()):
        return None
    if uses(tail, context, READS) or uses(tree.body, context, {*READS, "counter"}):
        return None
    if not (parts := mover.take_parts(tail)):
        return None
    write = f"{context}.write(({', '.join(parts)}), ({next(iter(multiplier.values))}))"
    head += [*mover.statements, *source.statements_at(write, tail[0])]
    terms = tuple(dict.fromkeys([*fold.terms, _COUNT]))
    text = _APPLYING.format(
        name=tree.name,
        owner="".join(f"{name}, " for name in own),
        context=context,
        parts=", ".join(f"_tally_part{number}" for number in range(len(parts))),
        count=f"[{terms.index(_COUNT)}]" if len(terms) > 1 else "",
    )
    applying: Any = source.statements_at(text, tail[0])[0]
    applying.body[1].body += tail
    helpers = {"_tally_write": _write_partials, "_tally_count": count_times}
    halves = source.function_like(function, tree), source.function_like(function, applying, helpers)
    return Halves(*halves, fold._replace(terms=terms))


def _write_partials(context: Any, key: Any, partials: Any, times: int) -> None:
    context.write(key, partials)
    context.counter(*UNWRITTEN).increment(times - 1)


def _cut(block: list[ast.stmt], is_table: Callable[[ast.expr], bool]) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """Take out the statements from the first look-up on, after which the function ends. Gives their block, and them."""
    for place, statement in enumerate(block):
        if not any(map(is_table, _searched(statement))):
            continue
        match block[place:]:
            case [ast.If(test, body, [])] if not any(map(is_table, _searched(test))):
                return _cut(body, is_table)
        tail, block[place:] = block[place:], []
        return block, tail
    return block, []


def _searched(tree: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(table) | ast.Attribute(table, "get") | ast.Compare(_, [ast.In() | ast.NotIn()], [table]):
                yield table


class _ValueTaker(Multiplier):
    """Has each write pass on partial results, and notes the values that were there."""

    def __init__(self, context: str) -> None:
        super().__init__(context, False)
        self.values: dict[str, ast.expr] = {}

    def written(self, value: ast.expr) -> ast.expr:
        self.values[ast.unparse(value)] = value
        return ast.copy_location(ast.Name("_tally_partials", ast.Load()), value)


class _Mover(ast.NodeTransformer):
    """Moves what depends on the record to the first half, as far as the time at which it is done cannot matter."""

    def __init__(self, outer: OuterValues, head: ast.FunctionDef, tail: list[ast.stmt], given: set[str]) -> None:
        self.statements: list[ast.stmt] = []
        self._outer, self._tail = outer, tail
        self._early = assigned_in(head.body) | given
        self._late = assigned_in(tail)
        self._is_tangled = bool(self._late & (self._early | names_in(head.body)))
        self._parts: dict[str, int] = {}

    def is_early(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(function, args, []) if any(self._outer.of(function) is kind for kind in (int, float)):
                return all(map(self.is_early, args))
            case ast.Call(ast.Attribute(owner, name), args, []) if name in _PLAIN_METHODS:
                return all(map(self.is_early, [owner, *args]))
            case ast.Name(name):
                return name in self._early
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Div() | ast.FloorDiv(), right):  # none can take long
                return self.is_early(left) and self.is_early(right)
        parts = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        return isinstance(node, _PLAIN_NODES) and all(map(self.is_early, parts))

    def without_early_statements(self) -> list[ast.stmt]:
        """The tail, less the assignments that need nothing of it, and that nothing before them could have missed."""
        kept: list[ast.stmt] = []
        for place, statement in enumerate(self._tail):
            match statement:
                case ast.Assign([ast.Name(name)], value) if self.is_early(value) and self._is_fresh(name, place):
                    self._early.add(name)
                    self.statements.append(statement)
                case _:
                    kept.append(statement)
        return kept

    def take_parts(self, tail: Sequence[ast.stmt]) -> list[str]:
        """Have the tail read numbered parts in place of all that it needs of the record. Gives the text of each."""
        for statement in tail:
            self.visit(statement)
        return [] if self._is_tangled else list(self._parts)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_whole = not any(isinstance(one, ast.Slice) for one in getattr(node, "elts", [node]))
        if not (is_read and is_whole and self.is_early(node) and names_in([node]) & self._early):
            self._is_tangled |= isinstance(node, ast.arg) and node.arg in self._early
            return super().generic_visit(node)
        number = self._parts.setdefault(f"({ast.unparse(node)})", len(self._parts))
        return ast.copy_location(ast.Name(f"_tally_part{number}", ast.Load()), node)

    def _is_fresh(self, name: str, place: int) -> bool:
        before, after = self._tail[:place], self._tail[place + 1 :]
        return name not in names_in(before) | assigned_in([*before, *after])
