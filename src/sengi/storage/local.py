"""The machine's own files."""

from __future__ import annotations

import errno
import os
import re
import stat
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import BinaryIO

from sengi.errors import SengiError
from sengi.storage.base import FileStatus, FileSystem

_NOTHING_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)  # the last is `*` on Windows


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
    """Hadoop leaves a checksum, `.NAME.crc`, beside each local file. It is not listed, and follows its file."""

    def absolute(self, path: str) -> str:
        return os.path.realpath(path) if _goes_up(path) else os.path.abspath(path)

    def normalize(self, path: str) -> str:
        return re.sub(r"(/\.?)+(?=/|$)", "", path) if _goes_up(path) else os.path.normpath(path)

    def physical(self, path: str) -> str:
        return os.path.realpath(path)

    def join(self, folder: str, name: str) -> str:
        return os.path.join(folder, name)

    def split(self, path: str) -> tuple[str, str]:
        return os.path.split(path)

    def same(self, first: str, second: str) -> bool:
        try:
            return os.path.samefile(first, second)
        except OSError:
            return False

    def status(self, path: str) -> FileStatus | None:
        try:
            found = os.lstat(path)
        except OSError as error:
            if error.errno in _NOTHING_THERE:
                return None
            raise
        name = os.path.basename(path)
        if name in ("", os.curdir, os.pardir):
            name = os.path.basename(self.absolute(path))
        return _status(path, name, found)

    def children(self, folder: str) -> list[FileStatus]:
        with os.scandir(folder or os.curdir) as scan:
            entries = {entry.name: entry for entry in scan}
        prefix = self.join(folder, "")
        children = []
        for name in sorted(entries):
            if not (name.startswith(".") and name.endswith(".crc") and name[1:-4] in entries):
                with suppress(FileNotFoundError):  # removed since the scan
                    children.append(_status(prefix + name, name, entries[name].stat(follow_symlinks=False)))
        return children

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def create(self, path: str) -> BinaryIO:
        return open(path, "wb", buffering=1 << 16)

    def staged(self, path: str) -> AbstractContextManager[str]:
        return nullcontext(path) if _is_stream(path) else super().staged(path)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def remove(self, path: str) -> None:
        import shutil

        path = self.normalize(path)  # "link/" would be the folder behind the link
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)
            with suppress(OSError):
                os.unlink(_checksum_of(path))

    def remove_empty_folder(self, path: str) -> None:
        os.rmdir(path)

    def rename(self, source: str, target: str) -> None:
        try:
            os.replace(source, target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            self._move_across_devices(source, target)
        with suppress(OSError):
            os.unlink(_checksum_of(target))  # stale, and Hadoop would refuse to read the file
        with suppress(OSError):
            os.replace(_checksum_of(source), _checksum_of(target))

    def _move_across_devices(self, source: str, target: str) -> None:
        import shutil

        with self.staged(target) as draft:
            if stat.S_ISDIR(os.lstat(source).st_mode):
                shutil.copytree(source, draft, symlinks=True)
            else:
                shutil.copy2(source, draft, follow_symlinks=False)
        self.remove(source)

    def set_attributes(self, path: str, like: FileStatus) -> None:
        import shutil

        if _is_stream(path):
            return
        if sys.platform != "win32" and like.owner and like.group:
            owner, group = (int(name) if name.isdecimal() else name for name in (like.owner, like.group))
            with suppress(PermissionError, LookupError):
                shutil.chown(path, owner, group)
        os.chmod(path, like.permissions)
        os.utime(path, ns=(like.accessed_ns, like.modified_ns))

    def permits(self, path: str, access: int) -> bool:
        return os.access(path, access)


def _goes_up(path: str) -> bool:
    """Folding "link/.." away as text would name another file."""
    return os.pardir in path.split(os.sep)


def _checksum_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.crc")


def _is_stream(path: str) -> bool:
    """A pipe, a device or an open descriptor, which must be written to and never replaced."""
    if os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _status(path: str, name: str, found: os.stat_result) -> FileStatus:
    if is_link := stat.S_ISLNK(found.st_mode):
        with suppress(OSError):  # a broken link is still listed, so that reading it fails by name
            found = os.stat(path)
    return FileStatus(
        path,
        name,
        found.st_size,
        stat.S_ISDIR(found.st_mode),
        is_link,
        found.st_mtime_ns,
        found.st_atime_ns,
        found.st_mode & 0o1777,  # Hadoop has the sticky bit, but no set-id bits
        *_owner_and_group(found.st_uid, found.st_gid),
    )


@cache
def _owner_and_group(uid: int, gid: int) -> tuple[str, str]:
    owner, group = str(uid), str(gid)
    if sys.platform != "win32":
        import grp
        import pwd

        with suppress(KeyError):
            owner = pwd.getpwuid(uid).pw_name
        with suppress(KeyError):
            group = grp.getgrgid(gid).gr_name
    return owner, group
