"""From an entry point in the run-time dialect to a `Program`."""

from __future__ import annotations

import sys
from collections.abc import Collection, Hashable
from importlib import import_module
from types import FunctionType
from typing import Any

from sengi.compiler import ir, llvm
from sengi.compiler.front import scopes
from sengi.compiler.front.flow import Frame, Handler
from sengi.compiler.front.shapes import Restart
from sengi.compiler.front.statements import Statements
from sengi.compiler.guards import Roots
from sengi.compiler.program import ENTRY, Note, Program
from sengi.compiler.runtime import MODULES
from sengi.compiler.source import library_tree
from sengi.compiler.values import Composite, Known, Scalar

FINISHED, EFFECT = "finished", "effect"
"""What an entry point marks: that a record can get to its end natively, and that it can have done something."""

_MOST_RESTARTS = 60
_STACK_FRAMES = 12_000


def build(entry: str, roots: Roots, varying: Collection[str]) -> Program:
    """Compile `module:function`, whose parameters are each a `Layout` or a word, and which returns a word."""
    for name in MODULES:
        import_module(f"sengi.compiler.runtime.{name}")
    module, _, name = entry.partition(":")
    function = getattr(import_module(module), name)
    hints: dict[Hashable, Any] = {}
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _STACK_FRAMES))
    try:
        for _ in range(_MOST_RESTARTS):
            code = Statements(hints, roots, varying)
            try:
                _lower(code, function)
                break
            except Restart:
                continue
            except RecursionError:
                return _given_up(code, "the function is too deeply nested to compile")
        else:
            return _given_up(code, "the types of the function's variables do not settle")
    finally:
        sys.setrecursionlimit(limit)
    notes = tuple(dict.fromkeys(code.notes))
    is_useful = not roots.get("call") or (FINISHED in code.marks and (EFFECT in code.marks or not notes))
    compiled = llvm.compile_module(str(code.module)) if is_useful else b""
    return Program(compiled, frozenset(code.module.imports), tuple(code.guards.values()), tuple(code.slots), notes)


def _given_up(code: Statements, reason: str) -> Program:
    return Program(b"", frozenset(), tuple(code.guards.values()), (), (Note(reason),))


def _lower(code: Statements, function: FunctionType) -> None:
    tree = library_tree(function)
    types = scopes.parameter_types(tree).values()
    code.function = ir.Function(ENTRY, ["i64"] * len(types), exported=True)
    code.function.return_type = "i64"
    code.module.functions.append(code.function)
    code.frame = Frame(tree, Known(function), None, 0)
    returns, failed = code.join(), code.join()
    code.frame.handlers = [Handler(lambda _: True, lambda _: failed)]
    words = [Scalar(int, parameter) for parameter in code.function.parameters]
    arguments = [
        word if name == "int" else Composite(function.__globals__[name], [word])
        for name, word in zip(types, words, strict=True)
    ]
    returns.path(lambda: code.call(Known(function), arguments))
    assert not failed, f"{function.__name__} lets an exception out: {code.notes}"
    result = returns.resume()
    code.function.do(f"ret i64 {code.operand(result, int)}")
