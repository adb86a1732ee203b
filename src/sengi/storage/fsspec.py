"""Any other scheme, through fsspec. Many of its calls take a path for a pattern, so only those that do not are used."""

from __future__ import annotations

import errno
import io
import json
import os
import posixpath
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from glob import has_magic
from typing import Any, BinaryIO, cast

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError, missing_extra
from sengi.storage.base import FileStatus
from sengi.storage.remote import RemoteFileSystem, path_error

_TIME_FIELDS = ("mtime", "LastModified", "last_modified", "updated")  # each implementation has its own


class FsspecFileSystem(RemoteFileSystem):
    renames_folders = False  # some can, but fsspec does not say which

    def __init__(self, root: str, conf: Configuration) -> None:
        super().__init__(root)
        self._system = _connect(root, conf)
        # Only the root goes through the implementation's URI parser, which may cut a path at # or ?.
        self._prefix = self._system._strip_protocol(root + "/x").removesuffix("x")
        # A commit renames in several threads, which would garble the one connection of the likes of FTP.
        self._turn = nullcontext() if self._system.async_impl else threading.Lock()

    def status(self, path: str) -> FileStatus | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return _status(path, posixpath.basename(self.inner(path)), self._call("info", path))
        return None

    def children(self, folder: str) -> list[FileStatus]:
        found: dict[str, FileStatus] = {}
        # On an object store, an empty folder does not exist.
        for entry in self._call("ls", folder, detail=True) if self.status(folder) else ():
            name = posixpath.basename(own := entry["name"].rstrip("/"))
            if own != self._native(folder).rstrip("/") and name not in (".", ".."):
                found[name] = _status(self.join(folder, name), name, entry)
        return [found[name] for name in sorted(found)]

    def open(self, path: str) -> BinaryIO:
        self.existing(path)  # some would not notice until the first read
        return cast(BinaryIO, io.BufferedReader(_Stream(self._call("open", path, "rb")), 1 << 16))

    def create(self, path: str) -> BinaryIO:
        self.make_folder(self.split(self.absolute(path))[0])
        return cast(BinaryIO, _Stream(self._call("open", path, "wb")))

    def make_folder(self, path: str) -> None:
        if not (status := self.status(path)):
            self._call("makedirs", path, exist_ok=True)
        elif not status.is_folder:
            raise path_error(errno.EEXIST, path)

    def remove(self, path: str) -> None:
        if (status := self.existing(path)).is_folder and not status.is_link:
            for child in self.children(path):
                self.remove(child.path)
            if self.status(path):  # on an object store, it went with its last file
                self._call("rmdir", path)
        else:
            self._call("rm_file", path)

    def remove_empty_folder(self, path: str) -> None:
        if not self.existing(path).is_folder:
            raise path_error(errno.ENOTDIR, path)
        if self.children(path):
            raise path_error(errno.ENOTEMPTY, path)
        self._call("rmdir", path)

    def rename(self, source: str, target: str) -> None:
        if not self.same(source, target):
            with self._turn:
                self._rename(source, target)

    def _rename(self, source: str, target: str) -> None:
        if self.existing(source).is_folder:
            self.make_folder(target)
            for child in self.children(source):
                self._rename(child.path, self.join(target, child.name))
            with suppress(FileNotFoundError):
                self.remove_empty_folder(source)
        elif has_magic(source) or has_magic(target):
            with self.open(source) as old, self.create(target) as new:
                shutil.copyfileobj(old, new, 1 << 20)
            self._call("rm_file", source)
        else:
            self.make_folder(self.split(self.absolute(target))[0])
            self._call("mv", source, self._native(target))

    def _native(self, path: str) -> str:
        return str(self._prefix + self.inner(path)[1:])

    def _call(self, method: str, path: str, *arguments: Any, **options: Any) -> Any:
        with _errors():
            return getattr(self._system, method)(self._native(path), *arguments, **options)


class _Stream(io.RawIOBase):
    """One of fsspec's files, which differ in the methods that they have and the exceptions that they raise."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    seekable = writable = readable

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        with _errors():
            data = self._file.read(len(view))
        view[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        with _errors():
            self._file.write(data := bytes(data))
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _errors():
            if (offset, whence) != (0, os.SEEK_CUR):
                self._file.seek(offset, whence)
            return int(self._file.tell())

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _errors():
                self._file.close()


def _connect(root: str, conf: Configuration) -> Any:
    scheme = root.partition(":")[0]
    try:
        import fsspec
    except ImportError as error:
        raise missing_extra(f"{scheme}://", "fsspec", "fsspec") from error
    if scheme == "memory":
        raise ConfigurationError("memory:// lives in one process, where no worker can reach it; use a temporary folder")
    if scheme not in (*fsspec.available_protocols(), *fsspec.registry):
        raise ConfigurationError(f"no file system is known for {scheme}://; check it, or install its fsspec package")
    prefix = f"sengi.fs.{scheme}."
    options = {name.removeprefix(prefix): _parsed(conf[name]) for name in conf if name.startswith(prefix)}
    try:  # a cached listing would hide what other processes have written since
        return fsspec.url_to_fs(root + "/", use_listings_cache=False, skip_instance_cache=True, **options)[0]
    except ImportError as error:
        raise ConfigurationError(f"{scheme}:// needs another package: {error}") from error
    except Exception as error:
        raise ConfigurationError(f"cannot use {scheme}://: {error}; check the URI and {prefix}*") from error


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _status(path: str, name: str, info: dict[str, Any]) -> FileStatus:
    is_folder = info["type"] == "directory"
    if not is_folder and info.get("size") is None:
        raise OSError(errno.ENOTSUP, "the server does not give its size; copy it somewhere else first", path)
    time = next(filter(None, map(info.get, _TIME_FIELDS)), 0)
    seconds = time.timestamp() if isinstance(time, datetime) else time if isinstance(time, int | float) else 0
    is_link = bool(info.get("islink")) or info["type"] == "link"
    mode = 0o777 if is_folder else 0o666
    return FileStatus(path, name, int(info["size"] or 0), is_folder, is_link, int(seconds * 1e9), permissions=mode)


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except NotImplementedError as error:
        raise OSError(errno.ENOTSUP, "this file system cannot do that, and may be read-only") from error
    except Exception as error:
        raise OSError(errno.EIO, f"{type(error).__name__}: {error}") from error
