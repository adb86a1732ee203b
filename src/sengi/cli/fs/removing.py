"""`-rm` and `-rmdir`."""

from __future__ import annotations

import errno
import os
import sys

from sengi.cli.fs.command import Command
from sengi.cli.fs.paths import IS_FOLDER, MISSING, NOT_FOLDER, Item, PathError, Place
from sengi.cli.fs.shell import Shell

_TRASH_INTERVAL = "fs.trash.interval"
_SAFE_LIMIT = "hadoop.shell.safely.delete.limit.num.files"


def rm(shell: Shell, operands: list[str]) -> None:
    def remove(item: Item) -> None:
        if _is_real_folder(item) and "-r" not in shell.flags:
            raise PathError(item, IS_FOLDER)
        if "-safely" in shell.flags:
            _confirm(item, shell.conf.get_int(_SAFE_LIMIT, 100))
        try:
            trashed = _discard(shell, item)
        except FileNotFoundError:
            if "-f" not in shell.flags or item.place.status():  # with -f, an earlier argument may have held it
                raise
        else:
            print(f"Moved: '{item}' to trash at: {trashed}" if trashed else f"Deleted {item}")

    items = []
    for argument in operands:
        with shell.attempt(argument):
            if not (found := removable(shell, argument)) and "-f" not in shell.flags:
                raise PathError(argument, MISSING)
            items += found
    shell.each(items, remove)


def _discard(shell: Shell, item: Item) -> str:
    """Where in the trash it went, or "" if it is gone for good."""
    if "-skipTrash" not in shell.flags:
        if (trashed := item.place.system.move_to_trash(item.place.path)) is not None:
            return trashed
        if shell.conf.get_float(_TRASH_INTERVAL, 0) > 0:
            raise PathError(
                item, f"{_TRASH_INTERVAL} is set, but Sengi has no trash there; add -skipTrash to remove for good"
            )
    item.place.system.remove(item.place.path)
    return ""


def _confirm(item: Item, limit: int) -> None:
    if 0 < limit < (count := _file_count(item)):
        print(f"Proceed deleting {count} files? (Y or N) ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise PathError(item, "Delete aborted at user request")


def _file_count(item: Item) -> int:
    return sum(map(_file_count, item.children())) if _is_real_folder(item) else 1


def rmdir(shell: Shell, operands: list[str]) -> None:
    def remove(item: Item) -> None:
        if not _is_real_folder(item):
            raise PathError(item, NOT_FOLDER)
        try:
            item.place.system.remove_empty_folder(item.place.path)
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                raise
            if "--ignore-fail-on-non-empty" not in shell.flags:
                raise PathError(item, "Directory is not empty") from None

    shell.each(shell.find(operands, lambda argument: removable(shell, argument)), remove)


def removable(shell: Shell, argument: str) -> list[Item]:
    """What the argument matches. One forbidden match refuses them all, which is what stops `/*` and `../*`."""
    items = shell.glob(argument, through_links=False)
    for item in items:
        if _is_real_folder(item) and _is_root(item.place):
            raise PathError(argument, "Refusing to remove the root directory")
        if _holds_working_folder(shell, item):
            raise PathError(argument, f"Refusing to remove {item}, which is or holds the working directory")
    # As `rm` does: where such a path leads is seldom what was meant.
    if any(os.path.basename(path.rstrip("/")) in (".", "..") for path in (argument, *map(str, items))):
        raise PathError(argument, "Refusing to remove `.' or `..'")
    return items


def _is_root(place: Place) -> bool:
    path = place.system.physical(place.path)
    return place.system.split(path)[0] == path


def _holds_working_folder(shell: Shell, item: Item) -> bool:
    if item.status.is_link:  # only if the user's shell came in through it
        return (os.environ.get("PWD", "") + os.sep).startswith(item.place.system.absolute(item.place.path) + os.sep)
    return item.status.is_folder and item.place.holds(shell.place("."))


def _is_real_folder(item: Item) -> bool:
    return item.status.is_folder and not item.status.is_link


COMMANDS = {
    "-rm": Command(
        rm,
        "<src> ...",
        "Remove files, for good unless they are on HDFS and it has a trash. A link goes, and what it leads to stays.",
        {
            "-f": "A missing file is no error.",
            "-r|-R": "Remove directories too, with all that is in them.",
            "-skipTrash": f"Remove for good, even though {_TRASH_INTERVAL} is set.",
            "-safely": f"Ask before removing more files than {_SAFE_LIMIT} (100).",
        },
    ),
    "-rmdir": Command(
        rmdir,
        "<dir> ...",
        "Remove empty directories.",
        {"--ignore-fail-on-non-empty": "A directory that is not empty stays, and is no error."},
    ),
}
