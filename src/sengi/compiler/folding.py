"""Proving that a reducer only sums, counts or compares its values, and rewriting it to take partial results.

This holds where the arithmetic is exact, which whoever folds the values must check.
"""

from __future__ import annotations

import ast
import builtins
import copy
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from sengi.compiler import source
from sengi.compiler.folds import NO_FOLD, Fold, Term
from sengi.compiler.guards import global_of

_COUNT = ("count", 0)
_STEPS = {
    "min": "{0} = {1} if {0} is None or {1} < {0} else {0}",
    "max": "{0} = {1} if {0} is None or {1} > {0} else {0}",
}
_LARGEST_EXACT_START = 1 << 32
_REPEATING = (ast.For, ast.While, ast.Lambda, ast.FunctionDef, ast.ClassDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


class _NoFold(Exception):
    pass


class Folding:
    """What is known about one reducer function. `skipped` counts its `self`."""

    def __init__(self, function: FunctionType, skipped: int) -> None:
        self.fold = NO_FOLD
        self._function = function
        self._terms: list[Term] = []
        self._widths: set[int] = set()
        self._takes_floats = True
        self._replacements: dict[ast.AST, ast.AST | list[ast.stmt]] = {}
        tree = source.editable_tree(function, "_fold")
        if not tree or len(names := source.plain_parameters(tree)[skipped:]) != 3:
            return
        self._tree = tree
        self._key, self._values, self._context = names
        self._parents = {child: node for node in ast.walk(self._tree) for child in ast.iter_child_nodes(node)}
        try:
            self.fold = self._analyse()
        except _NoFold:
            self._terms = []

    def function_of_partials(self) -> FunctionType:
        """The same reducer, with the same lines in its tracebacks."""
        tree = copy.copy(self._tree)
        tree.body = self._combining() + tree.body
        return source.function_like(self._function, tree)

    def passes_on(self, fold: Fold) -> bool:
        """Whether, as a combiner, it does nothing but write its key and results that give the same `fold`."""
        if not self._terms or fold.width != self.fold.width or _COUNT in (*self._terms, *fold.terms):
            return False
        if fold.takes_floats and not self.fold.takes_floats:
            return False
        known: dict[str, Any] = {_name(number): term for number, term in enumerate(self._terms)}
        *steps, last = self._tree.body
        for step in steps:
            match step:
                case ast.Expr(ast.Constant()) | ast.Pass():
                    pass
                case ast.Assign(targets, value) if all(isinstance(target, ast.Name) for target in targets):
                    known.update(dict.fromkeys(map(ast.unparse, targets), _evaluated(value, known)))
                case ast.Assign([ast.Tuple(targets)], value) if ast.unparse(value) == str((0,) * len(targets)):
                    known.update(dict.fromkeys(map(ast.unparse, targets), 0))
                case ast.AugAssign(ast.Name(name), ast.Add(), value) if known.get(name) == 0:
                    known[name] = _evaluated(value, known)
                case _:
                    return False
        match last:
            case ast.Expr(ast.Yield(ast.Tuple([ast.Name(key), value]))):
                pass
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(self._context), "write"), [ast.Name(key), value], [])):
                pass
            case _:
                return False
        fields = value.elts if isinstance(value, ast.Tuple) and fold.width else [value] * (not fold.width)
        written = [_evaluated(field, known) for field in fields]
        is_in_place = all(isinstance(term, tuple) and term[1] == place for place, term in enumerate(written))
        is_whole = len(written) == max(1, fold.width) and not {self._key, self._context} & set(known)
        is_pure = None not in known.values() and all(map(str.isidentifier, known))
        return key == self._key and is_whole and is_pure and is_in_place and set(fold.terms) <= set(written)

    def _analyse(self) -> Fold:
        if any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(self._tree)):
            raise _NoFold
        uses = self._uses(self._values)
        if listing := self._listing(uses):
            statement, name = listing
            self._replacements[statement] = ast.Pass()
            for use in (use for use in self._uses(name) if use not in set(ast.walk(statement))):
                if (use.lineno, use.col_offset) < (statement.lineno, statement.col_offset) or not self._is_own(use):
                    raise _NoFold
                self._fold_use(use, True)
        elif len(uses) != 1 or not self._runs_once(uses[0]):
            raise _NoFold
        elif self._is_call(self._parents[uses[0]], "set"):
            return Fold(drops_repeats=True)
        else:
            self._fold_use(uses[0], False)
        if len(self._widths) > 1 or not self._terms:
            raise _NoFold
        _Replacer(self._replacements).visit(self._tree)
        return Fold(tuple(self._terms), max(self._widths, default=0), takes_floats=self._takes_floats)

    def _listing(self, uses: list[ast.Name]) -> tuple[ast.stmt, str] | None:
        """The statement `name = list(values)`, if the values are used only through it."""
        for statement in self._tree.body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Name(self._values)]) as call):
                    others = len(uses) > 1 and name != self._values
                    if (self._is_call(call, "list") or self._is_call(call, "tuple")) and not others:
                        return (
                            (statement, name)
                            if name == self._values or name not in source.plain_parameters(self._tree)
                            else None
                        )
        return None

    def _fold_use(self, use: ast.expr, is_list: bool) -> None:
        parent = self._parents[use]
        if not isinstance(getattr(use, "ctx", ast.Load()), ast.Load):
            raise _NoFold
        if self._is_call(parent, "list"):
            self._fold_use(parent, True)  # type: ignore[arg-type]
        elif is_list and self._is_call(parent, "len"):
            self._replacements[parent] = self._result(_COUNT)
        elif isinstance(parent, ast.For) and parent.iter is use and not parent.orelse:
            self._replacements[parent] = self._loop_once(parent)
        elif isinstance(parent, ast.comprehension) and parent.iter is use and not parent.ifs:
            whole = self._parents[parent]
            if not isinstance(whole, ast.GeneratorExp | ast.ListComp) or len(whole.generators) > 1:
                raise _NoFold
            call = self._parents[whole]
            self._replacements[call] = self._over(self._operation(call), whole.elt, parent.target)
        else:
            self._widths.add(0)
            self._replacements[parent] = self._result((self._operation(parent), 0))

    def _operation(self, call: ast.AST) -> str:
        for name in ("sum", "min", "max"):
            if self._is_call(call, name):
                return name
        raise _NoFold

    def _over(self, operation: str, item: ast.expr, target: ast.expr) -> ast.expr:
        """The operation's result over `item`, as `target` takes each value."""
        names = list(map(ast.unparse, target.elts)) if isinstance(target, ast.Tuple) else [ast.unparse(target)]
        if not all(map(str.isidentifier, names)):
            raise _NoFold
        if isinstance(target, ast.Tuple):
            self._widths.add(len(names))
        match item:
            case ast.Constant(int(step)) if operation == "sum" and step is not True and step is not False:
                count = self._result(_COUNT)
                return count if step == 1 else ast.BinOp(count, ast.Mult(), item)
            case ast.Name(name) if names.count(name) == 1:
                self._widths.add(len(names) if isinstance(target, ast.Tuple) else 0)
                return self._result((operation, names.index(name)))
        raise _NoFold

    def _loop_once(self, loop: ast.For) -> list[ast.stmt]:
        """The loop's statements, each done once with the result over all values in place of one value."""
        targets = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
        inside = set(ast.walk(loop))
        if any(use not in inside and self._is_free(use) for name in targets for use in self._uses(name)):
            raise _NoFold
        totals = [self._accumulate(statement, loop) for statement in loop.body]
        if len(set(totals)) < len(totals) or targets.intersection(totals):
            raise _NoFold
        return loop.body

    def _accumulate(self, statement: ast.stmt, loop: ast.For) -> str:
        """Arrange the replacement of one statement's value, and return the name of its total."""
        match statement:
            case ast.AugAssign(ast.Name(total), ast.Add(), item):
                operation, items = "sum", [item]
            case ast.Assign([ast.Name(total)], ast.BinOp(ast.Name(same), ast.Add(), item)) if same == total:
                operation, items = "sum", [item]
            case ast.Assign([ast.Name(total)], ast.Call(ast.Name("min" | "max" as operation), [_, _] as args, [])):
                items = [arg for arg in args if ast.unparse(arg) != total]
                if len(items) != 1 or not self._is_builtin(operation):
                    raise _NoFold
                self._takes_floats &= items[0] is args[1]  # or the last of 0.0 and -0.0 would win
            case ast.If(test, [ast.Assign([ast.Name(total)], ast.Name(name) as item)], []):
                tests = {f"{name} > {total}": "max", f"{total} < {name}": "max"}
                tests |= {f"{name} < {total}": "min", f"{total} > {name}": "min"}
                operation = tests.get(ast.unparse(test).removeprefix(f"{total} is None or "), "")
                items = [item, *(node for node in ast.walk(test) if isinstance(node, ast.Name) and node.id == name)]
            case _:
                raise _NoFold
        if not operation or not self._starts_plain(total, loop, operation):
            raise _NoFold
        self._replacements.update((item, self._over(operation, item, loop.target)) for item in items)
        return total

    def _starts_plain(self, total: str, loop: ast.For, operation: str) -> bool:
        """Whether the total comes to the loop as an `int`, or for a comparison as any number or `None`."""
        stores = [use for use in self._uses(total) if not isinstance(use.ctx, ast.Load) and use.lineno < loop.lineno]
        if not stores or total in source.plain_parameters(self._tree) or self._parents[loop] is not self._tree:
            return False
        for store in stores:
            parent = self._parents[store]
            assignment = self._parents[parent] if isinstance(parent, ast.Tuple) else parent
            if not isinstance(assignment, ast.Assign) or self._parents[assignment] is not self._tree:
                return False
            starts = getattr(assignment.value, "elts", [None]) if assignment is not parent else [assignment.value]
            if not all(self._is_start(start, operation) for start in starts):
                return False
        return True

    def _is_start(self, node: ast.expr | None, operation: str) -> bool:
        match node:
            case ast.UnaryOp(ast.USub(), inner):
                return self._is_start(inner, operation)
            case ast.Constant(value):
                self._takes_floats &= operation != "sum" or (type(value) is int and value < _LARGEST_EXACT_START)
                return type(value) is int or (operation != "sum" and type(value) in (float, type(None)))
            case ast.Call(args=[ast.Constant("inf" | "-inf")]):
                return operation != "sum" and self._is_call(node, "float")
        return False

    def _result(self, term: Term) -> ast.expr:
        if term not in self._terms:
            self._terms.append(term)
        return ast.Name(_name(self._terms.index(term)), ast.Load())

    def _combining(self) -> list[ast.stmt]:
        """Statements that fold the partial results in turn."""
        names = [_name(number) for number in range(len(self._terms))]
        starts, steps = [], []
        for name, (operation, _) in zip(names, self._terms, strict=True):
            starts.append(f"{name} = {None if operation in _STEPS else 0}")
            steps.append(_STEPS.get(operation, "{0} += {1}").format(name, f"{name}_part"))
        loop = f"for {', '.join(f'{name}_part' for name in names)} in {self._values}: {'; '.join(steps)}"
        return source.statements_at("\n".join([*starts, loop]), self._tree.args.args[-1])

    def _uses(self, name: str) -> list[ast.Name]:
        for node in ast.walk(self._tree):  # bound in some other way, such as by `import` or `except ... as`
            is_parameter = isinstance(node, ast.arg) and self._parents[node] is self._tree.args
            if not is_parameter and name in (getattr(node, field, None) for field in ("name", "arg", "asname", "rest")):
                raise _NoFold
        return [node for node in ast.walk(self._tree) if isinstance(node, ast.Name) and node.id == name]

    def _around(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node that holds this one, with the child through which it does."""
        while (parent := self._parents[node]) is not self._tree:
            yield parent, node
            node = parent

    def _runs_once(self, use: ast.Name) -> bool:
        for parent, child in self._around(use):
            if isinstance(parent, _REPEATING) and child is not getattr(parent, "iter", None):
                return False
            if isinstance(parent, _COMPREHENSIONS) and use not in set(ast.walk(parent.generators[0].iter)):
                return False
        return True

    def _is_own(self, use: ast.Name) -> bool:
        """Whether the name is surely the function's own variable there."""
        return not any(isinstance(parent, _REPEATING[2:]) for parent, _ in self._around(use))

    def _is_free(self, use: ast.Name) -> bool:
        """Whether it could see what a loop left in the name."""
        loops = (parent for parent, _ in self._around(use) if isinstance(parent, (ast.For, *_COMPREHENSIONS)))
        for loop in loops:
            clause = getattr(loop, "generators", [loop])[0]
            is_bound = use.id in (node.id for node in ast.walk(clause.target) if isinstance(node, ast.Name))
            if is_bound and use not in set(ast.walk(clause.iter)):
                return False
        return True

    def _is_call(self, node: ast.AST, name: str) -> bool:
        match node:
            case ast.Call(ast.Name(called), [_], []):
                return called == name and self._is_builtin(name)
        return False

    def _is_builtin(self, name: str) -> bool:
        code = self._function.__code__
        is_local = any(name in one.co_varnames + one.co_cellvars for one in (code, *source.nested_code(code)))
        found = None if is_local or name in code.co_freevars else global_of(self._function, name)
        return found is getattr(builtins, name) and getattr(found, "__module__", "") == "builtins"


class _Replacer(ast.NodeTransformer):
    def __init__(self, replacements: dict[ast.AST, ast.AST | list[ast.stmt]]) -> None:
        self._replacements = replacements

    def visit(self, node: ast.AST) -> Any:
        new = self._replacements.get(node)
        if isinstance(new, list):
            return list(map(self.visit, new))
        if new is None:
            return self.generic_visit(node)
        for part in ast.walk(new):
            ast.copy_location(part, node)
        return new


def _name(number: int) -> str:
    return f"_fold{number}"


def _evaluated(node: ast.expr, known: dict[str, Any]) -> Any:
    """0, a term, or `None` for anything else."""
    match node:
        case ast.Name(name):
            return known.get(name)
        case ast.BinOp(left, ast.Add(), right) if _evaluated(left, known) == 0:
            return _evaluated(right, known)
    return 0 if ast.unparse(node) == "0" else None
