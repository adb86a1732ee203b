"""Running a job from its wheel, without installing it."""

from __future__ import annotations

import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sengi.archives import unpack
from sengi.configuration import Configuration
from sengi.errors import SengiError, UsageError
from sengi.tasks.scratch import scratch_folder


class Wheel(NamedTuple):
    path: str
    modules: list[str]

    def load(self, name: str) -> ModuleType:
        if name.endswith(".whl"):
            raise UsageError(f"{self.path} and {name} are both wheels; name just one")
        if name not in self.modules:
            raise UsageError(
                f"after {self.path}, name one of its modules as MODULE[:Tool]: {', '.join(self.modules[:20]) or 'none'}"
            )
        try:
            return import_module(name)
        except ModuleNotFoundError as error:
            raise SengiError(
                f"{self.path} needs the module {error.name}; Sengi installs no dependencies, so install it with pip"
            ) from error


@contextmanager
def unpacked(path: str) -> Iterator[Wheel]:
    """Put the wheel's content first on `sys.path`. It is unpacked, since data files and extensions need real paths."""
    if not os.path.isfile(path):
        raise UsageError(f"the wheel {path} does not exist; build it with: pip wheel --no-deps -w dist .")
    if not zipfile.is_zipfile(path):
        raise UsageError(f"{path} is not a wheel that can be read; build it again")
    with scratch_folder(conf := Configuration()) as scratch:
        folder = Path(scratch, "wheel")
        with open(path, "rb") as stream:
            unpack(stream, path, str(folder), conf)
        files = (file.relative_to(folder).with_suffix("") for file in folder.rglob("*.py"))
        sys.path.insert(0, str(folder))
        yield Wheel(path, sorted(".".join(file.parts).removesuffix(".__init__") for file in files))
