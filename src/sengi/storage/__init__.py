"""The file layer that jobs and `sengi fs` share. A path is a `str`: a local path, or a URI for anything else."""

import os
import re

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import SengiError
from sengi.storage.base import FileStatus, FileSystem
from sengi.storage.local import LocalFileSystem, path_of_uri

__all__ = ["FileStatus", "FileSystem", "filesystem", "resolve", "scheme_of"]

_SCHEME = re.compile(r"(file(?=:/)|[A-Za-z][A-Za-z0-9+.-]+(?=://)):")
_LOCAL = LocalFileSystem()


def scheme_of(path: str) -> str:
    """The URI scheme, or "" for a bare path."""
    found = _SCHEME.match(path)
    return found[1].lower() if found else ""


def resolve(path: str | os.PathLike[str], conf: Configuration) -> str:
    """The path that a user's argument stands for: `file:` URIs become local paths."""
    path = os.fspath(path)
    if scheme_of(path) == "file":
        return path_of_uri(path)
    default = conf.get(properties.DEFAULT_FS, "local")
    if not scheme_of(path) and default != "local" and scheme_of(default) != "file":
        filesystem(default if scheme_of(default) else f"hdfs://{default}")
    return path


def filesystem(path: str) -> FileSystem:
    """The file system that holds a resolved path."""
    if scheme := scheme_of(path):
        raise SengiError(f"cannot reach {path}: Sengi has no {scheme}: file system; use a local path or a file: URI")
    return _LOCAL
