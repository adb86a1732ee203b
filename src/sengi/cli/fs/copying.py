"""`-cp`, `-put`, `-get`, `-mv` and `-getmerge`. A target appears whole or not at all."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial

from sengi.cli.fs.command import NO_EFFECT, Command
from sengi.cli.fs.paths import EXISTS, IS_FOLDER, NOT_FOLDER, Item, PathError, Place, blaming
from sengi.cli.fs.shell import Shell
from sengi.storage.streams import transfer

_INSIDE_ITSELF = "is a subdirectory of itself"


def cp(shell: Shell, operands: list[str], from_local: bool = False, to_local: bool = False) -> None:
    *sources, destination = operands if len(operands) > 1 else [*operands, "."]
    if from_local and sources == ["-"]:
        with shell.attempt(destination):
            _put_standard_input(shell, _destination(shell, destination))
    else:
        items = shell.find(sources, partial(shell.matches, local=from_local))
        with shell.attempt(destination):
            _deliver(shell, items, _destination(shell, destination, to_local), partial(_copy, shell))


def mv(shell: Shell, operands: list[str]) -> None:
    *sources, destination = operands
    items = shell.find(sources, partial(shell.glob, through_links=False))
    with shell.attempt(destination):
        _deliver(shell, items, _destination(shell, destination), _move)


def getmerge(shell: Shell, operands: list[str]) -> None:
    *sources, destination = operands
    target = shell.place(destination, local=True).normalized()
    files: list[Item] = []
    shell.each(shell.find(sources), lambda item: files.extend(item.children() if item.status.is_folder else [item]))
    if shell.failed:
        return
    with shell.attempt(target):
        _merge(shell, [file for file in files if not file.status.is_folder], target)


def _merge(shell: Shell, files: list[Item], target: Place) -> None:
    if status := target.status():
        if status.is_folder:
            raise PathError(target, IS_FOLDER)
        if any(target.holds(file.place) for file in files):
            raise PathError(target, "Is one of the files to merge; remove it, or merge to another place")
    target.system.make_folder(target.parent().path)
    with target.system.staged(target.path) as draft, target.system.create(draft) as sink:
        for file in files:
            with file.open() as stream:
                transfer(stream, sink)
            if "-nl" in shell.flags and (file.status.size or "-skip-empty-file" not in shell.flags):
                sink.write(b"\n")


def _destination(shell: Shell, argument: str, local: bool = False) -> Place:
    """A glob may pick a folder to copy into, but never a file to overwrite."""
    matches = shell.glob(argument, local)
    if len(matches) > 1:
        raise PathError(argument, "Too many matches")
    if matches and matches[0].status.is_folder:
        return matches[0].place
    place = shell.place(argument, local).normalized()
    if argument.endswith(("/", "/.")):
        place.require_folder()
    return place


def _deliver(shell: Shell, items: list[Item], destination: Place, action: Callable[[Item, Place], None]) -> None:
    """Send each item into the destination if that is a folder, and otherwise the only item to that name."""
    if len(items) > 1:
        destination.require_folder()
    if (status := destination.status()) and status.is_folder:
        shell.each(items, lambda item: action(item, destination.child(item.status.name)))
    else:
        destination.parent().require_folder()
        shell.each(items, lambda item: action(item, destination))


def _move(item: Item, target: Place) -> None:
    if item.place.system is not target.system:
        raise PathError(item, "Does not match target filesystem")
    if target.status():
        raise PathError(target, EXISTS)
    if not item.status.is_link and item.place.holds(target):
        raise PathError(item, _INSIDE_ITSELF, target)
    target.system.rename(item.place.path, target.path)


def _put_standard_input(shell: Shell, target: Place) -> None:
    _check_replaceable(shell, target, by_folder=False)
    target.parent().require_folder()
    with target.system.staged(target.path) as draft, target.system.create(draft) as sink:
        transfer(sys.stdin.buffer, sink)


def _copy(shell: Shell, item: Item, target: Place) -> None:
    merging = _check_replaceable(shell, target, item.status.is_folder)
    if item.place.holds(target):
        identical = target.holds(item.place)
        raise PathError(item, "are identical" if identical else _INSIDE_ITSELF, target)
    if merging:
        shell.each(item.children(), lambda child: _copy(shell, child, target.child(child.status.name)))
        _preserve(shell, item, target)
    else:
        with blaming(item, target), target.system.staged(target.path) as draft:
            _build(shell, item, Place(draft))


def _check_replaceable(shell: Shell, target: Place, by_folder: bool) -> bool:
    """Refuse a target that is in the way. Says whether it is a folder, which is merged into and not replaced."""
    if not (status := target.status()):
        return False
    if not status.is_folder and "-f" not in shell.flags:
        raise PathError(target, EXISTS)
    if status.is_folder != by_folder:
        raise PathError(target, IS_FOLDER if status.is_folder else NOT_FOLDER)
    return status.is_folder


def _build(shell: Shell, item: Item, draft: Place) -> None:
    """Copy to a new name, and stop at the first failure."""
    if item.status.is_folder:
        if item.status.is_link and item.place.holds(draft):
            raise PathError(item, "Is a link to a directory that holds the copy")
        children = item.children()
        draft.system.make_folder(draft.path)
        for child in children:
            _build(shell, child, draft.child(child.status.name))
    else:
        with item.open() as stream, draft.system.create(draft.path) as sink:
            transfer(stream, sink)
    _preserve(shell, item, draft)


def _preserve(shell: Shell, item: Item, target: Place) -> None:
    if "-p" in shell.flags:
        target.system.set_attributes(target.path, item.status)


_OVERWRITE = {"-f": "Overwrite files that exist."}
_KEEP = "Keep times, permissions and, where allowed, ownership."
_THREADS = {"-t <thread count>": NO_EFFECT, "-q <thread pool queue size>": NO_EFFECT}
_PUT = Command(
    partial(cp, from_local=True),
    "<localsrc> ... <dst>",
    "Copy local files and directories, or standard input for a source of -.",
    {**_OVERWRITE, "-p": _KEEP, "-l": NO_EFFECT, "-d": NO_EFFECT, **_THREADS},
)
_GET = Command(
    partial(cp, to_local=True),
    "<src> ... <localdst>",
    "Copy files and directories to this machine.",
    {**_OVERWRITE, "-p": _KEEP, "-crc": NO_EFFECT, "-ignoreCrc": NO_EFFECT, **_THREADS},
)

COMMANDS = {
    "-put": _PUT,
    "-copyFromLocal": _PUT,
    "-get": _GET,
    "-copyToLocal": _GET,
    "-cp": Command(
        cp,
        "<src> ... <dst>",
        "Copy files and directories. Several sources need a directory to go into.",
        {**_OVERWRITE, "-p[topax]": _KEEP, "-d": NO_EFFECT, **_THREADS},
        least=2,
    ),
    "-mv": Command(mv, "<src> ... <dst>", "Move files and directories. Nothing is overwritten.", least=2),
    "-getmerge": Command(
        getmerge,
        "<src> ... <localdst>",
        "Join files, and the files in directories, into one local file, which is overwritten if it exists.",
        {"-nl": "Add a newline after each file.", "-skip-empty-file": "Add none after an empty file."},
        least=2,
    ),
}
