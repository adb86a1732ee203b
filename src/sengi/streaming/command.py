"""A program as a mapper, combiner or reducer."""

from __future__ import annotations

import copy
import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import BinaryIO

from sengi import counters
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.formats.base import InputFormat, OutputFormat, Split
from sengi.formats.text import TextInput
from sengi.scripts import launching
from sengi.shuffle.runs import KeyRange, Segment, size_of
from sengi.streaming import inputs, programs
from sengi.streaming.environment import task_environment
from sengi.streaming.keyfields import ReadsOrdered
from sengi.streaming.process import Limits, Process
from sengi.streaming.protocols import RAW_BYTES, Feed, Harvest, Order, ValuesOnly, protocol_of
from sengi.streaming.reporter import Reporter
from sengi.tasks.external import ExternalStep, Tally, Task
from sengi.tasks.parts import Part
from sengi.tasks.plan import StepLike
from sengi.tasks.reducing import Reducing
from sengi.tasks.steps import RunningStep

_SMALLEST_COMPILED = 1 << 22  # bytes for one task; CPython is through less before the compiled loop has loaded
_FEWEST_WORTH_COMPILING = 1000  # lines


class Command(ExternalStep):
    """A program that reads records on stdin and writes pairs on stdout, as in Hadoop Streaming. Its pairs are `bytes`.

    `command` is a list of words, or a line that is split by POSIX quoting rules. `env` adds environment variables.
    """

    order: Order | None = None
    """The comparator, in a job whose shuffled keys carry their sort order."""

    def __init__(self, command: str | Sequence[str | os.PathLike[str]], env: Mapping[str, str] | None = None) -> None:
        words = programs.split_command(command) if isinstance(command, str) else command
        self.words = [os.fspath(word) for word in words]
        if not self.words:
            raise ConfigurationError("the command is empty; name a program, such as cat")
        self.env = dict(env or {})
        self._may_compile = True
        self.__name__ = f"`{command if isinstance(command, str) else shlex.join(self.words)}`"

    def check(self, conf: Configuration, role: str) -> None:
        if os.name != "posix":
            raise ConfigurationError("commands need Linux, macOS or WSL; write the step in Python to run it here")
        programs.resolve(self.words, self.env.get("PATH"))
        Limits.of(conf)
        Feed(conf, TextInput() if role == "mapper" else None)
        Harvest(conf, role)

    def map_split(self, task: Task, format: InputFormat, split: Split) -> Tally:
        source = inputs.for_command(format, protocol_of(task.context.conf, "map", "input") == RAW_BYTES)
        feed = Feed(task.context.conf, source)

        def write_records(stdin: BinaryIO) -> int:
            if type(source) is TextInput and isinstance(feed.step, ValuesOnly) and not source.cutter.delimiter:
                return _copy_lines(source, split, stdin)
            with _writing(stdin, feed.step, feed.format, task) as (step, part):
                mapping = task.backend.map(step, source, split, part)
            return mapping.compiled + mapping.interpreted

        return self._run(task, split, write_records, split.length)

    def reduce_segments(self, task: Task, segments: Sequence[Segment]) -> Tally:
        if not any(segment.blocks for segment in segments):
            return Tally(0, 0, 0)  # Hadoop discards whatever a reducer with no input prints
        feed = Feed(task.context.conf, None)
        passing_on = ReadsOrdered(feed.step) if self.order else feed.step

        def write_groups(stdin: BinaryIO) -> int:
            with _writing(stdin, passing_on, feed.format, task) as (step, part):
                task.backend.reduce(reducing := Reducing(step), segments, KeyRange(), task.workspace, part)
            return reducing.compiled + reducing.interpreted

        return self._run(task, None, write_groups, size_of(segments))

    def _run(self, task: Task, split: Split | None, feed: Callable[[BinaryIO], int], size: int) -> Tally:
        conf, title = task.context.conf, f"{task.role} {self.__name__} {task.place}"
        harvest = Harvest(conf, task.role, None if task.role == "reducer" else self.order)
        step = RunningStep(harvest.step, "mapper", task.context, task.place)
        step.title = f"{task.role} {self.__name__}"
        with (
            TemporaryDirectory(prefix="tmp", dir=task.workspace.scratch, ignore_cleanup_errors=True) as temporary,
            self._argv(task, size, f"{temporary}.lines") as argv,
            Process(title, Limits.of(conf), Reporter(task.context)) as process,
        ):
            process.start(argv, task_environment(task, split, temporary) | self.env, feed)
            output = harvest.format(process.stdout, f"the output of {title}")
            mapping = task.backend.map(
                step, output, split or Split(task.place.removeprefix("for "), 0, 0, 0), task.sink
            )
            return Tally(process.fed, mapping.compiled, mapping.interpreted)

    @contextmanager
    def _argv(self, task: Task, size: int, tally_path: str) -> Iterator[Sequence[str]]:
        """What to execute. A Python script's loop is compiled, unless that came to nothing in an earlier task."""
        argv, plan = programs.resolve(self.words, self.env.get("PATH")), task.plan
        is_worthwhile = plan.compiles_all or (plan.compiles and size >= _SMALLEST_COMPILED and self._may_compile)
        compiling = is_worthwhile and launching.compiling_command(argv, os.environ | self.env, tally_path)
        yield compiling or argv
        if compiling:
            task.context.counter(*counters.SCRIPT_COMPILED).increment(lines := launching.lines_compiled(tally_path))
            self._may_compile = lines >= _FEWEST_WORTH_COMPILING


def _copy_lines(format: TextInput, split: Split, stdin: BinaryIO) -> int:
    """Whole chunks at a time, with every line ended by LF."""
    count = 0
    for chunk in format.chunks(split):
        data = chunk.buffer[chunk.start : chunk.end]
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data.endswith(b"\n"):
            data += b"\n"
        count += data.count(b"\n")
        stdin.write(data)
    return count


@contextmanager
def _writing(stdin: BinaryIO, step: StepLike, format: OutputFormat, task: Task) -> Iterator[tuple[RunningStep, Part]]:
    with format.writer(stdin) as write:
        part = Part(format, stdin, write)
        context = copy.copy(task.context)
        context.write = part.write
        yield RunningStep(step, task.role, context, task.place), part
