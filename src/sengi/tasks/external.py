"""The contract for a step that takes a task's records all at once, as another program does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from sengi.configuration import Configuration
from sengi.context import Context
from sengi.formats.base import InputFormat, Split
from sengi.shuffle.base import Workspace
from sengi.shuffle.runs import Segment
from sengi.tasks.backend import Backend, Sink
from sengi.tasks.plan import Plan


class Task(NamedTuple):
    """What a step has to work with. `context.write` leads to `sink`."""

    plan: Plan
    backend: Backend
    workspace: Workspace
    context: Context[Any, Any]
    sink: Sink
    role: str
    place: str
    """For error messages: "for FILE" or "for partition N"."""


class Tally(NamedTuple):
    """The records or groups that a step was given, and those that native code and CPython handled for it."""

    given: int
    compiled: int
    interpreted: int


class ExternalStep(ABC):
    """Sengi cannot see inside one, so it never folds its values or cuts its partition into sections."""

    @abstractmethod
    def check(self, conf: Configuration, role: str) -> None:
        """Refuse what cannot work. Called in the driver, in the tasks' working folder, before any task."""

    @abstractmethod
    def map_split(self, task: Task, format: InputFormat, split: Split) -> Tally:
        """Be the mapper of one task."""

    @abstractmethod
    def reduce_segments(self, task: Task, segments: Sequence[Segment]) -> Tally:
        """Be the reducer or the combiner of one task."""
