"""Proving that a mapper does the same for several lines of ASCII, joined by their endings, as for each in turn.

That holds if it only loops over words, which end at any white space, and if whatever it first does to the line keeps
white space and does not look across it. Native code is faster on long texts.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from re import _compiler, _parser  # type: ignore[attr-defined]
from types import FunctionType
from typing import Any

from sengi.compiler import source
from sengi.compiler.liveness import assigned_in, names_in, read_from_before
from sengi.compiler.outer_values import OuterValues
from sengi.compiler.tallying import left_to_write

_SPACES = "".join(filter(str.isspace, map(chr, [*range(0xA1), 0x1680, *range(0x2000, 0x2060), 0x3000])))
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")


def takes_paragraphs(call: Any) -> bool:
    function = getattr(call, "__func__", call)
    tree = source.tree_of(function) if isinstance(function, FunctionType) else None
    if not isinstance(tree, ast.FunctionDef) or len(names := source.plain_parameters(tree)) != 3 + (call != function):
        return False
    before, loop = tree.body[ast.get_docstring(tree) is not None : -1], tree.body[-1]
    if not isinstance(loop, ast.For) or not isinstance(loop.target, ast.Name) or loop.orelse:
        return False
    variables = assigned_in(tree.body) | set(names[-3:-1])
    if variables & read_from_before(loop.body, names_in([loop.target])) or variables & {*names[:-3], names[-1]}:
        return False
    if any(isinstance(node, ast.Break | ast.Return | ast.Nonlocal | ast.Global) for node in ast.walk(loop)):
        return False
    proof = _Proof(OuterValues(call), names[-2])
    return all(map(proof.follows, before)) and proof.are_words(loop.iter)


class _Proof:
    def __init__(self, outer: OuterValues, line: str) -> None:
        self._value = outer.of
        self._texts = {line}
        self._words: set[str] = set()

    def follows(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name not in self._words and self._is_text(value):
                self._texts.add(name)
            case ast.Assign([ast.Name(name)], value) if name not in self._texts and self.are_words(value):
                self._words.add(name)
            case _:
                return False
        return True

    def are_words(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name in self._words
            case ast.IfExp(test, first, second):
                return type(self._value(test)) is bool and self.are_words(first) and self.are_words(second)
            case ast.Call(helper, [items], []) if self._value(helper) is left_to_write:
                return self.are_words(items)
            case ast.Call(ast.Attribute(text, "split"), [], []):
                return self._is_text(text)
        match self._regex_call(node, "findall"):
            case pattern, [text]:
                return _stays_in_words(pattern) and self._is_text(text)
        return False

    def _is_text(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name in self._texts
            case ast.Call(ast.Attribute(text, "lower" | "upper" | "strip" | "lstrip" | "rstrip"), [], []):
                return self._is_text(text)
            case ast.Call(ast.Attribute(text, "replace"), [ast.Constant(str(old)), ast.Constant(str())], []):
                return old.split() == [old] and self._is_text(text)
            case ast.Call(ast.Attribute(text, "translate"), [given], []) if type(table := self._value(given)) is dict:
                return table.keys().isdisjoint(map(ord, _SPACES)) and self._is_text(text)
        match self._regex_call(node, "sub"):
            case pattern, [ast.Constant(str(new)), text]:
                return (_stays_in_words(pattern) or (new.isspace() and _is_one_class(pattern))) and self._is_text(text)
        return False

    def _regex_call(self, node: ast.expr, name: str) -> tuple[Any, list[ast.expr]] | None:
        """The parsed pattern, and the other arguments."""
        match node:
            case ast.Call(function, [given, *others], []) if self._value(function) is getattr(re, name):
                pattern = self._value(given)
            case ast.Call(ast.Attribute(given, attribute), others, []) if attribute == name:
                pattern = self._value(given) if type(self._value(given)) is re.Pattern else None
            case _:
                return None
        try:
            compiled = re.compile(pattern)
        except Exception:  # the mapper will raise it, with its record
            return None
        return (_parser.parse(compiled.pattern, compiled.flags), others) if type(compiled.pattern) is str else None


def _stays_in_words(pattern: Any) -> bool:
    """Whether each match has some characters, none of them white space, and depends on none beyond its word."""
    for name, item in _leaves(pattern):
        if name == "AT" and str(item[1]) == "AT_BOUNDARY":
            continue
        if name not in _ONE_CHARACTER or _compiler.compile(_parser.SubPattern(pattern.state, [item])).search(_SPACES):
            return False
    return bool(pattern.getwidth()[0])


def _is_one_class(pattern: Any) -> bool:
    """As `[^a-z]` and `\\W+` are."""
    if len(pattern) == 1 and str(pattern[0][0]) == "MAX_REPEAT" and pattern[0][1][:2] == (1, _parser.MAXREPEAT):
        pattern = pattern[0][1][2]
    return len(pattern) == 1 and str(pattern[0][0]) in _ONE_CHARACTER


def _leaves(items: Any) -> Iterator[tuple[str, Any]]:
    for item in items:
        name, argument = str(item[0]), item[1]
        if name in _REPEATS or (name == "SUBPATTERN" and not argument[1] | argument[2]):  # and so has no flags
            yield from _leaves(argument[-1])
        elif name == "BRANCH":
            yield from _leaves(one for branch in argument[1] for one in branch)
        else:
            yield name, item
