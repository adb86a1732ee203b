"""What a task hands to every hook of a mapper or reducer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from sengi.configuration import Configuration
from sengi.counters import Counter, TaskCounters

K = TypeVar("K")
V = TypeVar("V")

Write = Callable[[Any, Any], None]


class NamedOutput(NamedTuple):
    """A further set of part files in the job's output folder."""

    write: Write


class Context(Generic[K, V]):
    """One task's link to the job.

    `write(key, value)` emits a pair, `conf` is the task's own copy of the configuration, and `input_file` is the path
    or URI of the file being mapped (empty in a reducer).
    """

    def __init__(
        self,
        conf: Configuration,
        write: Callable[[K, V], None],
        counters: TaskCounters,
        open_output: Callable[[str, Any], Write],
        input_file: str = "",
    ) -> None:
        self.conf = conf
        self.write = write
        self.input_file = input_file
        self._counters = counters
        self._open_output = open_output
        self.opened_outputs: dict[str, NamedOutput] = {}

    def counter(self, group: str, name: str) -> Counter:
        return self._counters[group, name]

    def output(self, name: str, format: Any = None) -> NamedOutput:
        """The output whose files are `NAME-r-00000` and so on, in the job's output format unless another is given."""
        if name not in self.opened_outputs:
            self.opened_outputs[name] = NamedOutput(self._open_output(name, format))
        return self.opened_outputs[name]
