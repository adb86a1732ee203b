"""The two classes that users extend."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from sengi.context import Context

KeyIn = TypeVar("KeyIn")
ValueIn = TypeVar("ValueIn")
KeyOut = TypeVar("KeyOut")
ValueOut = TypeVar("ValueOut")


class Step(Generic[KeyOut, ValueOut]):
    """The hooks that mappers and reducers share. Each task makes a fresh instance, in the process that runs it.

    Any hook may `yield key, value` in place of calling `context.write`.
    """

    def setup(self, context: Context[KeyOut, ValueOut]) -> Iterable[tuple[KeyOut, ValueOut]] | None:
        """Called once, before the task's first record."""
        return None

    def cleanup(self, context: Context[KeyOut, ValueOut]) -> Iterable[tuple[KeyOut, ValueOut]] | None:
        """Called once, after the task's last record, unless the task failed."""
        return None


class Mapper(Step[KeyOut, ValueOut], Generic[KeyIn, ValueIn, KeyOut, ValueOut]):
    """Turns each input record into any number of pairs. The default passes records on."""

    def map(self, key: KeyIn, value: ValueIn, context: Context[Any, Any]) -> Iterable[tuple[KeyOut, ValueOut]] | None:
        context.write(key, value)
        return None


class Reducer(Step[KeyOut, ValueOut], Generic[KeyIn, ValueIn, KeyOut, ValueOut]):
    """Turns each key and its values into any number of pairs. The default passes every value on.

    Keys arrive in order. `values` can be read once, and gives the values in the order of the input.
    """

    def reduce(
        self, key: KeyIn, values: Iterator[ValueIn], context: Context[Any, Any]
    ) -> Iterable[tuple[KeyOut, ValueOut]] | None:
        for value in values:
            context.write(key, value)
        return None
