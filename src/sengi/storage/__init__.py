"""The file layer that jobs and `sengi fs` share. A path is a `str`: a local path, or a URI for anything else."""

import os
import re
from functools import cache
from importlib import import_module

from sengi import properties
from sengi.configuration import Configuration
from sengi.storage.base import FileStatus, FileSystem
from sengi.storage.local import LocalFileSystem, path_of_uri

__all__ = ["FileStatus", "FileSystem", "configure", "filesystem", "resolve", "root_of", "scheme_of", "settings"]

_SCHEME = re.compile(r"(file(?=:/)|[A-Za-z][A-Za-z0-9+.-]+(?=://)):")
_LOCAL = LocalFileSystem()

# scheme: "module:class" in this package, made with (root, conf)
_REMOTE = {"hdfs": "hdfs:HdfsFileSystem", "s3": "s3:S3FileSystem", "s3a": "s3:S3FileSystem"}
_ANY_OTHER = "fsspec:FsspecFileSystem"
_SETTINGS = ("fs.", "dfs.", "hadoop.", "sengi.fs.")

_conf = Configuration()


def scheme_of(path: str) -> str:
    """The URI scheme, or "" for a bare path."""
    found = _SCHEME.match(path)
    return found[1].lower() if found else ""


def resolve(path: str | os.PathLike[str], conf: Configuration) -> str:
    """The path that a user's argument stands for: a `file:` URI is local, and a bare path is on `fs.defaultFS`."""
    path = os.fspath(path)
    if scheme_of(path) == "file":
        return path_of_uri(path)
    if re.match("hdfs:(///|/(?!/))", path):  # on the default NameNode, so that a file has one name
        default = conf.get(properties.DEFAULT_FS, "")
        path = f"{root_of(default) if scheme_of(default) == 'hdfs' else 'hdfs://'}/{path[5:].lstrip('/')}"
    if scheme_of(path):
        configure(conf)
        return path
    default = conf.get(properties.DEFAULT_FS, "local")
    if not path or default == "local" or scheme_of(default) == "file":
        return path
    configure(conf)
    default = default if scheme_of(default) else f"hdfs://{default}"
    system = filesystem(default)
    return root_of(default) + path if path.startswith("/") else system.join(system.home(), path)


def configure(conf: Configuration) -> None:
    """Reach remote file systems with these settings from now on, in this process."""
    global _conf
    if settings(conf) != settings(_conf):
        _remote.cache_clear()
    _conf = conf.copy()


def filesystem(path: str) -> FileSystem:
    """The file system that holds a resolved path."""
    return _remote(root_of(path), os.getpid()) if scheme_of(path) else _LOCAL


def root_of(uri: str) -> str:
    """The scheme and authority, as in `s3://bucket`."""
    return f"{scheme_of(uri)}://{uri.partition('://')[2].partition('/')[0]}"


@cache
def _remote(root: str, process: int) -> FileSystem:
    """One for each process, since a forked child must not share its parent's connections."""
    module, _, kind = _REMOTE.get(scheme_of(root), _ANY_OTHER).partition(":")
    system: FileSystem = getattr(import_module(f"sengi.storage.{module}"), kind)(root, _conf)
    return system


def settings(conf: Configuration) -> dict[str, str]:
    """Those that concern file systems, as they were written."""
    return {name: value for name, value in conf.unexpanded().items() if name.startswith(_SETTINGS)}
