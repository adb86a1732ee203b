"""S3 and servers like it. A folder is a prefix of keys, and an empty one is a key that ends in a slash."""

from __future__ import annotations

import errno
import io
import posixpath
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

from sengi.configuration import Configuration
from sengi.storage.base import FileStatus
from sengi.storage.remote import RemoteFileSystem, path_error
from sengi.storage.s3_client import PARALLEL_REQUESTS, Bucket
from sengi.storage.s3_transfers import Download, Upload, copy

_DELETED_AT_ONCE = 1000


class S3FileSystem(RemoteFileSystem):
    renames_folders = False

    def __init__(self, root: str, conf: Configuration) -> None:
        super().__init__(root)
        self._bucket = Bucket(root.partition("://")[2], conf)

    def status(self, path: str) -> FileStatus | None:
        name, file = posixpath.basename(key := self._key(path)), None
        if key:
            with suppress(FileNotFoundError):
                head = self._bucket.call("head_object", Key=key)
                file = _file(path, name, head["ContentLength"], head)
        if file and file.size:
            return file
        # Some tools mark a folder with an empty object of the same name, so the folder comes first.
        return _folder(path, name) if self._first_keys(path) or not key else file

    def children(self, folder: str) -> list[FileStatus]:
        prefix = self._prefix(folder)
        files: dict[str, FileStatus] = {}
        folders: set[str] = set()
        for page in self._bucket.pages("list_objects_v2", Prefix=prefix, Delimiter="/"):
            folders.update(entry["Prefix"][len(prefix) : -1] for entry in page.get("CommonPrefixes", ()))
            for entry in page.get("Contents", ()):
                if name := entry["Key"][len(prefix) :]:
                    files[name] = _file(self.join(folder, name), name, entry["Size"], entry)
        for name in (*files, *folders):
            if name in ("", ".", "..") or (name in folders and name in files and files[name].size):
                raise OSError(errno.EINVAL, f"no path can tell apart the keys that start {prefix}{name}/; rename them")
        entries = files | {name: _folder(self.join(folder, name), name) for name in folders}
        return [entries[name] for name in sorted(entries)]

    def open(self, path: str) -> BinaryIO:
        if not (key := self._key(path)):
            raise path_error(errno.EISDIR, path)
        return cast(BinaryIO, io.BufferedReader(Download(self._bucket, key), 1 << 16))

    def create(self, path: str) -> BinaryIO:
        return cast(BinaryIO, Upload(self._bucket, self._key(path)))

    @contextmanager
    def staged(self, path: str) -> Iterator[str]:
        """An object appears whole by itself, and no rename could do as much for a folder."""
        is_new = not self.status(path)
        try:
            yield path
        except BaseException:
            if is_new:
                with suppress(OSError):
                    self.remove(path)
            raise

    def make_folder(self, path: str) -> None:
        above = path
        while not (status := self.status(above)):
            above = self.split(self.absolute(above))[0]
        if not status.is_folder:
            raise path_error(errno.EEXIST if above == path else errno.ENOTDIR, path)
        if above != path:
            self._bucket.call("put_object", Key=self._prefix(path))

    def remove(self, path: str) -> None:
        if self.existing(path).is_folder:
            self._delete([entry["Key"] for entry in self._below(path)])
            self._abort_uploads(path)
        if key := self._key(path):
            self._bucket.call("delete_object", Key=key)

    def remove_empty_folder(self, path: str) -> None:
        if not self.existing(path).is_folder:
            raise path_error(errno.ENOTDIR, path)
        if set(self._first_keys(path)) - {self._prefix(path)}:
            raise path_error(errno.ENOTEMPTY, path)
        if self._key(path):
            self._bucket.call("delete_object", Key=self._prefix(path))

    def rename(self, source: str, target: str) -> None:
        """A copy inside the server, and then a delete."""
        status, old, new = self.existing(source), self._key(source), self._key(target)
        if old == new:
            return
        if not status.is_folder:
            copy(self._bucket, old, new, status.size)
            self._bucket.call("delete_object", Key=old)
            return
        sizes = {entry["Key"]: entry["Size"] for entry in self._below(source)}
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            list(pool.map(lambda key: self._copy(key, new + key[len(old) :], sizes[key]), sizes))
        self._delete(list(sizes))

    def _copy(self, source: str, target: str, size: int) -> None:
        if size:
            copy(self._bucket, source, target, size)
        else:  # not every server can copy a folder's mark
            self._bucket.call("put_object", Key=target)

    def _key(self, path: str) -> str:
        return self.inner(path)[1:]

    def _prefix(self, folder: str) -> str:
        return (key := self._key(folder)) and key + "/"

    def _first_keys(self, folder: str) -> list[str]:
        """Enough keys to tell whether a folder exists, and whether it is empty. A page may be cut short anywhere."""
        limits = {"PageSize": 2, "MaxItems": 2}
        pages = self._bucket.pages("list_objects_v2", Prefix=self._prefix(folder), PaginationConfig=limits)
        return [entry["Key"] for page in pages for entry in page.get("Contents") or ()]

    def _below(self, folder: str) -> Iterator[Any]:
        for page in self._bucket.pages("list_objects_v2", Prefix=self._prefix(folder)):
            yield from page.get("Contents", ())

    def _delete(self, keys: Sequence[str]) -> None:
        for at in range(0, len(keys), _DELETED_AT_ONCE):
            batch = {"Objects": [{"Key": key} for key in keys[at : at + _DELETED_AT_ONCE]], "Quiet": True}
            for failure in self._bucket.call("delete_objects", Delete=batch).get("Errors", ()):
                raise OSError(errno.EIO, f"S3 did not delete {failure['Key']}: {failure['Message']}")

    def _abort_uploads(self, folder: str) -> None:
        """Drop what killed writers had begun, if the credentials allow it."""
        with suppress(OSError):
            for page in self._bucket.pages("list_multipart_uploads", Prefix=self._prefix(folder)):
                for upload in page.get("Uploads", ()):
                    self._bucket.call("abort_multipart_upload", Key=upload["Key"], UploadId=upload["UploadId"])


def _file(path: str, name: str, size: int, entry: Any) -> FileStatus:
    return FileStatus(path, name, size, False, modified_ns=int(entry["LastModified"].timestamp()) * 10**9)


def _folder(path: str, name: str) -> FileStatus:
    return FileStatus(path, name, 0, True, permissions=0o777)
