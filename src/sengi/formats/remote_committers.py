"""Committers for remote file systems, where no lock tells a dead driver from a live one.

So a job takes over from any earlier one with the same output. If that one still runs, it finds its owner's mark gone,
and fails without publishing.
"""

from __future__ import annotations

import os
import re
import zlib
from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from sengi.errors import SengiError
from sengi.formats.committer import SUCCESS, Committer, OutputExists, beside, is_job_file, kept_parts
from sengi.storage import FileStatus

_OWNER, _PUBLISHING = "owner", "publishing"
_PARALLEL_MOVES = 8


class _RemoteCommitter(Committer):
    @property
    @abstractmethod
    def _claim_prefix(self) -> str:
        """The path of a job's own folder, less the 16 digits that end it."""

    @abstractmethod
    def _publish(self, staging: str) -> None: ...

    @contextmanager
    def staging(self) -> Iterator[str]:
        claim = self._claim_prefix + os.urandom(8).hex()
        staging = self._system.join(claim, "new")
        with self._errors():
            self._check_vacant()
            self._take_over()
            try:
                self._system.make_folder(staging)
                self._mark(beside(staging, _OWNER))
                yield staging
                self._check_owner(staging)
                self._publish(staging)
            finally:
                with suppress(OSError):
                    self._system.remove(claim)

    def _take_over(self) -> None:
        for claim in self._claims():
            self._remove(self._system.join(claim, _OWNER))
            self._undo(claim)
            self._remove(claim)

    def _undo(self, claim: str) -> None:
        """Remove what an earlier job had published when it stopped."""

    def _claims(self) -> list[str]:
        folder, prefix = self._system.split(self._claim_prefix)
        pattern = re.escape(prefix) + "[0-9a-f]{16}"
        return [entry.path for entry in self._entries(folder) if re.fullmatch(pattern, entry.name)]

    def _check_owner(self, staging: str) -> None:
        if not self._owns(staging):
            raise SengiError(f"a later job has taken over the output {self._output}; give each job its own")

    def _owns(self, staging: str) -> bool:
        return self._system.status(beside(staging, _OWNER)) is not None

    def _entries(self, folder: str) -> list[FileStatus]:
        status = self._system.status(folder)
        return self._system.children(folder) if status and status.is_folder else []

    def _mark(self, path: str) -> None:
        self._system.create(path).close()

    def _remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._system.remove(path)


class RenamingCommitter(_RemoteCommitter):
    """Tasks write into a hidden folder beside the output, and one rename publishes it."""

    @property
    def _claim_prefix(self) -> str:
        parent, name = self._system.split(self._output)
        return self._system.join(parent, f".sengi-output-{zlib.crc32(os.fsencode(name)):08x}-")

    def _publish(self, staging: str) -> None:
        system, old = self._system, beside(staging, "old")
        self._gather(staging)
        if self._mark_success:
            self._mark(system.join(staging, SUCCESS))
        self._check_vacant()
        if replacing := self._overwrite and system.status(self._output):
            system.rename(self._output, old)
        try:
            system.rename(staging, self._output)
        except BaseException as error:
            if isinstance(error, OSError) and system.status(self._output):
                raise OutputExists(self._output) from None
            if replacing:
                system.rename(old, self._output)
            raise


class ObjectCommitter(_RemoteCommitter):
    """Tasks write into a hidden folder inside the output. Parts move out one by one, and `_SUCCESS` comes last."""

    @property
    def _claim_prefix(self) -> str:
        return self._system.join(self._output, "_sengi-job-")

    def _check_vacant(self) -> None:
        status, claims = self._system.status(self._output), self._claims()
        entries = self._contents()
        if any(map(self._stopped_publishing, claims)):
            entries = [entry for entry in entries if not is_job_file(entry)]
        if status and not status.is_folder:
            self._check_replaceable(None)
        elif entries:  # an empty folder is no output: some stores keep one after its last file has gone
            self._check_replaceable(entries)

    def _undo(self, claim: str) -> None:
        if self._stopped_publishing(claim):
            self._remove_parts()

    def _publish(self, staging: str) -> None:
        system = self._system
        parts = system.children(staging) + kept_parts(staging)
        self._check_vacant()
        self._mark(beside(staging, _PUBLISHING))
        try:
            self._remove_parts()
            with ThreadPoolExecutor(_PARALLEL_MOVES) as pool:
                list(pool.map(lambda part: system.rename(part.path, system.join(self._output, part.name)), parts))
            self._check_owner(staging)
            if self._mark_success:
                self._mark(system.join(self._output, SUCCESS))
        except BaseException:
            with suppress(OSError):
                if self._owns(staging):
                    self._remove_parts()
            raise

    def _stopped_publishing(self, claim: str) -> bool:
        system = self._system
        started = system.status(system.join(claim, _PUBLISHING))
        return bool(started) and not system.status(system.join(self._output, SUCCESS))

    def _contents(self) -> list[FileStatus]:
        claims = self._claims()
        return [entry for entry in self._entries(self._output) if entry.path not in claims]

    def _remove_parts(self) -> None:
        for entry in sorted(filter(is_job_file, self._contents()), key=lambda entry: entry.name != SUCCESS):
            self._remove(entry.path)
