"""The engine for Ray. Parcels travel through the object store, and Ray rebuilds lost ones from their lineage.

Each task takes its parcels as top-level arguments. One that called `ray.get` would hold a CPU while it waited, and
could leave none for rebuilding what it waits for.
"""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Sequence
from itertools import chain
from pickle import PickleBuffer
from typing import Any

from sengi import properties
from sengi.configuration import Configuration
from sengi.counters import Counters
from sengi.engines import cluster, joining, ray_client
from sengi.engines.cluster import ClusterEngine, Report
from sengi.engines.parcels import Parcel
from sengi.engines.ray_client import ray
from sengi.engines.shipping import is_failure
from sengi.tasks.plan import MapTask, Plan

log = logging.getLogger("sengi.engine")

_PARCEL_SIZE = 64 << 20
_MOST_INLINE = 500  # objects; Ray keeps each that is under 100 kB in the driver, unless the workers are told not to
_MOST_DIRECT = 20_000  # objects, beyond which a stage that regroups them is worth a second copy
_NEVER_INLINE = {"env_vars": {"RAY_max_direct_call_object_size": "0"}}
_CANCEL_SECONDS = 10

Ref = Any


class RayEngine(ClusterEngine):
    def run(self, plan: Plan, tasks: Sequence[MapTask]) -> Counters:
        shipment = cluster.ship(plan)
        ray_client.connect(self._conf)
        slots = int(ray.cluster_resources().get("CPU", 0))
        bundles = self.bundle(tasks, slots)
        lanes = cluster.lanes(plan.reducers, len(bundles), slots)
        log.info("Submitting %d tasks to Ray, which has %d CPUs", len(bundles) + len(lanes), slots)
        graph = _Graph(self._conf, ray.put(shipment), bundles, lanes)
        try:
            reports = graph.run()
        except BaseException:
            graph.cancel()
            raise
        return cluster.settle(plan, reports)


class _Graph:
    """A job's tasks. The driver pays for each object, and M maps that each fed L lanes would make M * L of them.

    So in a wide job a map makes one object for each of √L groups of lanes, and a regrouping task turns one group's
    objects from √L maps into one for each lane. That makes 2 * M * √L, and no task handles more than a map does.
    """

    def __init__(
        self, conf: Configuration, shipment: Ref, bundles: Sequence[Sequence[MapTask]], lanes: Sequence[range]
    ) -> None:
        self._conf = conf
        self._shipment = shipment
        self._bundles = bundles
        self._lanes = lanes
        objects = len(bundles) * len(lanes)
        self._groups = math.isqrt(len(lanes)) if objects > _MOST_DIRECT and len(lanes) > 8 else len(lanes)
        self._options = {"runtime_env": _NEVER_INLINE} if objects > _MOST_INLINE else {}
        self._submitted: list[list[Ref]] = []  # the objects of each task

    def run(self) -> list[Report]:
        task, shape = self._task(_map, "map", 1 + self._groups), (len(self._lanes), self._groups)
        maps = [self._submit(task, self._shipment, *numbered, *shape) for numbered in enumerate(self._bundles)]
        reports = self._reports("map", [objects[0] for objects in maps])

        task, outcomes = self._task(_reduce, "reduce", 1), []
        for group in range(self._groups):
            lanes = range(group, len(self._lanes), self._groups)
            inputs = self._by_lane([objects[1 + group] for objects in maps], lanes)
            for lane, objects in zip(lanes, inputs, strict=True):
                outcomes += self._submit(task, self._shipment, self._lanes[lane], *objects)
        return reports + self._reports("reduce", outcomes)

    def cancel(self) -> None:
        """End the tasks, and wait for that, or they could write into a staging folder that was just removed."""
        if firsts := [objects[0] for objects in reversed(self._submitted)]:
            for ref in firsts:
                # Ray 2.61 can abort the driver if it is told to cancel a task whose result has just come in.
                if not ray.wait([ref], timeout=0, fetch_local=False)[0]:
                    ray.cancel(ref, force=True)
            ray.wait(firsts, num_returns=len(firsts), timeout=_CANCEL_SECONDS, fetch_local=False)
        for objects in self._submitted:
            if _holds_error(objects[0]):
                for ref in objects[1:]:
                    _holds_error(ref)  # Ray prints each error that nobody looked at

    def _by_lane(self, objects: list[Ref], lanes: range) -> Iterable[Sequence[Ref]]:
        if len(lanes) == 1 or not objects:
            return [objects] * len(lanes)
        task, step = self._task(_regroup, "map", 1 + len(lanes)), self._groups
        batches = [self._submit(task, lanes, *objects[at : at + step])[1:] for at in range(0, len(objects), step)]
        return zip(*batches, strict=True)

    def _task(self, function: Any, phase: str, returns: int) -> Any:
        retries = max(0, self._conf.get_int(f"mapreduce.{phase}.maxattempts", 4) - 1)
        name = f"{self._conf[properties.JOB_NAME]} {function.__name__[1:]}"
        return ray.remote(name=name, num_returns=returns, max_retries=retries, **self._options)(function)

    def _submit(self, task: Any, *arguments: Any) -> list[Ref]:
        refs = task.remote(*arguments)
        self._submitted.append(refs if isinstance(refs, list) else [refs])
        return self._submitted[-1]

    def _reports(self, phase: str, outcomes: Sequence[Ref]) -> list[Report]:
        reports: dict[Ref, Report] = {}
        pending = list(outcomes)
        while pending:
            ready, pending = ray.wait(pending, num_returns=len(pending), timeout=0.2)
            reports |= {ref: cluster.report_of(_outcome(ref)) for ref in ready}
            cluster.show_progress(phase, len(reports), len(outcomes), self._bundles)
        return [reports[ref] for ref in outcomes]


class _MapFailed(Exception):
    """Holds the outcome. It spoils all of the task's objects, or a map that failed when rebuilt would look empty."""


def _map(shipment: bytes, number: int, tasks: Sequence[MapTask], lanes: int, groups: int) -> Any:
    by_group: list[list[tuple[int, Parcel]]] = [[] for _ in range(groups)]
    with cluster.attempt_maps(shipment, number, tasks, _PARCEL_SIZE) as (outcome, parcels):
        if is_failure(outcome):
            raise _MapFailed(outcome)
        for parcel in parcels:
            lane = parcel.partition % lanes
            by_group[lane % groups].append((lane, _uncopied(parcel)))
    return (outcome, *by_group) if groups else outcome


def _regroup(lanes: range, *objects: list[tuple[int, Parcel]]) -> Any:
    by_lane: dict[int, list[tuple[int, Parcel]]] = {lane: [] for lane in lanes}
    for lane, parcel in chain(*objects):
        by_lane[lane].append((lane, _uncopied(parcel)))
    return None, *by_lane.values()  # as for every task, the first is small enough for the driver to look at


def _reduce(shipment: bytes, partitions: range, *objects: list[tuple[int, Parcel]]) -> bytes:
    return cluster.attempt_reduces(shipment, partitions, (parcel for _, parcel in chain(*objects)))


def _uncopied(parcel: Parcel) -> Parcel:
    """Ray then writes the data straight into shared memory, and reads them in place."""
    return parcel._replace(data=PickleBuffer(parcel.data))


def _outcome(ref: Ref) -> bytes:
    try:
        outcome: bytes = ray.get(ref)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        if not isinstance(cause, _MapFailed):
            raise joining.gave_up("Ray", str(error), str(cause).strip().partition("\n")[0]) from error
        outcome = cause.args[0]
    return outcome


def _holds_error(ref: Ref) -> bool:
    try:
        ray.get(ref, timeout=0)
    except ray.exceptions.RayError:
        return True
    return False
