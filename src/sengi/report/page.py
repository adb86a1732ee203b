"""From a finished job's counters and trace to the report's HTML."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from sengi import counters, properties
from sengi.counters import Counters
from sengi.masking import masked_settings, masked_text
from sengi.tasks.plan import MapTask, Plan
from sengi.tasks.skew import HOT_KEYS, Sample, Share, shares_of
from sengi.tasks.tracing import Span, spans_of

_MOST_PARTITIONS = 40
_PHASE_OF = {"map": "Map", "sort": "Map", "reduce": "Reduce"}


class Partition(NamedTuple):
    number: int
    keys: int
    values: int
    size: int


def render(
    plan: Plan,
    tasks: Sequence[MapTask],
    totals: Counters,
    verdicts: Sequence[tuple[str, str]],
    end: float,
    seconds: float,
) -> str:
    """The page for a job that ended at the time `end`, and took `seconds`. A verdict is a title and a text."""
    spans, shares = spans_of(totals), shares_of(totals)
    partitions = _partitions(shares)
    hottest = sorted(((key, share.partition) for share in shares for key in share.hottest), reverse=True)
    templates = Environment(loader=PackageLoader("sengi.report", "."), autoescape=True, undefined=StrictUndefined)
    templates.filters.update(number="{:,}".format, masked=masked_text)
    return templates.get_template("page.html").render(
        plan=plan,
        name=plan.conf[properties.JOB_NAME],
        output=plan.staging,
        finished=time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(end)),
        start=end - seconds,
        seconds=seconds,
        map_tasks=len(tasks),
        input_size=sum(task.split.length for task in tasks),
        phases=_phases(spans, end - seconds, end),
        lanes=_lanes(spans),
        partitions=partitions,
        shown_partitions=sorted(sorted(partitions, key=lambda partition: -partition.size)[:_MOST_PARTITIONS]),
        hottest=hottest[:HOT_KEYS],
        sample=next((entry for entry in totals.trace if isinstance(entry, Sample)), None),
        folded=any(share.folded for share in shares),
        counters=totals,
        records=totals[counters.FRAMEWORK],
        native=totals[counters.SENGI],
        verdicts=verdicts,
        settings=masked_settings(plan.conf),
    )


def _phases(spans: Sequence[Span], start: float, end: float) -> list[tuple[str, float, float]]:
    """The name, start and end of each phase. One lasts until the next begins, so together they are the whole job."""
    starts = {"Plan and start": start}
    for span in spans:
        starts.setdefault(_PHASE_OF.get(span.kind, "Reduce"), span.start)
    starts["Commit"] = max((span.end for span in spans), default=start)
    return list(zip(starts, starts.values(), [*starts.values(), end][1:], strict=True))


def _lanes(spans: Sequence[Span]) -> list[list[Span]]:
    """A row for each slot. A worker keeps to one row, and takes over the first that is free when it starts."""
    by_worker: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans:
        by_worker[span.worker].append(span)
    lanes: list[list[Span]] = []
    for own in by_worker.values():
        if free := next((lane for lane in lanes if lane[-1].end <= own[0].start), None):
            free += own
        else:
            lanes.append(own)
    return lanes


def _partitions(shares: Sequence[Share]) -> list[Partition]:
    """Several tasks may have shared a partition."""
    sums: dict[int, Partition] = {}
    for share in shares:
        number, keys, values, size = sums.get(share.partition, (share.partition, 0, 0, 0))
        sums[number] = Partition(number, keys + share.keys, values + share.values, size + share.size)
    return list(sums.values())
