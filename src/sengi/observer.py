"""What a job tells only on request: the verbose log and the report. Neither is imported until then."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence

from sengi import properties
from sengi.counters import Counters
from sengi.tasks.plan import MapTask, Plan
from sengi.tasks.tracing import span, spans_of

log = logging.getLogger("sengi.job")


class Observer:
    """Made before any work. `started` is by the monotonic clock."""

    def __init__(self, plan: Plan, tasks: Sequence[MapTask], started: float) -> None:
        self._plan = plan
        self._tasks = tasks
        self._started = started
        self._verdicts: list[tuple[str, str]] = []
        self._destination = None
        if name := plan.conf.get(properties.REPORT):
            from sengi.report.destination import Destination

            self._destination = Destination(name)
        if log.isEnabledFor(logging.DEBUG):
            _log_plan(plan, tasks)

    def tasks_ended(self, plan: Plan, totals: Counters) -> None:
        """Called while the side files are still in place."""
        if log.isEnabledFor(logging.DEBUG):
            _log_tasks(totals)
        if self._destination:
            from sengi.tasks.skew import note_sample

            note_sample(plan, self._tasks, totals)
            if plan.compiles:
                from sengi.tasks.native.explaining import explain

                with span(totals, "report", "asking the compiler"):
                    self._verdicts = [(verdict.title, verdict.text) for verdict in explain(plan, self._tasks)]

    def job_ended(self, totals: Counters) -> None:
        """Called once the output is published."""
        if self._destination:
            end, seconds = time.time(), time.monotonic() - self._started
            from sengi.report.page import render

            self._destination.write(render(self._plan, self._tasks, totals, self._verdicts, end, seconds))


def _log_plan(plan: Plan, tasks: Sequence[MapTask]) -> None:
    from sengi.masking import masked_settings, masked_text

    for name, value in masked_settings(plan.conf).items():
        log.debug("Setting %s=%s", name, value)
    log.debug("A task may hold %d MiB, and the compiler is %s", plan.memory >> 20, "on" if plan.compiles else "off")
    for number, _, split in tasks:
        log.debug("Split %d: %s:%d+%d", number, masked_text(split.path), split.start, split.length)


def _log_tasks(totals: Counters) -> None:
    from sengi.masking import masked_text

    for kind, subject, worker, start, end in spans_of(totals):
        log.debug("%.3f s on %s: %s %s", end - start, worker, kind, masked_text(subject))
