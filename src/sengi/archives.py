"""Unpacking a zip or tar archive, within one folder and a limit on size."""

from __future__ import annotations

import lzma
import os
import tarfile
import zipfile
import zlib
from pathlib import PurePath
from typing import BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import SengiError

_DEFAULT_MAX_SIZE = 4 << 30
_ENTRY_SIZE = 4096  # what even an empty entry costs, so that the limit also bounds their number
# zipfile raises RuntimeError for a password or a method that it lacks, and tarfile KeyError for a link to nothing.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, KeyError)


def unpack(stream: BinaryIO, name: str, folder: str, conf: Configuration) -> None:
    """Unpack into the new `folder`. The content, not the name, tells the kind of archive."""
    guard = _Guard(name, conf.get_size(properties.ARCHIVE_MAX_SIZE, _DEFAULT_MAX_SIZE))
    os.mkdir(folder)
    try:
        if tarfile.is_tarfile(stream):
            _unpack_tar(stream, folder, guard)
        elif zipfile.is_zipfile(stream):
            _unpack_zip(stream, folder, guard)
        else:
            raise SengiError(f"{name} is not a whole zip, jar or tar archive; ship any other file with -files")
    except (*_DAMAGE, OSError, ValueError) as error:
        raise SengiError(f"cannot unpack the archive {name}: {error}") from error


class _Guard:
    def __init__(self, archive: str, limit: int) -> None:
        self._archive = archive
        self._limit = limit
        self._size = 0

    def admit(self, entry: str, size: int) -> None:
        path = PurePath(entry)
        if path.anchor or os.pardir in path.parts:
            raise SengiError(f"the archive {self._archive} holds {entry}, which lies outside its folder; repack it")
        self._size += max(size, _ENTRY_SIZE)
        if self._size > self._limit:
            raise SengiError(
                f"the archive {self._archive} unpacks to more than {self._limit} bytes; "
                f"if that is right, raise {properties.ARCHIVE_MAX_SIZE}"
            )


def _unpack_tar(stream: BinaryIO, folder: str, guard: _Guard) -> None:
    if not hasattr(tarfile, "data_filter"):
        raise SengiError("unpacking a tar archive safely needs Python 3.11.4 or later; upgrade, or use a zip archive")
    stream.seek(0)
    with tarfile.open(fileobj=stream) as archive:
        for entry in archive:
            guard.admit(entry.name, entry.size)
            archive.extract(entry, folder, filter="data")  # refuses devices, and links that lead outside


def _unpack_zip(stream: BinaryIO, folder: str, guard: _Guard) -> None:
    with zipfile.ZipFile(stream) as archive:
        for entry in archive.infolist():
            guard.admit(entry.filename, entry.file_size)  # zipfile never gives more than the size declared
        for entry in archive.infolist():
            os.chmod(archive.extract(entry, folder), 0o700)  # zipfile drops run bits
