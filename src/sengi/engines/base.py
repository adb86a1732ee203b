"""The contract between a job and an engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sengi.configuration import Configuration
from sengi.counters import Counters
from sengi.tasks.plan import MapTask, Plan, bundles

_BUNDLE_SIZE = 1 << 30
_TASK_OVERHEAD = 4096  # the work of starting a task, in bytes of input


class Engine(ABC):
    def __init__(self, conf: Configuration) -> None:
        self._conf = conf

    @property
    @abstractmethod
    def default_task_memory(self) -> int:
        """In MiB, for when `sengi.task.memory.mb` is not set."""

    @abstractmethod
    def run(self, plan: Plan, tasks: Sequence[MapTask]) -> Counters:
        """Run the map tasks, then one reduce task for each partition, and return the sum of their counters.

        `tasks` are in the order of the input, and each reducer must get its segments in that order. Only one attempt
        of each task may count. An exception from a task is raised here, with its `__cause__`.
        """


def bundle_maps(tasks: Sequence[MapTask], slots: int) -> list[Sequence[MapTask]]:
    """Deal neighbouring tasks into as few bundles as keep every slot busy. Fewer bundles fold and merge less."""
    sizes = [task.split.length + _TASK_OVERHEAD for task in tasks]
    rounds = -(-sum(sizes) // (slots * _BUNDLE_SIZE))
    return [tasks[stretch.start : stretch.stop] for stretch in bundles(sizes, slots * rounds)]
