"""The part files that a task writes."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, cast

from sengi import properties
from sengi.context import Write
from sengi.errors import FirstFault, SengiError
from sengi.formats import registry
from sengi.formats.base import OutputFormat
from sengi.storage import filesystem, scheme_of
from sengi.storage.streams import start_flush, transfer
from sengi.tasks.plan import Plan

_TO_EXTEND = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
_FLUSH_STEP = 8 << 20


class Part:
    """One open part file. Native code that produces the format's bytes writes to `stream` and adds to `records`."""

    def __init__(self, format: OutputFormat, stream: BinaryIO, write: Write) -> None:
        self.format = format
        self.stream = stream
        self.records = 0

        def counted(key: Any, value: Any) -> None:
            write(key, value)
            self.records += 1

        self.write: Write = counted
        vars(counted)["part"] = self

    @staticmethod
    def behind(write: Write) -> Part | None:
        """The part whose own `write` this is."""
        part = getattr(write, "part", None)
        return part if isinstance(part, Part) and part.write is write else None


class TaskOutputs(ExitStack):
    """A task's main part and its named outputs, which are closed together. `kind` is "m" or "r"."""

    def __init__(self, plan: Plan, kind: str, number: int, section: int = 0) -> None:
        super().__init__()
        self._plan = plan
        self._task = (kind, number)
        self._section = section
        self._named: dict[str, Part] = {}

    def main(self) -> Part:
        path = part_path(self._plan, *self._task, self._section)
        return self._open(path, self._plan.output_format, is_lazy(self._plan))

    def named(self, name: str, format: Any) -> Write:
        return self.named_part(name, format).write

    def named_part(self, name: str, format: Any) -> Part:
        if name not in self._named:
            if not re.fullmatch(r"[^\W_][\w.=+-]*", name) or name == basename(self._plan):
                raise ValueError(
                    f"{name!r} cannot name an output: start with a letter or digit, go on with those or _ . = + -, "
                    "and differ from the main output's name"
                )
            chosen = registry.output_format(format, self._plan.conf) if format else self._plan.output_format
            self._named[name] = self._open(_path(self._plan, name, *self._task, chosen), chosen, chosen.is_lazy)
        return self._named[name]

    def hidden(self, name: str, format: OutputFormat) -> Write:
        """A file of Sengi's own, whose name starts with `_`."""
        return self._open(_path(self._plan, name, *self._task, format), format, False).write

    def _open(self, path: str, format: OutputFormat, lazy: bool) -> Part:
        part: Part | None = None

        @self.callback  # entered first, so that it runs once the file is closed
        def remove_if_empty() -> None:
            if lazy and part and not part.records:
                filesystem(path).remove(path)

        stream = self.enter_context(_checked_stream(path, not self._section))
        if format.codec:
            stream = self.enter_context(format.codec.writer(stream))
        part = Part(format, stream, self.enter_context(format.writer(stream)))
        return part


def is_lazy(plan: Plan) -> bool:
    """Whether the main output leaves out parts with no records."""
    return plan.conf.get_bool(properties.LAZY_OUTPUT, plan.output_format.is_lazy)


def basename(plan: Plan) -> str:
    return plan.conf.get(properties.OUTPUT_BASENAME, "part")


def part_path(plan: Plan, kind: str, number: int, section: int = 0) -> str:
    path = _path(plan, basename(plan), kind, number, plan.output_format)
    return f"{path}.section-{section}" if section else path


def append_section(plan: Plan, partition: int, section: int) -> None:
    """Move a later section of a local part to the end of the first."""
    system, path = filesystem(plan.staging), part_path(plan, "r", partition, section)
    if system.status(path):  # a lazy output has no empty files
        with open(os.open(part_path(plan, "r", partition), _TO_EXTEND, 0o666), "wb") as whole:
            end = whole.seek(0, os.SEEK_END)  # the kernel will not copy to a file that is opened for appending
            with system.open(path) as source:
                transfer(source, whole)
            start_flush(whole, end)
        system.remove(path)


def join_sections(plan: Plan, partition: int, count: int) -> None:
    """Make one part of sections on a remote file system, which cannot append."""
    system, first = filesystem(plan.staging), part_path(plan, "r", partition)
    if paths := list(filter(system.status, (part_path(plan, "r", partition, section) for section in range(count)))):
        with system.create(first + ".joined") as whole:
            for path in paths:
                with system.open(path) as source:
                    transfer(source, whole)
                system.remove(path)
        system.rename(first + ".joined", first)


def _path(plan: Plan, name: str, kind: str, number: int, format: OutputFormat) -> str:
    extension = format.extension + (format.codec.extension if format.codec else "")
    if name != basename(plan) or plan.conf.get_bool(properties.NEW_API, True):  # Streaming's parts are part-00000
        name += f"-{kind}"
    return filesystem(plan.staging).join(plan.staging, f"{name}-{number:05}{extension}")


@contextmanager
def _checked_stream(path: str, is_final: bool) -> Iterator[BinaryIO]:
    raw = _CheckedFile(path, is_final and not scheme_of(path))
    with io.BufferedWriter(raw, 1 << 16) as stream:
        yield cast(BinaryIO, stream)
    raw.fault.check()


class _CheckedFile(io.RawIOBase):
    """A new file whose errors name it, and cannot be lost in user code."""

    def __init__(self, path: str, flushes_early: bool) -> None:
        self.fault = FirstFault()
        self._path = path
        self._flushes_early = flushes_early
        self._size = self._flushed = 0
        self._stream: BinaryIO = io.BytesIO()
        with self._errors():
            self._stream = filesystem(path).create(path)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        with self.fault, self._errors():
            self._stream.write(data)
            self._size += len(data)
            if self._flushes_early and self._size >= self._flushed + _FLUSH_STEP:
                start_flush(self._stream, self._flushed)
                self._flushed = self._size
        return len(data)

    def close(self) -> None:
        super().close()
        with self._errors():
            self._stream.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SengiError(f"cannot write {self._path}: {error.strerror or error}") from error
