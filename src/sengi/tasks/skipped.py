"""The list of a job's skipped records.

Each task saves its own by offset, and the driver joins them. Only the driver numbers the lines, since that means
reading a file from its start.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, tee
from typing import Any, NamedTuple

from sengi import properties
from sengi.counters import MAP_SKIPPED, Counters
from sengi.errors import JobFailed
from sengi.formats.base import InputFormat, Split
from sengi.formats.committer import SKIPPED, kept_parts
from sengi.formats.jsonl import JsonLinesOutput
from sengi.storage import filesystem
from sengi.tasks.plan import MapTask, Plan
from sengi.tasks.steps import brief

log = logging.getLogger("sengi.job")

NAME = SKIPPED.partition(".")[0]
FORMAT = JsonLinesOutput()


class BadRecord(NamedTuple):
    file: str
    place: int | str
    """The offset of its line, or in a format without lines what `locate` says."""
    error: str
    record: Any


def too_many(limit: int, record: BadRecord, format: InputFormat, split: Split) -> JobFailed:
    place = record.place if isinstance(record.place, str) else format.line_at(split, record.place)
    return JobFailed(
        f"more records are bad than the {limit} that {properties.SKIP_RECORDS} allows; mend them, or raise it. "
        f"The last was {record.file}, {place}:\n    {brief(record.record)}\n{record.error}"
    )


def join(plan: Plan, tasks: Sequence[MapTask], totals: Counters, output: str) -> None:
    """Replace the tasks' lists with one in input order. Fail if the records are too many."""
    group, name = MAP_SKIPPED
    if not (count := totals[group][name]):
        return
    system = filesystem(plan.staging)
    files = (*system.children(plan.staging), *kept_parts(plan.staging))
    lists = {file.name: file.path for file in files if file.name.startswith(f"{NAME}-")}

    def saved() -> Iterator[tuple[MapTask, BadRecord]]:
        for task in tasks:
            if path := lists.get(f"{NAME}-m-{task.number:05}{FORMAT.extension}"):
                with system.open(path) as stream:
                    yield from ((task, BadRecord(*json.loads(line))) for line in stream)

    if count > plan.skip_limit:
        task, record = next(islice(saved(), plan.skip_limit, None))
        raise too_many(plan.skip_limit, record, plan.sources[task.source].format, task.split)
    with system.create(system.join(plan.staging, SKIPPED)) as stream:
        for entry in _entries(plan, tasks, saved()):
            stream.write(FORMAT.encode(None, entry))
    for path in lists.values():
        system.remove(path)
    log.warning("Skipped %d bad record%s; see %s", count, "s" * (count > 1), system.join(output, SKIPPED))


def _entries(plan: Plan, tasks: Sequence[MapTask], saved: Iterator[tuple[MapTask, BadRecord]]) -> Iterator[Any]:
    first_of_file: dict[int, MapTask] = {}
    first = tasks[0]
    for task in tasks:  # a file may be given twice
        first_of_file[task.number] = first = first if task.split.start else task
    for task, group in groupby(saved, lambda pair: first_of_file[pair[0].number]):
        records, ahead = tee(record for _, record in group)
        format = plan.sources[task.source].format
        lines = format.line_numbers(task.split, (int(record.place) for record in ahead))
        for file, place, error, record in records:
            if isinstance(place, int) and task.split.is_pipe:
                place = format.line_at(task.split, place)
            where = {"place": place} if isinstance(place, str) else {"line": next(lines)}
            yield {"file": file, **where, "error": error, "record": record}
