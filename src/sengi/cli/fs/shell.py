"""One run of one command: how its arguments become paths, and how it reports a failure and carries on."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sengi import storage
from sengi.cli.fs.paths import MISSING, Item, PathError, Place, blaming
from sengi.configuration import Configuration
from sengi.storage import globs


class Shell:
    def __init__(self, command: str, conf: Configuration, flags: dict[str, str]) -> None:
        self._command = command
        self.conf = conf
        self.flags = flags
        self.failed = False

    @contextmanager
    def attempt(self, subject: object) -> Iterator[None]:
        """Report a failure in the block, and go on after it."""
        try:
            with blaming(subject):
                yield
        except PathError as error:
            print(f"{self._command}: {error}", file=sys.stderr)
            self.failed = True

    def each(self, items: Iterable[Item], action: Callable[[Item], object]) -> None:
        for item in items:
            with self.attempt(item):
                action(item)

    def place(self, argument: str, local: bool = False) -> Place:
        """The argument taken literally. With `local`, a bare path is on this machine whatever `-fs` says."""
        path = storage.resolve(argument, Configuration() if local else self.conf)
        bare = not storage.scheme_of(argument) and path.endswith(argument)
        return Place(path, storage.scheme_of(argument) == "file", path.removesuffix(argument) if bare else "")

    def glob(self, argument: str, local: bool = False, through_links: bool = True) -> list[Item]:
        """What one path or glob matches."""
        pattern = self.place(argument, local)
        items = []
        for match in globs.expand(pattern.path, through_links):
            place = pattern._replace(path=match.path).normalized()
            # "link/" was seen as a folder, and "link" is a link.
            if status := match if place.path == match.path else place.status():
                items.append(Item(place, status))
        return items

    def matches(self, argument: str, local: bool = False) -> list[Item]:
        """What a path, a glob or a comma list of them matches. A list needs a match for each of its members."""
        if found := self.glob(argument, local):
            return found
        members = globs.split_list(argument)
        groups = [self.glob(member, local) for member in members] if len(members) > 1 else []
        return [item for group in groups for item in group] if all(groups) else []

    def find(self, arguments: Iterable[str], match: Callable[[str], list[Item]] | None = None) -> list[Item]:
        """Everything that the arguments match, found before any of it is changed. Reports those with no match."""
        items = []
        for argument in arguments:
            with self.attempt(argument):
                if not (found := (match or self.matches)(argument)):
                    raise PathError(argument, MISSING)
                items += found
        return items
