"""Cutting a mapper in two at a loop over words, so that the loop's body runs once for each distinct word.

    for word in line.split():                  for word in line.split():
        if word not in STOP:            →          context.write(word, 1)
            context.write(stem(word), 1)
                                               if word not in STOP:
                                                   context.write(stem(word), 1 * times)

That holds where the mapper has no effects and its pairs are summed or taken as a set, which the caller must check.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from sengi.compiler import source
from sengi.compiler.folds import Fold
from sengi.compiler.liveness import assigned, names_in, read_from_before

UNWRITTEN = ("", "pairs that others stand for")
"""The counter in which the second half keeps the pairs that it did not need to write."""

READS = {"conf", "input_file"}
_APPLYING = """
def {name}({owner}_tally_item, _tally_counts, {context}):
    _tally_context = {context}
    for _tally_times in _tally_counts:
        for {item} in (_tally_item,):
            pass
"""


class Halves(NamedTuple):
    counting: FunctionType
    """A mapper that writes each item, with a 1 unless there is a `fold`."""
    applying: FunctionType
    """A reducer of those, which writes what the whole mapper would have."""
    fold: Fold | None = None
    """Its terms start with the job's, and the second half writes its partial results."""


def halves_of(function: FunctionType, skipped: int, is_summed: bool) -> Halves | None:
    """`skipped` counts its `self`. `None` if it has no such loop, or one whose body is as quick as the counting."""
    tree = source.editable_tree(function, "_tally")
    if not tree or len(parameters := source.plain_parameters(tree)) != skipped + 3:
        return None
    *owner, _, _, context = parameters
    loop = next((loop for loop in _loops(tree.body) if _stands_alone(loop, tree, {*owner, context})), None)
    if not loop or not _is_costly(loop, context):
        return None
    multiplier, item = Multiplier(context, is_summed), ast.unparse(loop.target)
    body, loop.body = [multiplier.visit(statement) for statement in loop.body], []
    if not multiplier.is_exact or uses(body, context, READS) or uses(tree.body, context, {*READS, "counter"}):
        return None
    loop.body = source.statements_at(f"{context}.write({item}, 1)", loop)
    loop.iter = ast.copy_location(ast.Call(ast.Name("_tally_rest", ast.Load()), [loop.iter], []), loop.iter)
    ast.fix_missing_locations(loop)
    text = _APPLYING.format(name=tree.name, owner="".join(f"{name}, " for name in owner), context=context, item=item)
    applying: Any = source.statements_at(text, loop)[0]
    applying.body[1].body[0].body = body
    helpers = {"_tally_write": _write_sum if is_summed else _write_member, "_tally_count": count_times}
    counting = source.function_like(function, tree, {"_tally_rest": left_to_write})
    return Halves(counting, source.function_like(function, applying, helpers))


def left_to_write(items: Any) -> Any:
    """Native code writes all characters of a text at once, where it can."""
    return items


def _write_sum(context: Any, key: Any, value: int, times: int) -> None:
    context.write(key, value * times)
    context.counter(*UNWRITTEN).increment(times - 1)


def _write_member(context: Any, key: Any, value: Any, times: int) -> None:
    written = 1 if type(value) is str or type(value) is int else times  # each NaN is a member, for one
    for _ in range(written):
        context.write(key, value)
    context.counter(*UNWRITTEN).increment(times - written)


def count_times(context: Any, group: Any, name: Any, amount: int, times: int) -> None:
    context.counter(group, name).increment(amount * times)


class Multiplier(ast.NodeTransformer):
    """Makes each write and count stand for many."""

    def __init__(self, context: str, is_summed: bool) -> None:
        self.is_exact = True
        self._context = context
        self._is_summed = is_summed

    def written(self, value: ast.expr) -> ast.expr:
        return value

    def visit_Expr(self, statement: ast.Expr) -> ast.stmt:
        match statement.value:
            case ast.Yield(ast.Tuple([key, value])) | ast.Call(
                ast.Attribute(ast.Name(self._context), "write"), [key, value], []
            ):
                helper, args = "_tally_write", [key, self.written(value)]
                factor = value if self._is_summed else ast.Constant(1)
            case ast.Call(
                ast.Attribute(
                    ast.Call(ast.Attribute(ast.Name(self._context), "counter"), [_, _] as args, []), "increment"
                ),
                [] | [_] as amounts,
                [],
            ):
                helper, args = "_tally_count", [*args, factor := amounts[0] if amounts else ast.Constant(1)]
            case _:
                return statement
        self.is_exact &= isinstance(factor, ast.Constant) and type(factor.value) is int
        self.is_exact &= not any(isinstance(arg, ast.Starred) for arg in args)
        call: Any = source.statements_at(f"{helper}(_tally_context, _tally_times)", statement)[0]
        call.value.args[1:1] = args
        return call  # type: ignore[no-any-return]


def _loops(statements: Sequence[ast.stmt]) -> Iterator[ast.For]:
    """Outermost first, and none whose exceptions could be caught."""
    for statement in statements:
        if isinstance(statement, ast.For) and isinstance(statement.target, ast.Name) and not statement.orelse:
            yield statement
        if isinstance(statement, ast.For | ast.If):
            yield from _loops([*statement.body, *statement.orelse])


def _stands_alone(loop: ast.For, tree: ast.FunctionDef, fixed: set[str]) -> bool:
    """Whether the body shares no variable with the rest but the `fixed`, and always goes on to the next item."""
    inside = [node for statement in [loop.target, *loop.body] for node in ast.walk(statement)]
    outside = {node for statement in tree.body for node in ast.walk(statement)}.difference(inside)
    own, others = assigned(inside), assigned(outside)
    if own & {node.id for node in outside if isinstance(node, ast.Name)} or fixed & (own | others):
        return False
    variables = own | others | set(source.plain_parameters(tree)) - fixed
    leaves = any(isinstance(node, ast.Break | ast.Return) for node in inside)
    return not leaves and variables.isdisjoint(read_from_before(loop.body, names_in([loop.target])))


def _is_costly(loop: ast.For, context: str) -> bool:
    """Whether the body does more with the item than to write it, or to take its truth, its length or a part of it."""
    item = ast.unparse(loop.target)
    for node in (node for statement in loop.body for node in ast.walk(statement)):
        is_quick = isinstance(node, ast.Subscript | ast.If | ast.UnaryOp | ast.Tuple) or (
            isinstance(node, ast.Call) and ast.unparse(node.func) in ("len", f"{context}.write")
        )
        if not is_quick and any(getattr(child, "id", "") == item for child in ast.iter_child_nodes(node)):
            return True
    return False


def uses(statements: Sequence[ast.stmt], context: str, allowed: set[str]) -> bool:
    """Whether they could write a pair, or use the context for anything but the `allowed` attributes."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    owners = [node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr in allowed]
    return any(
        isinstance(node, ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Return) and node.value)
        or (isinstance(node, ast.Name) and node.id == context and node not in owners)
        for node in nodes
    )
