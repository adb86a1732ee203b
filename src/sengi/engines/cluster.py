"""What the engines for clusters share: the job as one shipment, attempts at its tasks, and their reports.

An adapter sends the shipment to its workers, calls `attempt_maps` and `attempt_reduces` there, carries parcels from
the first to the second, and brings one outcome of each task back to `settle`. Attempts may repeat or overlap: each
writes parts in a folder of its own, and only those that reach `settle` are counted and published.
"""

from __future__ import annotations

import io
import os
import pickle
import platform
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from sengi import properties, side_files, storage
from sengi.counters import Counters
from sengi.engines import own_modules, parcels, shipping
from sengi.engines.base import Engine, bundle_maps
from sengi.engines.parcels import Parcel
from sengi.errors import ConfigurationError, JobFailed
from sengi.formats import listing
from sengi.formats.committer import beside, keep_attempts
from sengi.progress import watch
from sengi.shuffle.runs import Run
from sengi.tasks.plan import MapTask, Plan, ReduceTask, bundles
from sengi.tasks.run import run_maps, run_reduce
from sengi.tasks.scratch import scratch_folder


class Report(NamedTuple):
    counters: Counters
    folder: str
    """Where the attempt's parts are, or "" if it wrote none."""


class ClusterEngine(Engine):
    @property
    def default_task_memory(self) -> int:
        return 256

    def bundle(self, tasks: Sequence[MapTask], slots: int) -> list[Sequence[MapTask]]:
        """The map tasks that each of the cluster's tasks runs."""
        for *_, split in tasks:
            if not split.file_size and listing.is_pipe(split.path):
                raise JobFailed(f"the input {split.path} is a pipe, which no worker can read; save it as a file first")
        count = self._conf.get_int(properties.CLUSTER_MAP_TASKS)
        if count is None:
            return bundle_maps(tasks, max(1, slots))
        if count < 1:
            raise ConfigurationError(f"{properties.CLUSTER_MAP_TASKS} is {count}, but must be 1 or more")
        return [tasks[stretch.start : stretch.stop] for stretch in bundles([1] * len(tasks), count)]


def lanes(reducers: int, bundles: int, slots: int) -> list[range]:
    """The partitions that each of the cluster's reduce tasks takes. Of `n` lanes, partition `p` is in lane `p % n`."""
    count = min(reducers, max(bundles, slots, 1))
    return [range(lane, reducers, count) for lane in range(count)]


def show_progress(phase: str, finished: int, count: int, bundles: Sequence[Sequence[MapTask]]) -> None:
    """A cluster's tasks report only when they end, so each counts for an equal share of the input."""
    size = sum(task.split.length for bundle in bundles for task in bundle)
    watch.update(phase, size * finished // max(count, 1), size)


def ship(plan: Plan) -> bytes:
    """All that a worker needs but Sengi, installed packages and its task: the plan, the user's code and side files."""
    archive = io.BytesIO()
    if plan.folder:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for alias in side_files.aliases(plan.conf):
                tar.add(os.path.realpath(os.path.join(plan.folder, alias)), alias)
    return pickle.dumps((_python(), own_modules.collect(), shipping.pack(plan), archive.getvalue()))


@contextmanager
def attempt_maps(
    shipment: bytes, number: int, tasks: Sequence[MapTask], parcel_size: int
) -> Iterator[tuple[bytes, Iterator[Parcel]]]:
    """Run the bundle with this number. Gives its outcome, and its output if it did not fail."""
    runs: list[Run] = []
    with ExitStack() as stack:

        def attempt() -> Report:
            plan, scratch = stack.enter_context(_attempt(shipment))
            for path in {task.split.path for task in tasks}:
                _check_visible(path, "input")
            result = run_maps(plan, tasks, scratch)
            runs.extend(result.runs)
            return _report(plan, result.counters)

        yield shipping.outcome_of(attempt), parcels.cut(number, runs, parcel_size)


def attempt_reduces(shipment: bytes, partitions: Iterable[int], arriving: Iterable[Parcel]) -> bytes:
    """Reduce some partitions, given all of their parcels, and return the outcome.

    An error from `arriving` is the engine's own, and is raised for it to handle.
    """
    lost: list[Exception] = []

    def watched() -> Iterator[Parcel]:
        try:
            yield from arriving
        except Exception as error:
            lost.append(error)
            raise

    def attempt() -> Report:
        totals = Counters()
        with _attempt(shipment) as (plan, scratch):
            segments = parcels.land(watched(), scratch)
            for partition in partitions:
                totals.merge(run_reduce(plan, ReduceTask(partition, segments.get(partition, [])), scratch))
            return _report(plan, totals)

    outcome = shipping.outcome_of(attempt)
    if lost:
        raise lost[0]
    return outcome


def report_of(outcome: bytes) -> Report:
    """The report of an attempt that succeeded. The error of one that failed is raised."""
    report: Report = shipping.result_of(outcome)
    return report


def settle(plan: Plan, reports: Sequence[Report]) -> Counters:
    """Given one report for each task, have their parts published, and sum their counters."""
    keep_attempts(plan.staging, [report.folder for report in reports if report.folder])
    totals = Counters()
    for report in reports:
        totals.merge(report.counters)
    return totals


@contextmanager
def _attempt(shipment: bytes) -> Iterator[tuple[Plan, str]]:
    """The plan as it holds for one attempt on this machine, and a scratch folder."""
    python, modules, packed, archive = pickle.loads(shipment)
    if python != _python():
        raise JobFailed(f"the driver has Python {python} and {platform.node()} has {_python()}; use one version")
    with own_modules.importable(modules):
        try:
            plan: Plan = shipping.unpack(packed)
        except ModuleNotFoundError as error:
            raise JobFailed(f"the worker {platform.node()} lacks the module {error.name}; install it there") from error
        storage.configure(plan.conf)
        _check_visible(plan.staging, "output's staging folder")
        system, staging = storage.filesystem(plan.staging), beside(plan.staging, f"attempt-{os.urandom(8).hex()}")
        if system.renames_folders:
            system.make_folder(staging)
        with scratch_folder(plan.conf) as scratch:
            os.mkdir(folder := os.path.join(scratch, "work"))
            if archive:
                with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
                    tar.extraction_filter = lambda member, path: member  # the driver checked what it unpacked
                    tar.extractall(folder)
            yield plan._replace(staging=staging, folder=folder), scratch


def _report(plan: Plan, counters: Counters) -> Report:
    system = storage.filesystem(plan.staging)
    return Report(counters, plan.staging if system.status(plan.staging) and system.children(plan.staging) else "")


def _check_visible(path: str, role: str) -> None:
    if not storage.scheme_of(path) and not os.path.lexists(path):
        raise JobFailed(
            f"the worker {platform.node()} cannot see the {role} {path}; "
            "use hdfs://, s3:// or a folder that every machine mounts at the same path"
        )


def _python() -> str:
    return ".".join(platform.python_version_tuple()[:2])
