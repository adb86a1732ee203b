"""Programs on disk, so that a second run starts at once. Only a folder that is the user's alone is trusted."""

from __future__ import annotations

import os
import pickle
import sys
import zlib
from contextlib import suppress
from functools import cache

import sengi
from sengi.compiler.program import Program

_MOST_VERSIONS = 6  # of one function, for different settings
_MOST_FILES = 400
_SOURCES = ("compiler", "shuffle", "tasks/native", "scripts")


def read(key: str) -> list[Program]:
    """The programs stored under a key. A damaged or outdated file has none."""
    # A guard may name a class that another job had and this one lacks.
    with suppress(OSError, ImportError, AttributeError), open(_path(key), "rb") as stream:
        checksum, data = stream.read(4), stream.read()
        heading = _heading(key)
        if checksum == _checksum(data) and data.startswith(heading):
            programs: list[Program] = pickle.loads(data[len(heading) :])
            return programs
    return []


def add(key: str, program: Program) -> None:
    """Store a program if that is possible. A job needs no cache, so no failure here is one of the job's."""
    with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
        data = _heading(key) + pickle.dumps([program, *read(key)][:_MOST_VERSIONS])
        path = _path(key)
        with open(draft := f"{path}.{os.urandom(4).hex()}", "wb") as stream:
            stream.write(_checksum(data) + data)
        os.replace(draft, path)
        files = list(os.scandir(os.path.dirname(path)))
        if len(files) > _MOST_FILES:
            for file in sorted(files, key=lambda file: file.stat().st_mtime)[: _MOST_FILES // 4]:
                os.remove(file)


def _path(key: str) -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    os.makedirs(folder := os.path.join(home, "sengi"), 0o700, exist_ok=True)
    status = os.stat(folder)
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(folder)
    return os.path.join(folder, _checksum(_heading(key)).hex())


def _heading(key: str) -> bytes:
    return f"{surroundings()}\n{key}\n".encode("utf-8", "surrogatepass")


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


@cache
def surroundings() -> str:
    """All that compiled code depends on besides its guards."""
    package = os.path.dirname(sengi.__file__)
    folders = [folder for top in _SOURCES for folder, _, _ in os.walk(os.path.join(package, top))]
    files = (file for folder in folders for file in os.scandir(folder) if file.name.endswith(".py"))
    stamps = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return f"{sys.version} {sys.flags.optimize} {_processor()} {_checksum(repr(stamps).encode()).hex()}"


def _processor() -> object:
    """A home folder may be shared by machines that differ. Linux can tell them apart sooner than LLVM can load."""
    if sys.platform == "linux":
        with suppress(OSError, StopIteration), open("/proc/cpuinfo", "rb") as lines:
            return next(line for line in lines if line.startswith((b"flags", b"Features")))
    from sengi.compiler import llvm

    return llvm.processor()
