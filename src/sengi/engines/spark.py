"""The engine for Spark. Parcels go through one shuffle, and outcomes come back through an accumulator.

To Spark, a task whose user code failed has succeeded, so it is not tried again in vain. The driver sees its outcome,
and cancels the rest.
"""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from sengi import properties
from sengi.counters import Counters
from sengi.engines import cluster, joining, spark_session
from sengi.engines.cluster import ClusterEngine, Report
from sengi.engines.parcels import Parcel
from sengi.engines.shipping import is_failure
from sengi.errors import JobFailed
from sengi.tasks.plan import MapTask, Plan

log = logging.getLogger("sengi.engine")

_PARCEL_SIZE = 1 << 18  # PySpark gathers up to a thousand records before it looks at their size
_CANCEL_SECONDS = 10

Key = tuple[str, int]
"""A phase, and the number of a task in it."""


class SparkEngine(ClusterEngine):
    def run(self, plan: Plan, tasks: Sequence[MapTask]) -> Counters:
        packed, name = cluster.ship(plan), plan.conf[properties.JOB_NAME]
        if not (context := spark_session.active_context(self._conf)):
            context = spark_session.start_context(self._conf)
            _Action(context.parallelize([], 1), "waiting for executors").finish()  # until then it cannot count cores
        slots = context.defaultParallelism
        bundles = self.bundle(tasks, slots)
        lanes = cluster.lanes(plan.reducers, len(bundles), slots)
        log.info("Submitting %d tasks to Spark application %s", len(bundles) + len(lanes), context.applicationId)

        shipment, outcomes = context.broadcast(packed), context.accumulator({}, _Outcomes())
        work = context.parallelize(list(enumerate(bundles)), max(1, len(bundles)))
        work = work.flatMap(partial(_map, shipment, outcomes, len(lanes)))
        if lanes:
            work = work.partitionBy(len(lanes), int).mapPartitionsWithIndex(partial(_reduce, shipment, outcomes, lanes))
        try:
            reports = _reports(_Action(work, name), outcomes, bundles, len(lanes))
        finally:
            outcomes.value.clear()  # PySpark never forgets an accumulator
            with suppress(Exception):
                shipment.destroy()
        if len(reports) != len(bundles) + len(lanes):
            raise JobFailed("Spark lost the reports of some tasks; look in its log for 'Failed to update accumulator'")
        return cluster.settle(plan, reports)


class _Action:
    """Computes an RDD in a thread, which leaves the main one free to hear Ctrl-C."""

    def __init__(self, work: Any, description: str) -> None:
        from pyspark import InheritableThread

        self._context = work.context
        self._group = f"sengi-{os.urandom(8).hex()}"
        self._error: Exception | None = None
        self._thread = InheritableThread(partial(self._compute, work, description), daemon=True)
        self._thread.start()

    def finish(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Wait for the end, and call `meanwhile` now and then. If that raises, the tasks are cancelled."""
        try:
            while self._thread.is_alive():
                self._thread.join(0.1)
                meanwhile()
        except BaseException:
            self._cancel()
            raise
        meanwhile()
        if self._error:
            raise joining.gave_up("Spark", str(self._error), spark_session.reason_of(self._error)) from self._error

    def _compute(self, work: Any, description: str) -> None:
        try:
            self._context.setJobGroup(self._group, description, interruptOnCancel=True)
            work.collect()
        except Exception as error:
            self._error = error

    def _cancel(self) -> None:
        """End the tasks, and wait for that, or they could write into a staging folder that was just removed."""
        deadline = time.monotonic() + _CANCEL_SECONDS
        with suppress(Exception):  # the error that led here says more
            tracker = self._context.statusTracker()
            while time.monotonic() < deadline:
                jobs = [job for job in map(tracker.getJobInfo, tracker.getJobIdsForGroup(self._group)) if job]
                stages = [stage for job in jobs for stage in map(tracker.getStageInfo, job.stageIds) if stage]
                if not self._thread.is_alive() and not any(stage.numActiveTasks for stage in stages):
                    return
                if self._thread.is_alive() and any(job.status == "RUNNING" for job in jobs):
                    self._context.cancelJobGroup(self._group)
                time.sleep(0.2)


class _Outcomes:
    """An `AccumulatorParam` that keeps one outcome of each task, however often Spark runs it. A failure stays."""

    def zero(self, value: object) -> dict[Key, bytes]:
        return {}

    def addInPlace(self, kept: dict[Key, bytes], new: dict[Key, bytes]) -> dict[Key, bytes]:
        kept.update({key: outcome for key, outcome in new.items() if key not in kept or is_failure(outcome)})
        return kept


def _reports(action: _Action, outcomes: Any, bundles: Sequence[Sequence[MapTask]], lanes: int) -> list[Report]:
    read: dict[tuple[Key, bytes], Report] = {}

    def look() -> None:
        for entry in sorted(outcomes.value.copy().items() - read.keys()):
            read[entry] = cluster.report_of(entry[1])
        if (reduced := len(read) - len(bundles)) >= 0 and lanes:
            cluster.show_progress("reduce", reduced, lanes, bundles)
        else:
            cluster.show_progress("map", len(read), len(bundles), bundles)

    action.finish(look)
    return [read[entry] for entry in sorted(read)]


def _map(
    shipment: Any, outcomes: Any, lanes: int, bundle: tuple[int, Sequence[MapTask]]
) -> Iterator[tuple[int, Parcel]]:
    number, tasks = bundle
    with cluster.attempt_maps(shipment.value, number, tasks, _PARCEL_SIZE) as (outcome, parcels):
        for parcel in parcels:
            yield parcel.partition % lanes, parcel._replace(data=bytes(parcel.data))
    outcomes.add({("map", number): outcome})


def _reduce(
    shipment: Any, outcomes: Any, lanes: Sequence[range], lane: int, arriving: Iterable[tuple[int, Parcel]]
) -> list[None]:
    outcome = cluster.attempt_reduces(shipment.value, lanes[lane], (parcel for _, parcel in arriving))
    outcomes.add({("reduce", lane): outcome})
    return []
