"""Branches, loops, exceptions and bail-outs."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

from sengi.compiler import ir
from sengi.compiler.front import scopes
from sengi.compiler.front.shapes import Restart, Shapes
from sengi.compiler.primitives import Bail, ItemShape
from sengi.compiler.program import Note
from sengi.compiler.source import FunctionTree
from sengi.compiler.values import (
    NONE,
    UNBOUND,
    Known,
    PathEnded,
    Scalar,
    Union,
    Unsupported,
    Value,
    options_of,
    scalar_kinds,
    with_registers,
)

Name = tuple["Frame", str]
Names = dict[Name, Value]


class Handler(NamedTuple):
    catches: Callable[[type[BaseException]], bool]
    join: Callable[[type[BaseException]], Join]


class Frame:
    """One call of a function that is being written out in its caller."""

    def __init__(self, tree: FunctionTree, function: Known, parent: Frame | None, number: int) -> None:
        self.tree = tree
        self.function = function
        """The function whose globals and closure this sees."""
        self.parent = parent
        """For a nested function or a comprehension, the frame whose locals it sees."""
        self.number = number
        self.is_native = is_native(function.value)
        self.locals = scopes.local_names(tree)
        self.handlers: list[Handler] = []
        self.loops: list[tuple[Join, Join]] = []  # where `break` and `continue` go
        self.returns: Join
        self.consumer: Consumer | None = None


class Consumer(NamedTuple):
    """The body of a `for` over a generator. It is written out at each `yield`."""

    take: Callable[[Value], None]
    assigns: frozenset[Name]


def is_native(function: Any) -> bool:
    """Whether it is a function of Sengi's that is only ever compiled."""
    names = function.__globals__ if isinstance(function, FunctionType) else {}
    return bool(names.get("IS_NATIVE")) and names["__name__"].startswith("sengi.")


class Join:
    """A point where paths meet. Each brings its variables and one value."""

    def __init__(self, code: Flow) -> None:
        self._code = code
        self._newest_frame = code.frames_made
        self._paths: list[tuple[ir.Block, Names, Value]] = []

    def __bool__(self) -> bool:
        return bool(self._paths)

    def sibling(self) -> Join:
        """A new point that keeps the same variables as this one."""
        other = Join(self._code)
        other._newest_frame = self._newest_frame
        return other

    def arrive(self, value: Value = NONE) -> NoReturn:
        names = {name: bound for name, bound in self._code.names.items() if name[0].number <= self._newest_frame}
        self._paths.append((self._code.function.block, names, value))
        raise PathEnded

    def path(
        self, lower: Callable[[], Value | None], block: ir.Block | None = None, names: Names | None = None
    ) -> None:
        """Follow one path, from here or from the given point."""
        code = self._code
        code.function.block = block or code.function.block
        code.names = code.names if names is None else names.copy()
        code.attempt(lambda: self.arrive(lower() or NONE))

    def resume(self) -> Value:
        """Carry on from where the paths meet."""
        code = self._code
        if not self._paths:
            raise PathEnded
        if len(self._paths) == 1:
            code.function.block, code.names, value = self._paths[0]
            return value
        meeting = code.function.new_block()
        every_name = dict.fromkeys(name for _, names, _ in self._paths for name in names)
        try:
            code.names = {
                name: self._merge([names.get(name, UNBOUND) for _, names, _ in self._paths], meeting)
                for name in every_name
            }
            return self._merge([value for *_, value in self._paths], meeting)
        finally:
            for block, *_ in self._paths:
                code.function.block = block
                code.function.jump(meeting)
            code.function.block = meeting

    def _merge(self, values: Sequence[Value], meeting: ir.Block) -> Value:
        code, shape = self._code, values[0]
        if all(value is shape for value in values):
            return shape
        for value in values[1:]:
            shape = code.widen(shape, value)
        columns = []
        for (code.function.block, *_), value in zip(self._paths, values, strict=True):
            columns.append(code.registers(value, shape))
        code.function.block = meeting
        merged = []
        for kind, *operands in zip(scalar_kinds(shape), *columns, strict=True):
            sources = ", ".join(f"[{one}, %{path[0].label}]" for one, path in zip(operands, self._paths, strict=True))
            same = len(set(operands)) == 1
            merged.append(operands[0] if same else code.function.emit(f"phi {ir.TYPES[kind]} {sources}"))
        return with_registers(shape, iter(merged))


class Flow(Shapes):
    frame: Frame

    def __init__(self, hints: dict[Hashable, Any]) -> None:
        self.module = ir.Module()
        self.names: Names = {}
        self.frames_made = 0
        self.notes: list[Note] = []
        self.marks: set[str] = set()
        self.trail: list[tuple[Frame, ast.AST]] = []
        """The nodes being lowered, outermost first."""
        self.hints = hints

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        self.trail.append((self.frame, node))
        try:
            yield
        except Unsupported as error:
            if len(error.args) == 1:
                error.args = (*error.args, self.note(error.args[0]))
            raise
        finally:
            self.trail.pop()

    def attempt(self, lower: Callable[[], object]) -> None:
        """Follow a path to its end. If it meets something unsupported, make that a bail-out."""
        frame, handlers = self.frame, self.frame.handlers
        try:
            try:
                lower()
            except Unsupported as error:
                self.notes.append(error.args[1] if len(error.args) > 1 else self.note(error.args[0]))
                self.frame, frame.handlers = frame, handlers
                self.fail(Bail)
        except PathEnded:
            pass
        finally:
            self.frame, frame.handlers = frame, handlers

    def fail(self, error: type[BaseException]) -> NoReturn:
        """Raise an exception that CPython would surely raise here, or `Bail`."""
        next(handler for handler in reversed(self.frame.handlers) if handler.catches(error)).join(error).arrive()

    def join(self) -> Join:
        return Join(self)

    def never(self) -> Value:
        self.fail(Bail)

    def fork(
        self,
        condition: Value,
        yes: Callable[[], Value | None],
        no: Callable[[], Value | None],
        likely: bool | None = None,
    ) -> Value:
        """`yes() if condition else no()`, for a `bool`."""
        if isinstance(condition, Known):
            return (yes() if condition.value else no()) or NONE
        join, names = Join(self), self.names
        for block, lower in zip(self.function.branch(self.operand(condition, bool), likely), (yes, no), strict=True):
            join.path(lower, block, names)
        return join.resume()

    def cases(self, values: Sequence[Value], lower: Callable[..., Value | None]) -> Value:
        """Apply `lower` to every combination of types that the values may have."""
        at = next((at for at, value in enumerate(values) if isinstance(value, Union)), None)
        if at is None:
            return lower(*values) or NONE
        union = values[at]
        assert isinstance(union, Union)
        blocks = [self.function.new_block() for _ in union.options]
        self.function.switch(union.register, dict(enumerate(blocks)))
        join, names, first, complete = Join(self), self.names, len(self.notes), False
        for block, option in zip(blocks, union.options, strict=True):
            before = len(self.notes)
            join.path(partial(self.cases, [*values[:at], option, *values[at + 1 :]], lower), block, names)
            complete = complete or len(self.notes) == before
        if complete:  # `None + 1` behind an `is None` test is not worth a word
            del self.notes[first:]
        return join.resume()

    def loop(self, assigned: Iterable[Name], body: Callable[[], None]) -> NoReturn:
        """Repeat `body` until it jumps elsewhere. `assigned` are the variables that it may change."""
        site = self._site()
        carried = sorted((name for name in assigned if name in self.names), key=lambda name: (name[0].number, name[1]))
        # Frames are new on each restart, so hints go by function and name.
        hints = {name: (site, name[0].tree, name[1]) for name in carried}
        shapes = {
            name: self.loosen(self.widen(self.hints.get(hints[name], self.names[name]), self.names[name]))
            for name in carried
        }
        kinds = [kind for shape in shapes.values() for kind in scalar_kinds(shape)]
        phis = [self.function.new_register() for _ in kinds]
        head = self.function.new_block()
        sources: list[list[str]] = []

        def enter() -> None:
            operands = [one for name in carried for one in self.registers(self.names.get(name, UNBOUND), shapes[name])]
            sources.append([f"[{operand}, %{self.function.block.label}]" for operand in operands])
            self.function.jump(head)

        def repeat() -> None:
            body()
            wider = {name: self.widen(shapes[name], self.names.get(name, UNBOUND)) for name in carried}
            if any(self.key(wider[name]) != self.key(shapes[name]) for name in carried):
                self.hints.update((hints[name], wider[name]) for name in carried)
                raise Restart
            enter()

        enter()
        registers = iter(phis)
        self.names.update((name, with_registers(shapes[name], registers)) for name in carried)
        self.function.block = head
        self.attempt(repeat)
        head.lines[:0] = [
            f"{phi} = phi {ir.TYPES[kind]} {', '.join(column)}"
            for phi, kind, *column in zip(phis, kinds, *sources, strict=True)
        ]
        raise PathEnded

    def unbound_names(self, frame: Frame) -> Names:
        """The locals that are read in a later turn of a loop, or after it, and so must be carried from the start."""
        return {(frame, name): UNBOUND for name in self.hints.get(frame.tree, ())}

    def local(self, frame: Frame, name: str) -> Value:
        value = self.names.get((frame, name), UNBOUND)
        if UNBOUND not in options_of(value):
            return value
        if name not in self.hints.setdefault(frame.tree, []):
            self.hints[frame.tree].append(name)
            raise Restart
        return self.cases([value], lambda one: self.never() if one is UNBOUND else one)

    def negate(self, condition: Value) -> Value:
        if isinstance(condition, Known):
            return Known(not condition.value)
        return Scalar(bool, self.function.emit(f"xor i1 {self.operand(condition, bool)}, true"))

    def item_shape(self, is_outside: bool) -> ItemShape:
        """The same object whenever lowering comes to this place, so that what was learnt survives a restart."""
        items: ItemShape = self.hints.setdefault((self._site(), is_outside), ItemShape(is_outside))
        return items

    def _site(self) -> Hashable:
        return tuple(node for _, node in self.trail)

    def note(self, reason: str) -> Note:
        for frame, node in reversed(self.trail):
            if not frame.is_native and isinstance(node, ast.expr | ast.stmt):
                width = (node.end_col_offset or 0) - node.col_offset if node.end_lineno == node.lineno else 1
                return Note(reason, frame.function.value.__code__.co_filename, node.lineno, node.col_offset, width)
        return Note(reason)
