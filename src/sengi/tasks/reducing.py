"""Feeding sorted groups to a reducer or a combiner."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from sengi.context import Write
from sengi.errors import FirstFault, JobFailed
from sengi.shuffle.values import Piece
from sengi.tasks.steps import USER_ERRORS, RunningStep, brief, failure

_RECENT_GROUPS = 10_000


class Reducing:
    """Runs a reducer in CPython, and keeps count."""

    def __init__(self, step: RunningStep, group_by: Callable[[Any], Any] | None = None) -> None:
        self.step = step
        self.keeps_key = False
        self.compiled = 0
        self.interpreted = 0
        self.group_by = group_by
        self._key: Any = None
        self._fault = FirstFault()
        self._unchecked = step.context.write

    def insist_on_key(self) -> None:
        """Refuse any write of a key other than the one being reduced, as befits a combiner."""
        self.keeps_key = True
        write = self.step.context.write

        def checked(key: Any, value: Any) -> None:
            if key != self._key:
                raise ValueError(
                    f"a combiner must write the key that it was given, not {brief(key)}; "
                    "change keys in the mapper or the reducer"
                )
            write(key, value)

        self.step.context.write = checked

    def writes_to(self, write: Write) -> bool:
        """Whether `context.write` is that, and no wrapper of the user's."""
        return self._unchecked is write

    def interpret(self, pieces: Iterator[Piece]) -> None:
        call, emit, context = self.step.call, self.step.emit, self.step.context
        join, values_of = chain.from_iterable, itemgetter(1)
        pieces = self._guarded(self._regrouped(pieces, self.group_by) if self.group_by else pieces)
        count = 0
        for self._key, group in groupby(pieces, itemgetter(0)):
            count += 1
            try:
                if (result := call(self._key, join(map(values_of, group)), context)) is not None:
                    emit(result)
            except USER_ERRORS as error:
                self._fault.check()
                raise failure(error, f"{self.step.title} failed on the key {brief(self._key)}") from error
        self._fault.check()
        self.interpreted += count

    def _guarded(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        with self._fault:
            yield from pieces

    @staticmethod
    def _regrouped(pieces: Iterator[Piece], group_by: Callable[[Any], Any]) -> Iterator[Piece]:
        """Give each piece the first key of its group."""
        recent: deque[str] = deque()
        seen: set[str] = set()
        for label, group in groupby(pieces, lambda piece: call_on_key(group_by, "group_by", piece[0])):
            if (name := repr(label)) in seen:
                raise JobFailed(
                    f"the keys for which group_by gives {brief(label)} are not neighbours in key order, so they "
                    "would be reduced more than once; put what you group by first in the key"
                )
            seen.add(name)
            recent.append(name)
            if len(recent) > _RECENT_GROUPS:
                seen.remove(recent.popleft())
            for number, (key, values) in enumerate(group):
                if not number:
                    first_key = key
                yield first_key, values


def call_on_key(function: Callable[..., Any], role: str, key: Any, *more: Any) -> Any:
    try:
        return function(key, *more)
    except USER_ERRORS as error:
        raise failure(error, f"{role} failed on the key {brief(key)}") from error
