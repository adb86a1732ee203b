"""HDFS, spoken to directly by hdfs-native. Its own `Client` is used, since its fsspec class cuts paths at # and ?."""

from __future__ import annotations

import errno
import getpass
import io
import os
import posixpath
import re
from contextlib import suppress
from typing import Any, BinaryIO, cast

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError, SengiError, missing_extra
from sengi.network import why_unreachable
from sengi.storage.base import FileStatus
from sengi.storage.hdfs_streams import Reader, Writer, os_errors
from sengi.storage.remote import RemoteFileSystem

try:
    import hdfs_native
except ImportError as error:
    raise missing_extra("hdfs://", "hdfs-native", "hdfs") from error

_USUAL_PORT = 8020
_UMASK = "fs.permissions.umask-mode"
_BUFFER_SIZE = 1 << 16


class HdfsFileSystem(RemoteFileSystem):
    def __init__(self, root: str, conf: Configuration) -> None:
        super().__init__(root)
        self._client = _connect(root, conf)
        self._user = os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
        self._homes = conf.get("dfs.user.home.dir.prefix", "/user")
        self._allowed = 0o777 & ~_umask(conf)
        self._layout = (conf.get_size("dfs.blocksize", 0) or None, conf.get_int("dfs.replication"))

    def home(self) -> str:
        return self.absolute(f"{self.root}/{self._homes}/{self._user}")

    def status(self, path: str) -> FileStatus | None:
        with suppress(FileNotFoundError, NotADirectoryError), os_errors():
            inner = self.inner(path)
            return _status(path, posixpath.basename(inner), self._client.get_file_info(inner))
        return None

    def children(self, folder: str) -> list[FileStatus]:
        inner = self.inner(folder)
        with os_errors():
            entries = {posixpath.basename(entry.path): entry for entry in self._client.list_status(inner)}
        if any(entry.path == inner for entry in entries.values()):  # a file lists itself
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        return [_status(self.join(folder, name), name, entries[name]) for name in sorted(entries)]

    def open(self, path: str) -> BinaryIO:
        with os_errors():
            return cast(BinaryIO, io.BufferedReader(Reader(self._client.read(self.inner(path))), _BUFFER_SIZE))

    def create(self, path: str) -> BinaryIO:
        options = hdfs_native.WriteOptions(*self._layout, self._allowed & 0o666, overwrite=True, create_parent=False)
        with os_errors():
            file = self._client.create(self.inner(path), options)
        return cast(BinaryIO, io.BufferedWriter(Writer(file), _BUFFER_SIZE))

    def make_folder(self, path: str) -> None:
        with os_errors():
            self._client.mkdirs(self.inner(path), self._allowed, create_parent=True)

    def remove(self, path: str) -> None:
        self._delete(path, recursive=True)

    def remove_empty_folder(self, path: str) -> None:
        self._delete(path, recursive=False)

    def move_to_trash(self, path: str) -> str | None:
        with suppress(hdfs_native.TrashNotEnabledError), os_errors():
            if moved := self._client.trash(self.inner(path)):
                return self.root + str(moved)
            self.remove(path)  # it is in the trash already
            return ""
        return None

    def rename(self, source: str, target: str) -> None:
        with os_errors():
            self._client.rename(self.inner(source), self.inner(target), overwrite=True)

    def set_attributes(self, path: str, like: FileStatus) -> None:
        inner = self.inner(path)
        with os_errors():
            self._client.set_permission(inner, like.permissions)
            self._client.set_times(inner, like.modified_ns // 10**6, like.accessed_ns // 10**6)
        with suppress(PermissionError), os_errors():
            self._client.set_owner(inner, like.owner or None, like.group or None)

    def permits(self, path: str, access: int) -> bool:
        """By the mode alone, since the client cannot ask the NameNode. Only it knows groups and superusers."""
        if not (status := self.status(path)):
            return False
        return status.permissions >> (6 if status.owner == self._user else 0) & access == access

    def _delete(self, path: str, recursive: bool) -> None:
        with os_errors():
            if not self._client.delete(self.inner(path), recursive):
                raise FileNotFoundError(path)


def _connect(root: str, conf: Configuration) -> Any:
    name = root.partition("://")[2]
    if not name:
        raise ConfigurationError("the path names no NameNode; write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR")
    settings = {key: conf[key] for key in conf if key.startswith(("dfs.", "hadoop.security."))}
    nodes = [conf.get(f"dfs.namenode.rpc-address.{name}.{node}") for node in conf.get_list(f"dfs.ha.namenodes.{name}")]
    addresses = [name] if re.search(r":\d+$", name) else list(filter(None, nodes))
    if addresses and (reason := why_unreachable(addresses)):
        raise SengiError(
            f"cannot reach HDFS at {','.join(addresses)}: {reason}; "
            "start the NameNode, or correct the URI, -fs or HADOOP_CONF_DIR"
        )
    try:
        return hdfs_native.Client(root, settings)
    except (OSError, RuntimeError) as error:
        if not addresses and "No NameNode hosts" in str(error):  # a host, then, and not a name service
            return _connect(f"{root}:{_USUAL_PORT}", conf)
        raise SengiError(f"cannot use {root}: {error}; check the URI and the files in HADOOP_CONF_DIR") from error


def _umask(conf: Configuration) -> int:
    text = conf.get(_UMASK, "022").strip()
    if re.fullmatch("[0-7]{1,4}", text):
        return int(text, 8)
    if allowed := re.fullmatch("u=([rwx]*),g=([rwx]*),o=([rwx]*)", text):
        return int("".join("01"[right not in rights] for rights in allowed.groups() for right in "rwx"), 2)
    raise ConfigurationError(f"{_UMASK} is {text!r}, but must be like 022 or u=rwx,g=rx,o=rx")


def _status(path: str, name: str, found: Any) -> FileStatus:
    return FileStatus(
        path,
        name,
        found.length,
        found.isdir,
        modified_ns=found.modification_time * 10**6,
        accessed_ns=found.access_time * 10**6,
        permissions=found.permission & 0o1777,
        owner=found.owner,
        group=found.group,
        replication=found.replication or 0,
        block_size=found.blocksize or 0,
    )
