"""The paths that commands work on, and what can be wrong with one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from sengi import storage
from sengi.errors import SengiError, UsageError
from sengi.storage import FileStatus, FileSystem

MISSING = "No such file or directory"
EXISTS = "File exists"
IS_FOLDER = "Is a directory"
NOT_FOLDER = "Is not a directory"


class PathError(SengiError):
    def __init__(self, path: object, reason: str, target: object = None) -> None:
        super().__init__(f"`{path}'" + (f" to `{target}'" if target else "") + f": {reason}")


@contextmanager
def blaming(path: object, target: object = None) -> Iterator[None]:
    """Name the path in any failure that names none yet."""
    try:
        yield
    except (PathError, UsageError, BrokenPipeError):
        raise
    except (OSError, SengiError) as error:
        raise PathError(path, getattr(error, "strerror", None) or str(error), target) from error


class Place(NamedTuple):
    """A path, where there may be nothing yet."""

    path: str
    as_uri: bool = False
    """The user wrote a `file:` URI, and expects to see one."""
    implied: str = ""
    """The start of the path that the user left to `fs.defaultFS`, and expects not to see."""

    def __str__(self) -> str:
        if self.implied and f"{self.path}/".startswith(self.implied):
            return self.path[len(self.implied) :] or "."
        return f"file://{self.path}" if self.as_uri else self.path

    @property
    def system(self) -> FileSystem:
        return storage.filesystem(self.path)

    def status(self) -> FileStatus | None:
        return self.system.status(self.path)

    def normalized(self) -> Place:
        return self._replace(path=self.system.normalize(self.path))

    def parent(self) -> Place:
        return self._replace(path=self.system.split(self.path)[0] or ".")

    def child(self, name: str) -> Place:
        return self._replace(path=name if self.path == "." else self.system.join(self.path, name))

    def holds(self, other: Place) -> bool:
        """Whether `other` is this very file or folder, or is inside it."""
        return self.system is other.system and self.system.holds(self.path, other.path)

    def require_folder(self) -> None:
        if not (status := self.status()):
            raise PathError(self, MISSING)
        if not status.is_folder:
            raise PathError(self, NOT_FOLDER)


class Item(NamedTuple):
    """A file or folder that was found."""

    place: Place
    status: FileStatus
    found_in: Item | None = None

    def __str__(self) -> str:
        return str(self.place)

    def children(self) -> list[Item]:
        if self.status.is_link and any(self.place.holds(above.place) for above in self._ancestors()):
            raise PathError(self, "Is a link back to a directory above it")
        with blaming(self):
            entries = self.place.system.children(self.place.path)
        return [Item(self.place.child(entry.name), entry, self) for entry in entries]

    def open(self) -> BinaryIO:
        if self.status.is_folder:
            raise PathError(self, IS_FOLDER)
        with blaming(self):
            return self.place.system.open(self.place.path)

    def _ancestors(self) -> Iterator[Item]:
        above = self.found_in
        while above:
            yield above
            above = above.found_in
