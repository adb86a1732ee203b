"""What file systems with URIs for paths have in common."""

from __future__ import annotations

import errno
import io
import os
import posixpath
from abc import abstractmethod

from sengi.storage.base import FileStatus, FileSystem


class RemoteFileSystem(FileSystem):
    """A path is `root`, a slash, and names that are never escaped: `#`, `?` and `%` are characters like any other."""

    def __init__(self, root: str) -> None:
        self.root = root

    def inner(self, path: str) -> str:
        """The path less its root, in normal form and with one leading slash."""
        return posixpath.normpath("/" + path[len(self.root) :].lstrip("/"))

    def home(self) -> str:
        return self.root + "/"

    def absolute(self, path: str) -> str:
        return self.root + self.inner(path)

    def normalize(self, path: str) -> str:
        return self.absolute(path)

    def join(self, folder: str, name: str) -> str:
        return f"{folder.removesuffix('/')}/{name}"

    def split(self, path: str) -> tuple[str, str]:
        parent, name = posixpath.split(path[len(self.root) :] or "/")
        return self.root + parent, name

    def existing(self, path: str) -> FileStatus:
        if not (status := self.status(path)):
            raise path_error(errno.ENOENT, path)
        return status

    def set_attributes(self, path: str, like: FileStatus) -> None:
        """An object store has none to set."""

    def permits(self, path: str, access: int) -> bool:
        return self.status(path) is not None


class RemoteReader(io.RawIOBase):
    """A file that is read on through one open response, until a seek leaves it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._position = self._scan_start = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        target = offset + (0, self._position, self._size)[whence]
        if target < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        if target != self._position:
            self._hang_up()
            self._position = self._scan_start = target
        return target

    def close(self) -> None:
        self._hang_up()
        super().close()

    @abstractmethod
    def _hang_up(self) -> None:
        """Drop the response, and what was read ahead."""


def path_error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)
