"""What file systems with URIs for paths have in common."""

from __future__ import annotations

import errno
import os
import posixpath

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


def path_error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)
