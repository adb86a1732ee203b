"""One method for each kind of statement. Any other kind is left to CPython."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from sengi.compiler.front import scopes
from sengi.compiler.front.expressions import Expressions
from sengi.compiler.front.flow import Consumer, Handler, Join, Name
from sengi.compiler.guards import MISSING, loaded_module
from sengi.compiler.primitives import Bail
from sengi.compiler.runtime import lists
from sengi.compiler.values import NONE, UNBOUND, Known, Unsupported, Value

_RAISED_NATIVELY = (Exception, ValueError, TypeError, KeyError, IndexError, LookupError, RuntimeError, AssertionError)


class Statements(Expressions):
    def run(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            with self.at(node):
                if not (lower := getattr(self, f"_on_{type(node).__name__}", None)):
                    raise Unsupported("this kind of statement is not compiled")
                lower(node)

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(id=name):
                self.bind(self.frame, name, value)
            case ast.Attribute(value=owner, attr=name):
                self.set_attribute(self.evaluate(owner), name, value)
            case ast.Subscript(value=owner, slice=index):
                self._set_item(self.evaluate(owner), self.evaluate(index), value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                items = self._unpack_around(value, [isinstance(one, ast.Starred) for one in targets])
                for one, item in zip(targets, items, strict=True):
                    self._assign(one.value if isinstance(one, ast.Starred) else one, item)

    def _unpack_around(self, value: Value, are_stars: list[bool]) -> Sequence[Value]:
        if any(are_stars):
            before = are_stars.index(True)
            value = self.call(Known(lists.unpacked_around), [value, Known(before), Known(len(are_stars) - before - 1)])
        return self.unpack(value, len(are_stars))

    def _set_item(self, owner: Value, index: Value, value: Value) -> None:
        if isinstance(owner, Known):
            raise Unsupported(f"this changes a {type(owner.value).__name__} from outside the function")
        self.call_method(owner, "__setitem__", [index, value])

    def _carried(self, loop: ast.For | ast.While) -> frozenset[Name]:
        """The variables that may change from one turn of a loop to the next."""
        names = frozenset((self.frame, name) for name in scopes.assigned_names(loop))
        return names | self.frame.consumer.assigns if self.frame.consumer and scopes.yields(loop) else names

    def _turn(self, body: Sequence[ast.stmt], done: Join) -> None:
        """One turn of a loop's body."""
        frame, again = self.frame, self.join()
        frame.loops.append((done, again))
        try:
            again.path(partial(self.run, body))
        finally:
            frame.loops.pop()
        again.resume()

    def _on_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.YieldFrom) and self.frame.consumer:
            self.iterate(self.looked_through(node.value.value), self.frame.consumer)
        else:
            self.evaluate(node.value)

    def _on_Pass(self, node: ast.stmt) -> None:
        pass

    _on_Global = _on_Nonlocal = _on_Pass  # assigning to such a name is what is refused

    def _on_Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        value = self.escape(value) if len(node.targets) > 1 else value
        for target in node.targets:
            self._assign(target, value)

    def _on_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign(node.target, self.evaluate(node.value))

    def _on_AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: Value) -> Value:
            return self.binary(type(node.op), old, self.evaluate(node.value), in_place=True)

        if isinstance(target := node.target, ast.Name):
            self._assign(target, updated(self.evaluate(target)))
        elif isinstance(target, ast.Attribute):
            owner = self.evaluate(target.value)
            self.set_attribute(owner, target.attr, updated(self.attribute(owner, target.attr)))
        else:
            owner, index = self.evaluate(target.value), self.evaluate(target.slice)
            self._set_item(owner, index, NONE if isinstance(owner, Known) else updated(self.subscript(owner, index)))

    def _on_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript) or isinstance(target.slice, ast.Slice):
                raise Unsupported("del is compiled for one item of a list")
            self.call_method(self.evaluate(target.value), "__delitem__", [self.evaluate(target.slice)])

    def _on_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, package = self._module(alias.name), alias.name.partition(".")[0]
            self.bind(self.frame, alias.asname or package, module if alias.asname else self._module(package))

    def _on_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            member = self.attribute(self._module("." * node.level + (node.module or "")), alias.name)
            self.bind(self.frame, alias.asname or alias.name, member)

    def _module(self, name: str) -> Value:
        module = self.derive(loaded_module, [self.frame.function, Known(name)])
        if self.constant(module) is MISSING:
            raise Unsupported(f"{name} has not been imported yet")
        return module

    def _on_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.bind(self.frame, node.name, self._on_Lambda(node))

    def _on_Return(self, node: ast.Return) -> None:
        self.frame.returns.arrive(self.evaluate(node.value) if node.value else NONE)

    def _on_If(self, node: ast.If) -> None:
        is_rare = isinstance(node.body[0], ast.Raise)
        self.fork(
            self.test(node.test),
            partial(self.run, node.body),
            partial(self.run, node.orelse),
            False if is_rare else None,
        )

    def _on_Match(self, node: ast.Match) -> None:
        subject, done = self.escape(self.evaluate(node.subject)), self.join()

        def attempt(case: ast.match_case, missed: Join) -> None:
            for name, value in self._captures(case.pattern, subject, missed):
                self.bind(self.frame, name, value)
            if case.guard:
                self.fork(self.test(case.guard), lambda: None, missed.arrive)
            self.run(case.body)

        def each_case() -> None:
            for case in node.cases:
                done.path(partial(attempt, case, missed := self.join()))
                missed.resume()

        done.path(each_case)
        done.resume()

    def _captures(self, pattern: ast.pattern, subject: Value, missed: Join) -> list[tuple[str, Value]]:
        """Carries on if the subject matches, with what is to be bound."""
        match pattern:
            case ast.MatchAs(inner, name):
                captures = self._captures(inner, subject, missed) if inner else []
                return [*captures, (name, subject)] if name else captures
            case ast.MatchStar(name):
                return [(name, subject)] if name else []
            case ast.MatchSequence(parts):
                stars = [isinstance(part, ast.MatchStar) for part in parts]
                size = Known(stars.count(False)), Known(any(stars))
                self.fork(self.call(Known(lists.is_sequence_of), [subject, *size]), lambda: None, missed.arrive)
                items = zip(parts, self._unpack_around(subject, stars), strict=True)
                return [capture for part, item in items for capture in self._captures(part, item, missed)]
        self.fork(self._is_literal(pattern, subject), lambda: None, missed.arrive)
        return []

    def _is_literal(self, pattern: ast.pattern, subject: Value) -> Value:
        match pattern:
            case ast.MatchValue(value):
                return self.compare(ast.Eq, subject, self.evaluate(value))
            case ast.MatchSingleton(constant):
                return self.compare(ast.Is, subject, Known(constant))
            case ast.MatchOr([first, *rest]):
                others = partial(self._is_literal, ast.MatchOr(rest), subject)
                return self.fork(self._is_literal(first, subject), lambda: Known(True), others)
            case ast.MatchOr([]):
                return Known(False)
        raise Unsupported("match is compiled for values, sequences and names, and | for values")

    def _on_Assert(self, node: ast.Assert) -> None:
        if __debug__:
            self.fork(
                self.test(node.test), lambda: None, partial(self.fail, Bail if node.msg else AssertionError), True
            )

    def _on_While(self, node: ast.While) -> None:
        done = self.join()

        def finish() -> None:
            self.run(node.orelse)
            done.arrive()

        def turn() -> None:
            self.fork(self.test(node.test), partial(self._turn, node.body, done), finish)

        done.path(lambda: self.loop(self._carried(node), turn))
        done.resume()

    def _on_For(self, node: ast.For) -> None:
        source, frame, done = self.looked_through(node.iter), self.frame, self.join()
        handlers, loops, trail = frame.handlers, frame.loops.copy(), self.trail.copy()

        def take(item: Value) -> None:
            # The body belongs to this frame as it was at the `for`, whichever generator is running.
            outer = self.frame, frame.handlers, frame.loops, self.trail
            site = self.trail[len(trail) :]
            self.frame, frame.handlers, frame.loops = frame, handlers, loops.copy()
            self.trail = [*trail, *((frame, step) for _, step in site), (frame, node)]
            try:
                step = self.join()
                step.path(lambda: self._assign_and_turn(node, item, done))
                step.resume()
            finally:
                self.frame, frame.handlers, frame.loops, self.trail = outer

        def whole() -> None:
            self.iterate(source, Consumer(take, self._carried(node)))
            self.run(node.orelse)

        done.path(whole)
        done.resume()

    def _assign_and_turn(self, node: ast.For, item: Value, done: Join) -> None:
        with self.at(node.target):
            self._assign(node.target, item)
        self._turn(node.body, done)

    def _on_Break(self, node: ast.Break) -> None:
        self.frame.loops[-1][0].arrive()

    def _on_Continue(self, node: ast.Continue) -> None:
        self.frame.loops[-1][1].arrive()

    def _on_Raise(self, node: ast.Raise) -> None:
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        error = self.constant(self.evaluate(raised)) if raised and not node.cause else Bail
        if not self.frame.is_native and not any(error is kind for kind in _RAISED_NATIVELY):
            self.fail(Bail)
        if isinstance(node.exc, ast.Call):
            self._listed(node.exc.args)
        self.fail(Bail if isinstance(node.exc, ast.Call) and node.exc.keywords else error)

    def _on_Try(self, node: ast.Try) -> None:
        if node.finalbody:
            raise Unsupported("finally is not compiled")
        frame, outer, done = self.frame, self.frame.handlers, self.join()
        caught = [(clause, self._errors_of(clause), self.join()) for clause in node.handlers]

        def body() -> None:
            frame.handlers = outer + [self._handler(errors, join) for _, errors, join in reversed(caught)]
            self.run(node.body)
            frame.handlers = outer
            self.run(node.orelse)

        def handle(clause: ast.ExceptHandler, join: Join) -> None:
            join.resume()
            if clause.name:  # native code has no exception object, so reading this bails out
                self.names[frame, clause.name] = UNBOUND
            self.run(clause.body)
            if clause.name:
                self.names[frame, clause.name] = UNBOUND

        done.path(body)
        for clause, _, join in caught:
            done.path(partial(handle, clause, join))
        done.resume()

    def _errors_of(self, clause: ast.ExceptHandler) -> tuple[type, ...]:
        named = self.evaluate(clause.type) if clause.type else Known(BaseException)
        errors = tuple(map(self.constant, self.items_of(named) if self.type_of(named) is tuple else [named]))
        if not all(isinstance(error, type) and issubclass(error, BaseException) for error in errors):
            raise Unsupported("except needs exception classes")
        return errors

    def _handler(self, errors: tuple[type, ...], join: Join) -> Handler:
        sees_bail = self.frame.is_native
        return Handler(lambda error: issubclass(error, errors) and (sees_bail or error is not Bail), lambda _: join)
