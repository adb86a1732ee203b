"""The working folder of a job that has `-files` or `-archives`.

It is a private folder with a copy of each side file under its alias, and a link for every other name in the caller's
folder. Its ancestors mirror the caller's in the same way, so any relative path still leads where it did.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sengi import properties, storage
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError, SengiError
from sengi.tasks.scratch import scratch_folder


class SideFile(NamedTuple):
    path: str
    is_archive: bool
    is_folder: bool


@contextmanager
def working_folder(conf: Configuration) -> Iterator[str]:
    """Make the folder, and remove it on exit."""
    by_alias = _listed(conf)
    with scratch_folder(conf) as scratch:
        caller = Path.cwd()
        folder = Path(scratch, *caller.parts[1:])
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for alias, file in by_alias.items():
                _place(file, str(folder / alias), conf)
            for real, mirror in zip((caller, *caller.parents), (folder, *folder.parents), strict=False):
                _link_entries(real, mirror)
        except OSError as error:
            raise SengiError(
                f"cannot copy the side files to {scratch}: {error}; -D {properties.SCRATCH}=FOLDER names another place"
            ) from error
        yield str(folder)


def aliases(conf: Configuration) -> list[str]:
    """The names in the working folder that are side files."""
    return list(_listed(conf))


def _listed(conf: Configuration) -> dict[str, SideFile]:
    by_alias: dict[str, SideFile] = {}
    for name in (properties.CACHE_FILES, properties.CACHE_ARCHIVES):
        for item in conf.get_list(name):
            alias, file = _find(item, name == properties.CACHE_ARCHIVES, conf)
            if by_alias.setdefault(alias, file) != file:
                raise ConfigurationError(
                    f"the side files {by_alias[alias].path} and {file.path} are both named {alias}; "
                    "rename one by adding #ALIAS"
                )
    return by_alias


def _find(item: str, is_archive: bool, conf: Configuration) -> tuple[str, SideFile]:
    """A name that exists is taken literally, and otherwise its last # begins the alias."""
    for given, _, alias in ((item, "", ""), item.rpartition("#")):
        path = storage.resolve(given, conf) if storage.scheme_of(given) else given  # local, whatever -fs says
        try:
            status = storage.filesystem(path).status(path) if given else None
        except OSError as error:
            raise ConfigurationError(f"cannot read the side file {given}: {error.strerror or error}") from error
        if status:
            alias = alias or status.name
            if alias in ("", os.curdir, os.pardir) or alias != os.path.basename(alias) or "\0" in alias:
                raise ConfigurationError(f"the side file {item} needs a plain name as its alias, as in {given}#NAME")
            return alias, SideFile(storage.filesystem(path).absolute(path), is_archive, status.is_folder)
    raise ConfigurationError(f"the side file {given or item} does not exist")


def _place(file: SideFile, target: str, conf: Configuration) -> None:
    if file.is_folder and storage.scheme_of(file.path):
        os.mkdir(target)
        for child in storage.filesystem(file.path).children(file.path):
            _place(SideFile(child.path, False, child.is_folder), os.path.join(target, child.name), conf)
        return
    if file.is_folder:
        os.symlink(file.path, target)
        return
    with storage.filesystem(file.path).open(file.path) as source:
        if file.is_archive:
            from sengi.archives import unpack

            unpack(source, file.path, target, conf)
        else:
            with open(target, "xb") as copy:
                shutil.copyfileobj(source, copy, 1 << 20)
            os.chmod(target, 0o700)  # as on Hadoop, a shipped script needs no run bit


def _link_entries(real: Path, mirror: Path) -> None:
    with suppress(PermissionError):  # a folder above the caller's may be closed to listing
        for name in os.listdir(real):
            with suppress(FileExistsError):
                os.symlink(os.path.join(real, name), os.path.join(mirror, name))
