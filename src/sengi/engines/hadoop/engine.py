"""The driver's side: lay the job out on the cluster's file system, submit it, and collect the outcomes."""

from __future__ import annotations

import os
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sengi import properties, storage
from sengi.configuration import Configuration
from sengi.counters import Counters
from sengi.engines import cluster
from sengi.engines.cluster import ClusterEngine, Report
from sengi.engines.hadoop import carrier, client, installation, wire
from sengi.errors import ConfigurationError, JobFailed
from sengi.tasks.plan import MapTask, Plan

_INPUT_PER_MAP = 512 << 20  # a container takes seconds to start, in which compiled code reads about this much
_FEWEST_MAPS = 2
_LOOK_INTERVAL = 0.5  # seconds between looks for a failed task


class HadoopEngine(ClusterEngine):
    def run(self, plan: Plan, tasks: Sequence[MapTask]) -> Counters:
        if plan.reducers > wire.MOST_PARTITIONS:
            raise ConfigurationError(f"{properties.REDUCES} must be {wire.MOST_PARTITIONS} or less on Hadoop")
        hadoop = installation.find(self._conf)
        slots = map_slots(sum(task.split.length for task in tasks))
        bundles = self.bundle(tasks, slots) or [[]]  # with no map, no reducer would hear of its partition
        shipment = cluster.ship(plan)
        with _job_folder(self._conf, carrier.default_fs(self._conf, hadoop.site)) as folder:
            arguments = carrier.arguments(self._conf, hadoop.site, folder.path, plan.reducers)
            order = wire.Order(shipment, bundles, plan.reducers, folder.failures, storage.settings(self._conf))
            folder.write(wire.ORDER, pickle.dumps(order))
            folder.write(carrier.MANIFEST, "".join(f"{number}\n" for number in range(len(bundles))).encode())
            try:
                client.submit(hadoop, arguments, folder.watch)
            except client.ApplicationFailed:
                folder.raise_failure(retried=True)
                raise
            names = [wire.task_name("map", number) for number in range(len(bundles))]
            reports = folder.reports(names + [wire.task_name("reduce", number) for number in range(plan.reducers)])
        return cluster.settle(plan, reports)


def map_slots(size: int) -> int:
    """How many containers to read this many bytes with. YARN does not say how many a job could have."""
    return max(_FEWEST_MAPS, -(-size // _INPUT_PER_MAP))


class _Folder:
    """One job's files, which the driver, Hadoop and the workers can all reach."""

    def __init__(self, path: str) -> None:
        self._system = storage.filesystem(path)
        self._looked = time.monotonic()
        self.path = self._system.absolute(path)
        self.failures = self._system.join(self.path, "failures")

    def make(self) -> None:
        """For its owner only: the order has the job's credentials."""
        self._system.make_folder(self.failures)
        if status := self._system.status(self.path):
            self._system.set_attributes(self.path, status._replace(permissions=0o700))

    def remove(self) -> None:
        with suppress(OSError):
            self._system.remove(self.path)

    def write(self, name: str, data: bytes) -> None:
        with self._system.create(self._system.join(self.path, name)) as stream:
            stream.write(data)

    def watch(self) -> None:
        if time.monotonic() > self._looked + _LOOK_INTERVAL:
            self._looked = time.monotonic()
            with suppress(OSError):  # a NameNode's bad moment is no reason to cancel a long job
                self.raise_failure()

    def raise_failure(self, retried: bool = False) -> None:
        """Raise the final error of the earliest task that had one, or else with `retried` the last error of all."""
        files = self._system.children(self.failures)
        final = [file for file in files if file.name.startswith(wire.FINAL)]
        others = [file for file in files if retried and file.name.startswith(wire.RETRIED)]
        for file in final or sorted(others, key=lambda file: -file.modified_ns):
            with self._system.open(file.path) as stream:
                cluster.report_of(stream.read())

    def reports(self, tasks: Sequence[str]) -> list[Report]:
        """Those of the attempts whose output Hadoop committed."""
        outcomes: list[tuple[str, bytes]] = []
        for part in self._system.children(self._system.join(self.path, carrier.OUTCOMES)):
            if part.name.startswith("part-"):
                with self._system.open(part.path) as stream:
                    outcomes += map(wire.parse_outcome_line, stream)
        if sorted(task for task, _ in outcomes) != sorted(tasks):
            raise JobFailed(f"Hadoop reported success, but has {len(outcomes)} results for {len(tasks)} tasks")
        return [cluster.report_of(outcome) for _, outcome in sorted(outcomes)]


@contextmanager
def _job_folder(conf: Configuration, default_fs: str) -> Iterator[_Folder]:
    on_cluster = conf.copy()
    on_cluster[properties.DEFAULT_FS] = default_fs
    parent = storage.resolve(conf.get(properties.HADOOP_FOLDER, ".sengi"), on_cluster)
    storage.configure(conf)
    folder = _Folder(storage.filesystem(parent).join(parent, f"job-{os.urandom(8).hex()}"))
    try:
        folder.make()
        yield folder
    except OSError as error:
        raise JobFailed(
            f"cannot keep the job's files in {parent}: {error.strerror or error}; "
            f"name another folder with -D {properties.HADOOP_FOLDER}=URI"
        ) from error
    finally:
        folder.remove()
