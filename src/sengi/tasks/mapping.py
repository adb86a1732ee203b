"""Feeding one split's records to a mapper."""

from __future__ import annotations

from collections.abc import Iterable

from sengi.errors import SengiError
from sengi.formats.base import InputFormat, Pair, Split
from sengi.tasks.steps import USER_ERRORS, RunningStep, brief, failure


class Mapping:
    """Runs a mapper in CPython, and keeps count."""

    def __init__(self, step: RunningStep, format: InputFormat, split: Split) -> None:
        self.step = step
        self.format = format
        self.split = split
        self.compiled = 0
        self.interpreted = 0

    def run(self) -> None:
        try:
            self.interpret(self.format.records(self.split))
        except SengiError:
            raise
        except USER_ERRORS as error:
            place = f"{self.split.path} after {self.interpreted} records"
            raise failure(error, f"{type(self.format).__name__} failed in {place}") from error

    def interpret(self, records: Iterable[Pair]) -> None:
        call, emit, context = self.step.call, self.step.emit, self.step.context
        count = 0
        try:
            for key, value in records:
                count += 1
                try:
                    if (result := call(key, value, context)) is not None:
                        emit(result)
                except USER_ERRORS as error:
                    place = self.format.locate(self.split, self.compiled + self.interpreted + count, key)
                    headline = f"{self.step.title} failed on {self.split.path}, {place}:\n    {brief(value)}"
                    raise failure(error, headline) from error
        finally:
            self.interpreted += count
