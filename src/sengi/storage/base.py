"""What Sengi asks of a file system. Every path is taken literally, and failures are `OSError`."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import BinaryIO, NamedTuple


class FileStatus(NamedTuple):
    """A file or folder. A link is described by what it leads to, or by itself if it is broken."""

    path: str
    name: str
    size: int
    is_folder: bool
    is_link: bool = False
    modified_ns: int = 0
    accessed_ns: int = 0
    permissions: int = 0o666
    owner: str = ""
    group: str = ""
    replication: int = 1
    block_size: int = 32 << 20


class FileSystem(ABC):
    renames_folders = True
    """Whether a folder gets a new name in one step. Where not, as on object stores, `create` makes missing parents."""

    def home(self) -> str:
        """The folder that relative paths start from."""
        return self.absolute(os.curdir)

    @abstractmethod
    def absolute(self, path: str) -> str:
        """A spelling of the path that means the same in any process."""

    @abstractmethod
    def normalize(self, path: str) -> str:
        """The path without `.` parts, or doubled and trailing separators."""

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

    @abstractmethod
    def make_folder(self, path: str) -> None:
        """Make a folder and its parents, where they are missing."""

    @abstractmethod
    def remove(self, path: str) -> None:
        """Remove a file or a whole folder. A link goes, and what it leads to stays."""

    def move_to_trash(self, path: str) -> str | None:
        """The new path, or "" if it was in the trash and is now gone. Where there is no trash, `None`, and it stays."""
        return None

    @abstractmethod
    def remove_empty_folder(self, path: str) -> None:
        """Fails with `ENOTEMPTY` if anything is in it."""

    @abstractmethod
    def rename(self, source: str, target: str) -> None:
        """Give `source` the name `target`, in place of any file of that name."""

    @abstractmethod
    def set_attributes(self, path: str, like: FileStatus) -> None:
        """Copy times and permissions, and ownership where the caller may."""

    @abstractmethod
    def permits(self, path: str, access: int) -> bool:
        """Whether the caller has an access such as `os.R_OK`."""

    def same(self, first: str, second: str) -> bool:
        """Whether two paths lead to one file or folder."""
        return self.absolute(first) == self.absolute(second)

    def physical(self, path: str) -> str:
        """The absolute path with no link in it. The path need not exist."""
        return self.absolute(path)

    def holds(self, folder: str, path: str) -> bool:
        """Whether `path` is `folder` or is somewhere inside it, however the two are spelt."""
        path = self.physical(path)
        while not self.same(folder, path):
            if (parent := self.split(path)[0]) == path:
                return False
            path = parent
        return True

    def staged(self, path: str) -> AbstractContextManager[str]:
        """Give a name to build a file or folder under. It becomes `path` if the block ends without an error."""
        return self._renamed_when_whole(path)

    @contextmanager
    def _renamed_when_whole(self, path: str) -> Iterator[str]:
        draft = self.join(self.split(path)[0], f".{os.urandom(8).hex()}._COPYING_")  # hidden, so no job reads it
        try:
            yield draft
            self.rename(draft, path)
        except BaseException:
            with suppress(OSError):
                self.remove(draft)
            raise
