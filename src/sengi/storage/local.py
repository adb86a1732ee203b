"""The machine's own files."""

from __future__ import annotations

import os
import re
import stat
from typing import BinaryIO

from sengi.errors import SengiError
from sengi.storage.base import FileStatus, FileSystem


def path_of_uri(uri: str, windows: bool = os.name == "nt") -> str:
    """The path in a `file:` URI.

    Hadoop and `file://$PWD` leave names unescaped, and `Path.as_uri` escapes them. So `%20` is a space unless the
    folder or file that it is in exists as written.
    """
    host, path = "", uri[len("file:") :]
    if path.startswith("//"):
        host, slash, rest = path[2:].partition("/")
        path = slash + rest
    if windows and re.fullmatch("[A-Za-z]:", host):
        path = host + path
    elif host not in ("", "localhost"):
        if not windows:
            raise SengiError(f"{uri} names the host {host!r}; a local URI starts with file:/// and an absolute path")
        path = f"//{host}{path}"
    elif windows and re.match("/[A-Za-z]:", path):
        path = path[1:]
    if (escaped := re.match(r".*%[0-9A-Fa-f]{2}[^/]*", path)) and not os.path.lexists(escaped[0]):
        from urllib.parse import unquote

        path = unquote(path)
    return path


class LocalFileSystem(FileSystem):
    def absolute(self, path: str) -> str:
        # Folding "link/.." away as text would name another file.
        return os.path.realpath(path) if ".." in path.split(os.sep) else os.path.abspath(path)

    def join(self, folder: str, name: str) -> str:
        return os.path.join(folder, name)

    def split(self, path: str) -> tuple[str, str]:
        return os.path.split(path)

    def status(self, path: str) -> FileStatus | None:
        try:
            return _status(path, os.path.basename(os.path.normpath(path)), os.stat(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def children(self, folder: str) -> list[FileStatus]:
        with os.scandir(folder or os.curdir) as entries:
            return [
                # A broken link is listed, so that reading it fails by name.
                _status(self.join(folder, entry.name), entry.name, entry.stat(follow_symlinks=_leads_somewhere(entry)))
                for entry in sorted(entries, key=lambda entry: entry.name)
            ]

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def create(self, path: str) -> BinaryIO:
        return open(path, "wb", buffering=1 << 16)


def _leads_somewhere(entry: os.DirEntry[str]) -> bool:
    return not entry.is_symlink() or os.path.exists(entry.path)


def _status(path: str, name: str, found: os.stat_result) -> FileStatus:
    is_folder = stat.S_ISDIR(found.st_mode)
    return FileStatus(path, name, 0 if is_folder else found.st_size, is_folder)
