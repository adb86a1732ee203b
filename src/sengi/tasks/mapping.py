"""Feeding one split's records to a mapper."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sengi.errors import SengiError
from sengi.formats.base import InputFormat, Pair, Split
from sengi.tasks.steps import USER_ERRORS, RunningStep, brief, failure

if TYPE_CHECKING:
    from sengi.tasks.skipping import Skipper


class Mapping:
    """Runs a mapper in CPython, and keeps count."""

    def __init__(self, step: RunningStep, format: InputFormat, split: Split) -> None:
        self.step = step
        self.format = format
        self.split = split
        self.compiled = 0
        self.interpreted = 0

    def run(self) -> None:
        with self.reading():
            self.interpret(self.format.records(self.split))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A format may be the user's own, and fail like any code of theirs."""
        try:
            yield
        except SengiError:
            raise
        except USER_ERRORS as error:
            place = f"{self.split.path} after {self.compiled + self.interpreted} records"
            raise failure(error, f"{type(self.format).__name__} failed in {place}") from error

    def interpret(self, records: Iterable[Pair]) -> None:
        if self.step.skipper:
            self._interpret_or_skip(records, self.step.skipper)
            return
        call, emit, context = self.step.call, self.step.emit, self.step.context
        count = 0
        try:
            for key, value in records:
                count += 1
                try:
                    if (result := call(key, value, context)) is not None:
                        emit(result)
                except USER_ERRORS as error:
                    raise self._failure(error, self.compiled + self.interpreted + count, key, value) from error
        finally:
            self.interpreted += count

    def _interpret_or_skip(self, records: Iterable[Pair], skipper: Skipper) -> None:
        for key, value in records:
            number = self.compiled + self.interpreted + 1
            skipper.begin()
            try:
                self.step.emit(self.step.call(key, value, self.step.context))
            except USER_ERRORS as error:
                if skipper.drop(error, number, key, value):
                    continue
                raise self._failure(error, number, key, value) from error
            try:
                skipper.keep()
            except USER_ERRORS as error:  # some of the writes may have gone through
                raise self._failure(error, number, key, value) from error
            self.interpreted += 1

    def _failure(self, error: BaseException, number: int, key: Any, value: Any) -> BaseException:
        place = (self.step.skipper or self.format).locate(self.split, number, key)
        return failure(error, f"{self.step.title} failed on {self.split.path}, {place}:\n    {brief(value)}")
