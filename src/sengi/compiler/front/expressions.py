"""One method for each kind of expression. Any other kind is left to CPython."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from sengi.compiler.front import scopes
from sengi.compiler.front.calls import Closure, Named
from sengi.compiler.front.flow import Frame
from sengi.compiler.front.operators import Operators
from sengi.compiler.guards import is_constant
from sengi.compiler.runtime import functions, lists, strings, tables
from sengi.compiler.source import is_private
from sengi.compiler.values import NONE, Composite, Known, Unsupported, Value


class Expressions(Operators):
    def evaluate(self, node: ast.expr) -> Value:
        with self.at(node):
            if not (lower := getattr(self, f"_on_{type(node).__name__}", None)):
                raise Unsupported("this kind of expression is not compiled")
            value: Value = lower(node)
            return value

    def test(self, node: ast.expr) -> Value:
        """The truth of an expression, without building the value of an `and` or an `or`."""
        if isinstance(node, ast.BoolOp):
            return self._test_all(node.values, isinstance(node.op, ast.And))
        with self.at(node):
            return self.truth(self.evaluate(node))

    def looked_through(self, node: ast.expr, may_be_set: bool = False) -> Value:
        """Something that is only iterated or searched. A list written out there need not be built."""
        is_constant_set = (
            may_be_set and isinstance(node, ast.Set) and all(isinstance(one, ast.Constant) for one in node.elts)
        )
        if isinstance(node, ast.List) or (is_constant_set and isinstance(node, ast.Set)):
            items = self._on_Tuple(node)
            return Known(frozenset(self.constant(items))) if is_constant_set and isinstance(items, Known) else items
        return self.evaluate(node)

    def _test_all(self, nodes: Sequence[ast.expr], is_and: bool) -> Value:
        first = self.test(nodes[0])
        if len(nodes) == 1:
            return first
        rest, decided = partial(self._test_all, nodes[1:], is_and), lambda: Known(not is_and)
        return self.fork(first, rest, decided) if is_and else self.fork(first, decided, rest)

    def _listed(self, nodes: Sequence[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            values += (
                self.items_of(self.evaluate(node.value)) if isinstance(node, ast.Starred) else [self.evaluate(node)]
            )
        return values

    def _on_Constant(self, node: ast.Constant) -> Value:
        return Known(node.value)

    def _on_Name(self, node: ast.Name) -> Value:
        if is_private(node.id):
            raise Unsupported("names that start with two underscores are not compiled")
        frame: Frame | None = self.frame
        while frame and node.id not in frame.locals:
            frame = None if node.id in scopes.declared_global(frame.tree) else frame.parent
        return self.local(frame, node.id) if frame else self.global_named(self.frame.function, node.id)

    def _on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        if ".0" in self.frame.locals:
            raise Unsupported(":= inside a comprehension is not compiled")
        value = self.escape(self.evaluate(node.value))
        self.bind(self.frame, node.target.id, value)
        return value

    def _on_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.evaluate(node.value), node.attr)

    def _on_Subscript(self, node: ast.Subscript) -> Value:
        owner, index = self.evaluate(node.value), node.slice
        if isinstance(index, ast.Slice):
            bounds = [self.evaluate(bound) if bound else NONE for bound in (index.lower, index.upper, index.step)]
            return self.sliced(owner, *bounds)
        return self.subscript(owner, self.evaluate(index))

    def _on_Call(self, node: ast.Call) -> Value:
        callee = self.evaluate(node.func)
        match node:
            case ast.Call(_, [ast.Starred(items)], []) if count := len(self.fields_of(callee)):
                args = self.items_of(self.call(Known(lists.spread), [self.evaluate(items), Known(count)]))
            case ast.Call(_, [ast.Starred(ast.ListComp() | ast.GeneratorExp() as rows)], []) if (
                isinstance(callee, Known) and self.constant(callee) is zip
            ):
                return self.call(Known(functions.transposed), [self.evaluate(rows)])
            case _:
                args = self._listed(node.args)
        keywords: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, Composite) and isinstance(value.kind, Named) and len(node.keywords) == 1:
                keywords.update(zip(value.kind.names, value.parts, strict=True))
            else:
                raise Unsupported("** is compiled only for passing **kwargs on")
        return self.call(callee, args, keywords)

    def _on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.negate(self.test(node.operand))
        return self.unary(type(node.op), self.evaluate(node.operand))

    def _on_BinOp(self, node: ast.BinOp) -> Value:
        return self.binary(type(node.op), self.evaluate(node.left), self.evaluate(node.right))

    def _on_BoolOp(self, node: ast.BoolOp, at: int = 0) -> Value:
        value = self.evaluate(node.values[at])
        if at + 1 == len(node.values):
            return value
        rest = partial(self._on_BoolOp, node, at + 1)
        if isinstance(node.op, ast.And):
            return self.fork(self.truth(value), rest, lambda: value)
        return self.fork(self.truth(value), lambda: value, rest)

    def _on_Compare(self, node: ast.Compare, at: int = 0, left: Value | None = None) -> Value:
        left = left or self.evaluate(node.left)
        op, is_last = type(node.ops[at]), at + 1 == len(node.ops)
        is_search = is_last and op in (ast.In, ast.NotIn)
        right = self.looked_through(node.comparators[at], True) if is_search else self.evaluate(node.comparators[at])
        result = self.compare(op, left, right)
        return (
            result
            if is_last
            else self.fork(result, partial(self._on_Compare, node, at + 1, right), lambda: Known(False))
        )

    def _on_IfExp(self, node: ast.IfExp) -> Value:
        return self.fork(self.test(node.test), partial(self.evaluate, node.body), partial(self.evaluate, node.orelse))

    def _on_Tuple(self, node: ast.Tuple | ast.List | ast.Set) -> Value:
        items = self._listed(node.elts)
        known = [item.value for item in items if isinstance(item, Known) and not _varies(item)]
        are_types = self.frame.is_native and all(isinstance(value, type) for value in known)
        if len(known) == len(items) and (are_types or all(map(is_constant, known))):
            return Known(tuple(map(self.constant, items)))
        return Composite(tuple, items if self.frame.is_native else [self.escape(item) for item in items])

    def _on_List(self, node: ast.List) -> Value:
        return self.call(Known(lists.list_of), [Composite(tuple, self._listed(node.elts))])

    def _on_Set(self, node: ast.Set) -> Value:
        return self.call(Known(tables.set_display), [Composite(tuple, self._listed(node.elts))])

    def _on_Dict(self, node: ast.Dict) -> Value:
        pairs = []
        for key, value in zip(node.keys, node.values, strict=True):
            if not key:
                raise Unsupported("** in a dictionary is not compiled")
            pairs.append(Composite(tuple, [self.evaluate(key), self.evaluate(value)]))
        return self.call(Known(tables.dict_of), [Composite(tuple, pairs)])

    def _on_GeneratorExp(self, node: scopes.Comprehension) -> Value:
        if any(clause.is_async for clause in node.generators):
            raise Unsupported("async is not compiled")
        closure = Closure(scopes.as_generator(node), self.frame.function, self.frame, (".0",))
        source = self.looked_through(node.generators[0].iter)
        self._check_iterable(source)
        return Composite(closure, [source])

    def _on_ListComp(self, node: ast.ListComp) -> Value:
        return self.call(Known(lists.list_of), [self._on_GeneratorExp(node)])

    def _on_SetComp(self, node: ast.SetComp) -> Value:
        return self.call(Known(tables.set_of), [self._on_GeneratorExp(node)])

    def _on_DictComp(self, node: ast.DictComp) -> Value:
        return self.call(Known(tables.dict_of), [self._on_GeneratorExp(node)])

    def _on_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> Value:
        if node.args.defaults or node.args.kw_defaults or getattr(node, "decorator_list", None):
            raise Unsupported("a nested function with defaults or decorators is not compiled")
        return Composite(Closure(node, self.frame.function, self.frame), [])

    def _on_JoinedStr(self, node: ast.JoinedStr) -> Value:
        pieces = self._listed(node.values)
        if all(isinstance(piece, Known) for piece in pieces):
            return Known("".join(map(self.constant, pieces)))
        return self.call(Known(strings.concatenate), [Composite(tuple, pieces)])

    def _on_FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        spec = self.evaluate(node.format_spec) if node.format_spec else Known("")
        if node.conversion >= 0:
            value = self.call(Known({"s": str, "r": repr, "a": ascii}[chr(node.conversion)]), [value])
        return self.call(Known(format), [value, spec])

    def _on_Yield(self, node: ast.Yield) -> Value:
        assert self.frame.consumer
        self.frame.consumer.take(self.evaluate(node.value) if node.value else NONE)
        return NONE

    def _check_iterable(self, source: Value) -> None:
        """CPython refuses at once what cannot be iterated, although the generator may never be started."""

        def check(one: Value) -> None:
            if self.type_of(one) in (type(None), int, float, bool):
                self.fail(TypeError)

        if not self.frame.is_native:
            self.cases([source], check)


def _varies(value: Value) -> bool:
    return bool(value.origin and value.origin.varies)
