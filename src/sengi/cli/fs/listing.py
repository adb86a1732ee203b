"""`-ls`."""

from __future__ import annotations

import time

from sengi.cli.fs.command import Command
from sengi.cli.fs.display import HUMAN_SIZES, NO_ERASURE_CODING, permission_text, size_text
from sengi.cli.fs.paths import Item
from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError


def ls(shell: Shell, operands: list[str]) -> None:
    if "-e" in shell.flags:
        raise UsageError(NO_ERASURE_CODING)
    shell.each(shell.find(operands or ["."]), _Listing(shell).show_argument)


class _Listing:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._flags = shell.flags
        # Columns widen to fit each folder, and never narrow again.
        self._owner_width = self._group_width = 0
        self._size_width = 10

    def show_argument(self, item: Item) -> None:
        if item.status.is_folder and "-d" not in self._flags:
            self._show_folder(item)
        else:
            self._widen([item])
            print(self._line(item))

    def _show_folder(self, folder: Item) -> None:
        items = self._ordered(folder.children())
        if items and "-C" not in self._flags and "-R" not in self._flags:
            print(f"Found {len(items)} items")
        self._widen(items)
        for item in items:
            print(self._line(item))
            if item.status.is_folder and "-R" in self._flags:
                with self._shell.attempt(item):
                    self._show_folder(item)

    def _ordered(self, items: list[Item]) -> list[Item]:
        backwards = "-r" in self._flags
        if "-t" in self._flags:
            return sorted(items, key=self._time, reverse=not backwards)
        if "-S" in self._flags:
            return sorted(items, key=lambda item: item.status.size, reverse=not backwards)
        return items[::-1] if backwards else items

    def _time(self, item: Item) -> int:
        return item.status.accessed_ns if "-u" in self._flags else item.status.modified_ns

    def _widen(self, items: list[Item]) -> None:
        for item in items:
            self._owner_width = max(self._owner_width, len(item.status.owner))
            self._group_width = max(self._group_width, len(item.status.group))
            self._size_width = max(self._size_width, len(str(item.status.size)))

    def _line(self, item: Item) -> str:
        path, status = str(item), item.status
        if "-q" in self._flags:
            path = "".join(character if character.isprintable() else "?" for character in path)
        if "-C" in self._flags:
            return path
        kind, copies = ("d", "-") if status.is_folder else ("-", str(status.replication))
        size = size_text(status.size, "-h" in self._flags)
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self._time(item) // 10**9))
        return (
            f"{kind}{permission_text(status)} {copies:>3} {status.owner:{self._owner_width}} "
            f"{status.group:{self._group_width}} {size:>{self._size_width}} {when} {path}"
        )


COMMANDS = {
    "-ls": Command(
        ls,
        "[<path> ...]",
        "List files, and what is in directories.",
        {
            "-C": "Print paths only.",
            "-d": "List a directory itself.",
            **HUMAN_SIZES,
            "-q": "Print ? for an unprintable character.",
            "-R": "List subdirectories too.",
            "-t": "Newest first.",
            "-S": "Largest first.",
            "-r": "Reverse the order.",
            "-u": "Show and sort by the time of last access.",
            "-e": "Show the erasure coding policy, where there is one.",
        },
        least=0,
    )
}
