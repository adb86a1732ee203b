"""Making a job's output appear whole, or not at all."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sengi import properties
from sengi.errors import SengiError
from sengi.storage.claims import claimed_folder

SUCCESS = "_SUCCESS"
_JOB_FILE = re.compile(rf"\.?({SUCCESS}|(.+-[mr]|part)-\d{{5,}}(\.\w+)*)(\.crc)?")


class OutputExists(SengiError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"Output directory {path} already exists; name another, or replace it with -D {properties.OVERWRITE}=true"
        )


class Committer:
    """Tasks write into a hidden folder beside the output, and one rename publishes it."""

    def __init__(self, output: str, inputs: Sequence[str], overwrite: bool, mark_success: bool) -> None:
        self._output = output
        self._inputs = inputs
        self._overwrite = overwrite
        self._mark_success = mark_success

    @contextmanager
    def staging(self) -> Iterator[str]:
        """Give the folder to write parts in. It becomes the output if the block ends without an error."""
        self._check_vacant()
        parent = os.path.dirname(self._output)
        made = _missing_folders(parent)
        try:
            os.makedirs(parent, exist_ok=True)
            with claimed_folder(parent, ".sengi-output-", 0o777) as claimed:
                os.mkdir(staging := os.path.join(claimed, "new"))
                yield staging
                self._publish(staging, os.path.join(claimed, "old"))
        except OSError as error:
            raise SengiError(f"cannot write the output {self._output}: {error.strerror or error}") from error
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

    def _check_vacant(self) -> None:
        output = self._output
        if not os.path.lexists(output):
            return
        if not self._overwrite:
            raise OutputExists(output)
        if os.path.islink(output) or not os.path.isdir(output):
            raise SengiError(f"will not overwrite {output}: it is not a folder of job output")
        inside = os.path.join(os.path.realpath(output), "")
        for path in self._inputs:
            if os.path.realpath(path).startswith(inside):
                raise SengiError(f"will not overwrite {output}: it holds the job's input {path}")
        for name in os.listdir(output):
            if not _JOB_FILE.fullmatch(name) or os.path.isdir(os.path.join(output, name)):
                raise SengiError(f"will not overwrite {output}: it holds {name}, which is not job output")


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
