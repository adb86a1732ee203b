"""What a job's reducer and combiner allow: folding values on the map side, grouping by bytes, and sections."""

from __future__ import annotations

import ast
from collections.abc import Callable
from operator import itemgetter
from types import FunctionType, MethodType
from typing import Any

from sengi.compiler.effects import is_harmless
from sengi.compiler.folding import Folding
from sengi.compiler.folds import NO_FOLD, Fold
from sengi.compiler.guards import static_attribute
from sengi.compiler.source import tree_of
from sengi.errors import NotFoldable
from sengi.model import Step
from sengi.tasks.external import ExternalStep
from sengi.tasks.plan import Plan, StepLike
from sengi.tasks.steps import RunningStep

_LONGEST_PREFIX = 8


def fold_of(plan: Plan) -> Fold:
    """A fold stands in for the combiner, and so is possible only if that is the same fold and nothing more."""
    reducer = _folding(plan.reducer)
    if not reducer or not plan.combiner:
        return reducer.fold if reducer else NO_FOLD
    combiner = _folding(plan.combiner) if _is_bare(plan.combiner) else None
    return reducer.fold if reducer.fold.terms and combiner and combiner.passes_on(reducer.fold) else NO_FOLD


def take_partials(step: RunningStep, plan: Plan) -> None:
    """Make the running reducer read partial results. Its `setup` may have undone the proof."""
    function, folding = step.function, _folding(plan.reducer)
    if function is not _function_of(plan.reducer) or not folding or folding.fold != plan.fold:
        raise NotFoldable
    if plan.fold.terms:
        rewritten = folding.function_of_partials()
        step.call = rewritten if function is step.call else MethodType(rewritten, step.instance)


def reduces_in_sections(plan: Plan) -> bool:
    """Whether ranges of keys can be reduced side by side, and their output joined, with the same result."""
    reducer = plan.reducer
    if plan.group_by or not plan.output_format.concatenable or not _is_bare(reducer):
        return False
    return is_harmless(_function_of(reducer), reducer if hasattr(reducer, "reduce") else None)


def prefix_of(group_by: Callable[[Any], Any]) -> int:
    """How many of a tuple's first items it picks, as `key[0]` and `key[:2]` do, or 0 if it may do anything else."""
    if isinstance(group_by, itemgetter):
        places = group_by.__reduce__()[1]
        return len(places) if places == tuple(range(len(places))) else 0
    tree = tree_of(group_by) if isinstance(group_by, FunctionType) else None
    if not tree or len(tree.args.args) != 1 or tree.args.posonlyargs or tree.args.kwonlyargs:
        return 0
    match tree.body:
        case (
            (ast.expr() as picked)
            | [ast.Return(ast.expr() as picked)]
            | [ast.Expr(ast.Constant()), ast.Return(ast.expr() as picked)]
        ):
            key, text = tree.args.args[0].arg, ast.unparse(picked)
        case _:
            return 0
    for count in range(1, _LONGEST_PREFIX):
        items = ", ".join(f"{key}[{place}]" for place in range(count))
        if text in (items, f"({items})", f"{key}[:{count}]", f"{key}[0:{count}]"):
            return count
    return 0


def _folding(step: StepLike) -> Folding | None:
    function = _function_of(step)
    return Folding(function, hasattr(step, "reduce")) if isinstance(function, FunctionType) else None


def _function_of(step: StepLike) -> Any:
    if isinstance(step, ExternalStep) or (not isinstance(step, type) and "reduce" in getattr(step, "__dict__", ())):
        return None
    return static_attribute(step, "reduce") if hasattr(step, "reduce") else step


def _is_bare(step: StepLike) -> bool:
    """Whether a task runs none of its code but `reduce`."""
    hooks = ["setup", "cleanup"]
    if isinstance(step, type):
        hooks += ["__init__", "__new__", "__getattr__", "__getattribute__"]
    own = (static_attribute(step, name) for name in hooks)
    return not any(
        isinstance(hook, FunctionType | staticmethod) and hook not in (Step.setup, Step.cleanup) for hook in own
    )
