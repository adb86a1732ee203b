"""What Sengi asks of a file system. Every path is taken literally, and failures are `OSError`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import BinaryIO, NamedTuple


class FileStatus(NamedTuple):
    path: str
    name: str
    size: int
    is_folder: bool


class FileSystem(ABC):
    @abstractmethod
    def absolute(self, path: str) -> str:
        """A spelling of the path that means the same in any process."""

    @abstractmethod
    def join(self, folder: str, name: str) -> str: ...

    @abstractmethod
    def split(self, path: str) -> tuple[str, str]:
        """The parent folder and the last name. A root is its own parent."""

    @abstractmethod
    def status(self, path: str) -> FileStatus | None:
        """What is at the path, or `None` if nothing is."""

    @abstractmethod
    def children(self, folder: str) -> list[FileStatus]:
        """A folder's entries in name order."""

    @abstractmethod
    def open(self, path: str) -> BinaryIO:
        """A seekable stream to read."""

    @abstractmethod
    def create(self, path: str) -> BinaryIO:
        """A stream that writes a new file, or replaces an old one."""
