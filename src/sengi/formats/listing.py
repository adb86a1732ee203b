"""From the inputs that a user names to the files that a job reads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sengi import properties, storage
from sengi.configuration import Configuration
from sengi.errors import InputError
from sengi.storage import FileStatus, globs

_BLOCK_SIZE = 32 << 20


def split_size(conf: Configuration) -> int:
    largest = min(conf.get_size(properties.SPLIT_MAX, _BLOCK_SIZE), _BLOCK_SIZE)
    return max(conf.get_size(properties.SPLIT_MIN, 1), largest, 1)


def list_files(source: str | os.PathLike[str], conf: Configuration) -> Iterator[FileStatus]:
    """The files of one input: a path that exists, or else a comma list of globs. A folder gives its files by name."""
    whole = storage.resolve(source, conf)
    try:
        literal = storage.filesystem(whole).status(whole)
    except OSError:  # a long list is too long for a file name
        literal = None
    for item in [os.fspath(source)] if literal else globs.split_list(os.fspath(source)):
        pattern = storage.resolve(item, conf)
        try:
            matches = globs.expand(pattern)
            if not matches:
                raise InputError(f"Input path does not exist: {item or repr(item)}")
            named = [match for match in matches if match.path == pattern or not _is_hidden(match)]
            if not named:
                raise InputError(f"{item} matches only names that start with _ or .; name such a file in full")
            for match in named:
                absolute = match._replace(path=storage.filesystem(match.path).absolute(match.path))
                yield from _files_in(absolute, conf) if match.is_folder else [absolute]
        except OSError as error:
            raise InputError(f"cannot list {error.filename or item}: {error.strerror or error}") from error


def is_pipe(path: str) -> bool:
    """Whether a listed file is a pipe or a device, which can be read only once."""
    return not storage.scheme_of(path) and not os.path.isfile(path)


@contextmanager
def unchanged(paths: Iterable[str]) -> Iterator[None]:
    """Fail at the end of the block if a file is not as it was at the start: tasks may have read parts of each."""
    before = {path: _version(path) for path in paths}
    yield
    for path, version in before.items():
        if (now := _version(path)) != version:
            what = "changed" if now else "was removed"
            raise InputError(f"the input {path} {what} while the job ran; run the job again, on a copy if it is in use")


def _version(path: str) -> tuple[int, int] | None:
    status = storage.filesystem(path).status(path)
    return status and (status.size, status.size and status.modified_ns)  # a pipe has no size, and its time moves


def _files_in(folder: FileStatus, conf: Configuration) -> Iterator[FileStatus]:
    for child in storage.filesystem(folder.path).children(folder.path):
        if _is_hidden(child):
            continue
        if not child.is_folder:
            yield child
        elif conf.get_bool(properties.RECURSIVE, False):
            yield from _files_in(child, conf)
        elif not conf.get_bool(properties.IGNORE_SUBFOLDERS, False):
            raise InputError(
                f"{child.path} is a folder inside an input folder. Read it with -D {properties.RECURSIVE}=true, "
                f"or skip it with -D {properties.IGNORE_SUBFOLDERS}=true"
            )


def _is_hidden(status: FileStatus) -> bool:
    return status.name.startswith(("_", "."))
