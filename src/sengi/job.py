"""Describing a job, running it, and reading its result."""

from __future__ import annotations

import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from sengi import properties, storage
from sengi.compiler.folds import NO_FOLD
from sengi.configuration import Configuration
from sengi.counters import Counters
from sengi.engines import engine_for
from sengi.engines.base import Engine
from sengi.errors import ConfigurationError, JobFailed, NotFoldable, SengiError, unforeseen
from sengi.formats import listing, registry
from sengi.formats.base import OutputFormat, Pair, Split
from sengi.formats.codecs import codec_of_file
from sengi.formats.committer import committer_for
from sengi.formats.registry import InputFormatLike, OutputFormatLike
from sengi.model import Mapper, Reducer
from sengi.observer import Observer
from sengi.progress.watch import watching
from sengi.signals import orderly_stop
from sengi.site_files import with_site_storage
from sengi.tasks import partitioning
from sengi.tasks.external import ExternalStep
from sengi.tasks.plan import MapTask, Plan, Source, StepLike
from sengi.tasks.steps import brief, check_step, name_of

log = logging.getLogger("sengi.job")

Path = str | os.PathLike[str]

_SMALLEST_COMPILED_INPUT = 1 << 19  # CPython is through less than this before native code has loaded
_SMALLEST_SHUFFLED_NATIVELY = 1 << 24  # with the compiler off
_TYPICAL_COMPRESSION = 4


class Input(NamedTuple):
    """An input with a mapper or a format of its own, in place of the job's."""

    path: Path | Sequence[Path]
    mapper: StepLike | None = None
    format: InputFormatLike | None = None


class JobResult:
    """A finished job. Iterating reads its output back as pairs, and it can be another job's input."""

    def __init__(self, counters: Counters, output: str, format: OutputFormat, basename: str) -> None:
        self.counters = counters
        self.output = output
        self._format = format
        self._part_name = re.compile(re.escape(basename) + r"(-[mr])?-(\d{5,})(\..*)?")

    def __iter__(self) -> Iterator[Pair]:
        reader = self._format.reader()
        for part in self._parts():
            yield from reader.records(Split(part.path, 0, part.size, part.size))

    def __repr__(self) -> str:
        return f"<JobResult in {self.output}>"

    def as_input(self, mapper: StepLike | None = None) -> Input:
        """The parts as an input whose records are the pairs that were written."""
        local = "file://" if self.output.startswith("/") else ""  # or the next job may look on `fs.defaultFS`
        return Input([local + part.path for part in self._parts()], mapper, self._format.reader())

    def _parts(self) -> list[storage.FileStatus]:
        files = storage.filesystem(self.output).children(self.output)
        numbered = [(int(found[2]), file) for file in files if (found := self._part_name.fullmatch(file.name))]
        return [file for _, file in sorted(numbered)]


InputLike = Path | Input | JobResult


class Job:
    """One pass of map, shuffle and reduce. Nothing is read or checked until `run`."""

    def __init__(
        self,
        conf: Mapping[str, Any] | None = None,
        *,
        input: InputLike | Sequence[InputLike],
        output: Path,
        name: str | None = None,
        mapper: StepLike | None = None,
        combiner: StepLike | None = None,
        reducer: StepLike | None = None,
        reducers: int | None = None,
        partitioner: Callable[[Any, int], int] | None = None,
        group_by: Callable[[Any], Any] | None = None,
        input_format: InputFormatLike | None = None,
        output_format: OutputFormatLike | None = None,
        total_order: bool = False,
        overwrite: bool = False,
    ) -> None:
        self.conf = Configuration(conf)
        self.input = input
        self.output = output
        self.name = name or self.conf.get(properties.JOB_NAME) or name_of(mapper or Mapper)
        self.mapper = mapper or Mapper
        self.combiner = combiner
        self.reducer = reducer or Reducer
        self.reducers = reducers
        self.partitioner = partitioner
        self.group_by = group_by
        self.input_format = input_format
        self.output_format = output_format
        self.total_order = total_order
        self.overwrite = overwrite

    def run(self) -> JobResult:
        """Run the job to its end. If it fails, raise `JobFailed` and leave no output."""
        try:
            return (rehearsal.get() or Job._run)(self)
        except JobFailed as error:
            error.__traceback__ = None  # its message has the user's frames, which the engine's would bury
            raise
        except SengiError as error:
            raise JobFailed(str(error)) from error
        except Exception as error:
            raise unforeseen(error) from error

    def plan(self) -> tuple[Plan, list[MapTask]]:
        """Check the job and list its input. The plan's `staging` is the output itself, until `run` replaces it."""
        conf = with_site_storage(self.conf)
        conf[properties.JOB_NAME] = self.name
        if self.reducers is not None:
            conf[properties.REDUCES] = self.reducers
        reducers = conf.get_int(properties.REDUCES, 1)
        memory = conf.get_int(properties.TASK_MEMORY, engine_for(conf).default_task_memory)
        self._check(conf, reducers, memory)

        sources, tasks = self._map_tasks(conf)
        if has_pipe := any(listing.is_pipe(split.path) for *_, split in tasks if not split.file_size):
            conf[properties.WORKERS] = 1  # no task can then run again, on what is left of the pipe
        mode = conf.get_choice(properties.COMPILE, ("auto", "off", "always"))
        size = sum(split.length * (_TYPICAL_COMPRESSION if codec_of_file(split.path) else 1) for *_, split in tasks)
        compiles = mode == "always" or (mode == "auto" and size >= _SMALLEST_COMPILED_INPUT)
        output = storage.resolve(self.output, conf)
        plan = Plan(
            conf=conf,
            sources=sources,
            combiner=self.combiner if reducers else None,
            reducer=self.reducer,
            reducers=reducers,
            partitioning=partitioning.by_key(reducers, self.partitioner, self.group_by),
            group_by=self.group_by,
            output_format=registry.output_format(self.output_format, conf),
            staging=storage.filesystem(output).absolute(output),
            memory=memory << 20,
            shuffles_natively=compiles or size >= _SMALLEST_SHUFFLED_NATIVELY,
            compiles=compiles,
            compiles_all=mode == "always",
            skip_limit=_skip_limit(conf, sources),
        )
        if compiles and reducers and not has_pipe:
            from sengi.tasks.proofs import fold_of

            plan = plan._replace(fold=fold_of(plan))
        return plan, tasks

    def _run(self) -> JobResult:
        started = time.monotonic()
        plan, tasks = self.plan()
        output, engine = plan.staging, engine_for(plan.conf)
        inputs = [task.split.path for task in tasks]
        overwrite = self.overwrite or plan.conf.get_bool(properties.OVERWRITE, False)
        committer = committer_for(output, inputs, overwrite, plan.conf.get_bool(properties.MARK_SUCCESS, True))
        observer = Observer(plan, tasks, started)
        with (
            orderly_stop() as raise_if_stopped,
            committer.staging() as staging,
            listing.unchanged(inputs),
            working_folder(plan.conf) as folder,
        ):
            plan = plan._replace(staging=staging, folder=folder)
            with plan.in_folder():
                self._check_external_steps(plan)
                log.info("Running job %s: %d map tasks, %d reduce tasks", self.name, len(tasks), plan.reducers)
                if self.total_order and plan.reducers > 1:
                    plan = plan._replace(partitioning=partitioning.by_range(plan, tasks))
            with watching(reduces=plan.reducers > 0):
                counters = _run_tasks(engine, plan, tasks)
            observer.tasks_ended(plan, counters)
            if plan.skip_limit:
                from sengi.tasks import skipped

                skipped.join(plan, tasks, counters, output)
            raise_if_stopped()
        log.info("Job %s completed successfully in %.2f s", self.name, time.monotonic() - started)
        log.info("%s", counters.report())
        observer.job_ended(counters)
        return JobResult(counters, output, plan.output_format, plan.conf.get(properties.OUTPUT_BASENAME, "part"))

    def _check(self, conf: Configuration, reducers: int, memory: int) -> None:
        if reducers < 0:
            raise ConfigurationError(f"{properties.REDUCES} is {reducers}, but must be 0 or more")
        if not 1 <= memory <= 2047:
            raise ConfigurationError(f"{properties.TASK_MEMORY} is {memory}, but must be from 1 to 2047")
        if not re.fullmatch(r"[^/\\]+", basename := conf.get(properties.OUTPUT_BASENAME, "part")):
            raise ConfigurationError(f"{properties.OUTPUT_BASENAME} is {basename!r}, but must be a plain file name")
        if not isinstance(self.output, str | os.PathLike) or not os.fspath(self.output):
            raise ConfigurationError(f"the output is {self.output!r}, but must be the path of a folder")
        for role, function in (("partitioner", self.partitioner), ("group_by", self.group_by)):
            if function is not None and not callable(function):
                raise ConfigurationError(f"{role} is {function!r}, but must be a function")
        if self.total_order and (self.partitioner or not reducers):
            other = "a partitioner" if self.partitioner else "reducers=0"
            raise ConfigurationError(f"total_order and {other} contradict each other; leave one out")
        _check_step(self.reducer, "reducer")
        if self.combiner:
            _check_step(self.combiner, "combiner")

    def _check_external_steps(self, plan: Plan) -> None:
        steps = [("mapper", source.mapper) for source in plan.sources]
        steps += [("combiner", plan.combiner), ("reducer", plan.reducer)] if plan.reducers else []
        for role, step in steps:
            if isinstance(step, ExternalStep):
                if role == "mapper" and self.total_order:
                    raise ConfigurationError(f"total_order cannot sample the mapper {name_of(step)}; use a partitioner")
                step.check(plan.conf, role)

    def _map_tasks(self, conf: Configuration) -> tuple[list[Source], list[MapTask]]:
        sources: list[Source] = []
        splits: list[tuple[int, Split]] = []
        size = listing.split_size(conf)
        if not (inputs := _as_list(self.input)):
            raise ConfigurationError("the input is an empty list; name at least one file or folder")
        for given in inputs:
            source = given.as_input() if isinstance(given, JobResult) else given
            path, mapper, format = source if isinstance(source, Input) else Input(source)
            reader = registry.input_format(format or self.input_format, conf)
            _check_step(mapper or self.mapper, "mapper")
            for file in (file for each in _as_list(path) for file in listing.list_files(each, conf)):
                splits += [(len(sources), split) for split in reader.splits(file, size)]
            sources.append(Source(reader, mapper or self.mapper))
        # Hadoop numbers map tasks from the longest split down. They stay in the order of the input all the same.
        longest_first = sorted(range(len(splits)), key=lambda index: -splits[index][1].length)
        numbers = {index: number for number, index in enumerate(longest_first)}
        return sources, [MapTask(numbers[index], *split) for index, split in enumerate(splits)]


rehearsal: ContextVar[Callable[[Job], JobResult] | None] = ContextVar("rehearsal", default=None)
"""Set by the command line, to be shown each job in place of running it."""


def _run_tasks(engine: Engine, plan: Plan, tasks: Sequence[MapTask]) -> Counters:
    with suppress(NotFoldable):
        return engine.run(plan, tasks)
    log.info("Some values cannot be folded exactly, so the job starts again without folding")
    return engine.run(plan._replace(fold=NO_FOLD), tasks)


def _check_step(step: StepLike, role: str) -> None:
    if not isinstance(step, ExternalStep):
        check_step(step, role)


def _skip_limit(conf: Configuration, sources: Sequence[Source]) -> int:
    if (limit := conf.get_int(properties.SKIP_RECORDS, 0)) < 0:
        raise ConfigurationError(f"{properties.SKIP_RECORDS} is {limit}, but must be 0 or more")
    if limit and any(isinstance(source.mapper, ExternalStep) for source in sources):
        raise ConfigurationError(
            f"{properties.SKIP_RECORDS} needs a Python mapper; unset it, and have the command pass over bad records"
        )
    return limit


def working_folder(conf: Configuration) -> AbstractContextManager[str]:
    if not conf.get_list(properties.CACHE_FILES) and not conf.get_list(properties.CACHE_ARCHIVES):
        return nullcontext("")
    from sengi import side_files

    return side_files.working_folder(conf)


def _as_list(one_or_many: Any) -> list[Any]:
    if isinstance(one_or_many, str | os.PathLike | Input | JobResult):
        return [one_or_many]
    if isinstance(one_or_many, bytes) or not isinstance(one_or_many, Iterable):
        raise ConfigurationError(f"an input is {brief(one_or_many)}, but must be a path, an Input or a job's result")
    return [one for each in one_or_many for one in _as_list(each)]
