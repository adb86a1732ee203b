"""Making a job's output appear whole, or not at all."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from sengi import properties
from sengi.errors import SengiError
from sengi.storage import FileStatus, filesystem, root_of, scheme_of
from sengi.storage.claims import claimed_folder

SUCCESS = "_SUCCESS"
SKIPPED = "_skipped.jsonl"
_KEPT = "kept"
_JOB_FILE = re.compile(rf"\.?({SUCCESS}|{SKIPPED}|(.+-[mr]|part)-\d{{5,}}(\.\w+)*)(\.crc)?")


class OutputExists(SengiError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"Output directory {path} already exists; name another, or replace it with -D {properties.OVERWRITE}=true"
        )


class Committer(ABC):
    """Used by the driver alone. Tasks see only the staging folder, whose parent is the job's too."""

    def __init__(self, output: str, inputs: Sequence[str], overwrite: bool, mark_success: bool) -> None:
        self._output = output
        self._inputs = inputs
        self._overwrite = overwrite
        self._mark_success = mark_success
        self._system = filesystem(output)

    @abstractmethod
    def staging(self) -> AbstractContextManager[str]:
        """Give the folder to write parts in. They become the output if the block ends without an error."""

    def _check_replaceable(self, entries: Sequence[FileStatus] | None) -> None:
        """Refuse to replace what is at the output: a folder of `entries`, or for `None` something else."""
        output = self._output
        if not self._overwrite:
            raise OutputExists(output)
        if entries is None:
            raise SengiError(f"will not overwrite {output}: it is not a folder of job output")
        for path in dict.fromkeys(self._inputs):
            if self._holds(path):
                raise SengiError(f"will not overwrite {output}: it holds the job's input {path}")
        for entry in entries:
            if not is_job_file(entry):
                raise SengiError(f"will not overwrite {output}: it holds {entry.name}, which is not job output")

    def _holds(self, path: str) -> bool:
        """One store may have several names, such as s3 and s3a. A file's size and time then show it to be one."""
        system = filesystem(path)
        if system is self._system or type(system) is not type(self._system):
            return system is self._system and system.holds(self._output, path)
        twin = root_of(self._output) + path[len(root_of(path)) :]
        if not self._system.holds(self._output, twin):
            return False
        one, other = system.status(path), self._system.status(twin)
        return bool(one and other and (one.size, one.modified_ns) == (other.size, other.modified_ns))

    def _check_vacant(self) -> None:
        if status := self._system.status(self._output):
            listable = self._overwrite and status.is_folder and not status.is_link
            self._check_replaceable(self._system.children(self._output) if listable else None)

    def _gather(self, staging: str) -> None:
        """Bring the parts of the attempts that count into the staging folder."""
        for part in kept_parts(staging):
            self._system.rename(part.path, self._system.join(staging, part.name))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SengiError(f"cannot write the output {self._output}: {error.strerror or error}") from error


def committer_for(output: str, inputs: Sequence[str], overwrite: bool, mark_success: bool) -> Committer:
    if not scheme_of(output):
        return LocalCommitter(output, inputs, overwrite, mark_success)
    from sengi.formats.remote_committers import ObjectCommitter, RenamingCommitter

    kind = RenamingCommitter if filesystem(output).renames_folders else ObjectCommitter
    return kind(output, inputs, overwrite, mark_success)


def is_job_file(entry: FileStatus) -> bool:
    return not entry.is_folder and bool(_JOB_FILE.fullmatch(entry.name))


def beside(staging: str, name: str) -> str:
    """A path that is never published, and is removed with the staging folder."""
    system = filesystem(staging)
    return system.join(system.split(staging)[0], name)


def keep_attempts(staging: str, folders: Sequence[str]) -> None:
    """Name the folders, each `beside` the staging folder, whose files are published too. Called by the driver."""
    system = filesystem(staging)
    with system.create(beside(staging, _KEPT)) as stream:
        stream.write(" ".join(system.split(folder)[1] for folder in folders).encode())


def kept_parts(staging: str) -> list[FileStatus]:
    system = filesystem(staging)
    if not system.status(listing := beside(staging, _KEPT)):
        return []
    with system.open(listing) as stream:
        names = stream.read().decode().split()
    return [part for name in names for part in system.children(beside(staging, name))]


class LocalCommitter(Committer):
    """Tasks write into a hidden folder beside the output, and one rename publishes it."""

    @contextmanager
    def staging(self) -> Iterator[str]:
        self._check_vacant()
        parent = os.path.dirname(self._output)
        made = _missing_folders(parent)
        try:
            with self._errors():
                os.makedirs(parent, exist_ok=True)
                with claimed_folder(parent, ".sengi-output-", 0o777) as claimed:
                    os.mkdir(staging := os.path.join(claimed, "new"))
                    yield staging
                    self._gather(staging)
                    self._publish(staging, os.path.join(claimed, "old"))
        finally:
            with suppress(OSError):
                for folder in made:
                    os.rmdir(folder)  # fails, as it should, once the output is inside

    def _publish(self, staging: str, bin_: str) -> None:
        if self._mark_success:
            open(os.path.join(staging, SUCCESS), "wb").close()
        for name in (*os.listdir(staging), ""):
            _flush_to_disk(os.path.join(staging, name))
        self._check_vacant()
        replacing = self._overwrite and os.path.lexists(self._output)
        if replacing:
            os.rename(self._output, bin_)
        try:
            os.rename(staging, self._output)
        except BaseException as error:
            if isinstance(error, OSError) and os.path.lexists(self._output):
                raise OutputExists(self._output) from None  # another job got there first
            if replacing:
                os.rename(bin_, self._output)
            raise
        _flush_to_disk(os.path.dirname(self._output))


def _flush_to_disk(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        if not os.path.isdir(path):  # Windows and some network file systems cannot flush a folder
            raise


def _missing_folders(folder: str) -> list[str]:
    """The folder and its ancestors that do not exist yet, deepest first."""
    missing = []
    while not os.path.lexists(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    return missing
