"""The syntax tree of a loaded function, accepted only if it compiles to that very function."""

from __future__ import annotations
import __future__

import ast
import copy
import linecache
import warnings
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from types import CellType, CodeType, FunctionType, MappingProxyType
from typing import Any
from weakref import WeakKeyDictionary

from sengi.compiler.guards import code_fingerprint

FunctionTree = ast.FunctionDef | ast.Lambda

rewritten: WeakKeyDictionary[FunctionType, FunctionTree] = WeakKeyDictionary()
"""Functions that were made from a tree, and so have no source."""

_SEES_VARIABLES = {"locals", "globals", "vars", "eval", "exec", "dir", "breakpoint", "_getframe", "currentframe"}


def tree_of(function: FunctionType) -> FunctionTree | None:
    """`None` if there is no source, or if it has changed since the function was loaded."""
    if function in rewritten:
        return rewritten[function]
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    for statement, node in _functions(text).get(code.co_firstlineno, ()):
        if getattr(node, "name", "<lambda>") == code.co_name and _compiles_to(code, node, statement, text):
            return node
    return None


@cache
def library_tree(function: FunctionType) -> ast.FunctionDef:
    """Of a function in the run-time dialect. Only its own lines are parsed, since most of the library goes unused."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)[code.co_firstlineno - 1 :]
    last = max(end for _, end, *_ in code.co_positions() if end) - code.co_firstlineno
    indent = len(lines[0]) - len(lines[0].lstrip())
    end = next((at for at in range(last + 1, len(lines)) if lines[at][: indent + 1].strip()), len(lines))
    tree = ast.parse("".join(line[indent:] or "\n" for line in lines[:end])).body[0]
    assert isinstance(tree, ast.FunctionDef) and tree.name == code.co_name, f"{code.co_filename} has changed"
    return tree


def editable_tree(function: FunctionType, prefix: str) -> ast.FunctionDef | None:
    """A copy of its tree, unless it could notice being rewritten with new names that start with `prefix`."""
    tree = tree_of(function)
    return copy.deepcopy(tree) if isinstance(tree, ast.FunctionDef) and not notices_edits(tree, prefix) else None


def notices_edits(tree: ast.AST, prefix: str) -> bool:
    names = (getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(tree))
    return any(is_private(name) or name in _SEES_VARIABLES or name.startswith(prefix) for name in names)


def statements_at(text: str, place: ast.AST) -> list[ast.stmt]:
    """New statements, for which a traceback shows `place`."""
    statements = ast.parse(text).body
    for node in (node for statement in statements for node in ast.walk(statement)):
        ast.copy_location(node, place)
    return statements


def function_like(
    original: FunctionType, tree: ast.FunctionDef, more: Mapping[str, Any] = MappingProxyType({})
) -> FunctionType:
    """A function from a tree, which sees the original's file, globals and closure, and `more`."""
    code, tree.decorator_list = original.__code__, []
    cells = dict(zip(code.co_freevars, original.__closure__ or (), strict=True))
    cells |= {name: CellType(value) for name, value in more.items()}
    outer: Any = ast.parse(f"def outer({', '.join(cells)}): pass")
    outer.body[0].body = [tree] if tree.name in cells else [ast.Global([tree.name]), tree]  # `map` may call `map`
    module = compile(ast.fix_missing_locations(outer), code.co_filename, "exec", dont_inherit=True)
    made = next(one for one in nested_code(next(nested_code(module))) if one.co_name == tree.name)
    closure = tuple(cells[name] for name in made.co_freevars)
    rewritten[function := FunctionType(made, original.__globals__, None, original.__defaults__, closure)] = tree
    return function


def plain_parameters(tree: ast.FunctionDef) -> list[str]:
    """None at all if any is not an ordinary one."""
    is_plain = not (tree.args.vararg or tree.args.kwarg or tree.args.kwonlyargs or tree.args.posonlyargs)
    return [one.arg for one in tree.args.args] if is_plain else []


def nested_code(code: CodeType) -> Iterator[CodeType]:
    for literal in code.co_consts:
        if isinstance(literal, CodeType):
            yield literal
            yield from nested_code(literal)


def is_private(name: str) -> bool:
    """Whether CPython renames it inside a class, so that the tree does not show the real name."""
    return name.startswith("__") and not name.endswith("__")


@lru_cache(64)
def _functions(text: str) -> dict[int, list[tuple[ast.stmt, FunctionTree]]]:
    """Each function in a file, with the top-level statement that holds it, by first line."""
    found: dict[int, list[tuple[ast.stmt, FunctionTree]]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except (SyntaxError, ValueError):
        statements = []
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, FunctionTree):
                found.setdefault(_first_line(node), []).append((statement, node))
    return found


def _first_line(node: FunctionTree) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


@lru_cache(256)
def _compiles_to(code: CodeType, node: FunctionTree, statement: ast.stmt, text: str) -> bool:
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    # Bytecode depends on which names the module imports, and a notebook compiles one statement at a time.
    for body in ([*_imports(text), statement], [statement]):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = compile(ast.Module(body, []), code.co_filename, "exec", flags, dont_inherit=True)
        except SyntaxError:
            continue
        for candidate in nested_code(module):
            if _is_code_of(candidate, node) and code_fingerprint(candidate) == code_fingerprint(code):
                return True
    return False


@lru_cache(64)
def _imports(text: str) -> list[ast.stmt]:
    """The import statements that run at module level."""
    with warnings.catch_warnings(action="ignore"):
        pending: list[ast.AST] = list(ast.parse(text).body)
    found: list[ast.stmt] = []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            found += [] if getattr(node, "module", "") == "__future__" else [node]
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            pending += ast.iter_child_nodes(node)
    return found


def _is_code_of(code: CodeType, node: FunctionTree) -> bool:
    if isinstance(node, ast.FunctionDef):
        return code.co_name == node.name and code.co_firstlineno == _first_line(node)
    # Several lambdas may share a line, so match by where the body stands.
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    places = [(line, column) for line, _, column, last in code.co_positions() if line and column and last]
    return code.co_name == "<lambda>" and bool(places) and all(start <= place < end for place in places[:-1] or places)
