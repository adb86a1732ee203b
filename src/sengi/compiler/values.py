"""What the compiler knows about a Python value while it writes the code that handles it.

A value whose registers are ignored also serves as a *shape*: the description of all values like it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sengi.compiler.guards import Recipe


class Unsupported(Exception):
    """Native code cannot go on from here, so records that get this far are run by CPython. Says why, for users."""


class PathEnded(Exception):
    """Control cannot reach the next instruction: the path has jumped, returned or raised."""


class Origin(NamedTuple):
    """Where a value outside the function came from, and what it was at compile time."""

    recipe: Recipe
    sample: Any
    varies: bool
    """Whether it differs from task to task, so that the code must not depend on it."""


class Value:
    origin: Origin | None = None


class Known(Value):
    """An object known at compile time."""

    def __init__(self, value: Any, origin: Origin | None = None) -> None:
        self.value = value
        self.origin = origin


class Scalar(Value):
    """A 64-bit `int`, a `float` or a `bool` in a register."""

    def __init__(self, kind: type, register: str = "") -> None:
        self.kind = kind
        self.register = register


class Composite(Value):
    """A tuple, a `Record`, a bound method or a generator not yet started: a fixed number of other values."""

    def __init__(self, kind: Any, parts: Sequence[Value]) -> None:
        self.kind = kind
        self.parts = tuple(parts)


class Union(Value):
    """One of several values of different kinds. The register holds its index."""

    def __init__(self, register: str, options: Sequence[Value]) -> None:
        self.register = register
        self.options = tuple(options)


NONE = Known(None)
UNBOUND = Known(object())


def options_of(value: Value) -> Sequence[Value]:
    return value.options if isinstance(value, Union) else (value,)


def scalar_kinds(shape: Value) -> Iterator[type]:
    """The kind of each register that a value of this shape takes."""
    if isinstance(shape, Scalar):
        yield shape.kind
    elif isinstance(shape, Union):
        yield int
    for part in shape.parts if isinstance(shape, Composite) else shape.options if isinstance(shape, Union) else ():
        yield from scalar_kinds(part)


def with_registers(shape: Value, registers: Iterator[str]) -> Value:
    if isinstance(shape, Scalar):
        return Scalar(shape.kind, next(registers))
    if isinstance(shape, Union):
        return Union(next(registers), [with_registers(option, registers) for option in shape.options])
    if isinstance(shape, Composite):
        return Composite(shape.kind, [with_registers(part, registers) for part in shape.parts])
    return shape
