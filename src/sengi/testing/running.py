"""One call to run a step or a job. Each is a real job, in a temporary folder and in the calling process."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sengi import properties, storage
from sengi.configuration import Configuration
from sengi.counters import Counters
from sengi.formats.base import InputFormat, Pair, Split
from sengi.formats.pairs import PairsInput, PairsOutput
from sengi.job import Job, JobResult
from sengi.tasks.plan import StepLike
from sengi.testing.inputs import Data, Files, as_files, save

Conf = Mapping[str, Any] | None


class Result(list[Pair]):
    """The pairs that were written, with their types, in the order of the output."""

    counters: Counters
    parts: list[list[Pair]]
    """The same pairs, part by part."""
    outputs: dict[str, list[Any]]
    """The pairs of each named output, or its lines if it has a format of its own."""


def run_mapper(mapper: StepLike, data: Data, conf: Conf = None, **job: Any) -> Result:
    """What the mapper writes, in the order of writing."""
    return run_job(data, conf, mapper=mapper, reducers=0, **job)


def run_reducer(
    reducer: StepLike, data: Iterable[Pair] | Mapping[Any, Iterable[Any]], conf: Conf = None, **job: Any
) -> Result:
    """What the reducer writes, given a mapper's pairs in any order, or each key with its values."""
    if isinstance(data, Mapping):
        data = [(key, value) for key, values in data.items() for value in _values(key, values)]
    return run_job(data, conf, reducer=reducer, **job)


def run_job(data: Data, conf: Conf = None, **job: Any) -> Result:
    """The output of `Job(conf, **job)` on `data`. An `input` among the arguments names files of `data`."""
    return run_files(as_files(data), conf, job)


def run_files(files: Files, conf: Conf, job: Mapping[str, Any]) -> Result:
    if "output" in job:
        raise TypeError("a test's output is returned, so leave out the argument 'output'")
    settings = Configuration({properties.WORKERS: 1})  # where breakpoints, mocks and coverage reach the tasks
    settings.overlay(Configuration(conf))
    with TemporaryDirectory(prefix="sengi-test-") as folder:
        inputs = save(files, Path(folder, "in"), job.get("input"))
        arguments = {"output_format": PairsOutput, **job, "input": inputs, "output": Path(folder, "out").as_uri()}
        whole = Job(settings, **arguments)
        parts = _parts(whole, finished := whole.run())
        result = Result(pair for part in parts for pair in part)
        result.counters, result.parts = finished.counters, parts
        result.outputs = _named_outputs(Path(finished.output), settings.get(properties.OUTPUT_BASENAME, "part"))
    return result


def _parts(job: Job, finished: JobResult) -> list[list[Pair]]:
    names, _, reader = finished.as_input()
    assert isinstance(names, list) and isinstance(reader, InputFormat)
    paths = [Path(storage.resolve(name, Configuration())) for name in names]
    plan, tasks = job.plan()
    if not plan.reducers:  # such parts are numbered by the size of their split, and a test expects the input's order
        places = {task.number: place for place, task in enumerate(tasks)}
        paths.sort(key=lambda path: places[int(re.findall(r"-(\d{5,})", path.name)[-1])])
    return [list(reader.records(_whole(path))) for path in paths]


def _whole(path: Path) -> Split:
    return Split(str(path), 0, size := path.stat().st_size, size)


def _named_outputs(folder: Path, main: str) -> dict[str, list[Any]]:
    outputs: dict[str, list[Any]] = {}
    for path in sorted(folder.iterdir()):
        if (found := re.fullmatch(r"([^_].*)-[mr]-\d{5,}(\..*)?", path.name)) and found[1] != main:
            if found[2] == PairsOutput.extension:
                outputs.setdefault(found[1], []).extend(PairsInput().records(_whole(path)))
                continue
            with _whole(path).open() as stream:
                outputs.setdefault(found[1], []).extend(stream.read().decode(errors="replace").splitlines())
    return outputs


def _values(key: Any, values: Iterable[Any]) -> Iterable[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"give the values of {key!r} as a list, as in [{values!r}]")
    return values
