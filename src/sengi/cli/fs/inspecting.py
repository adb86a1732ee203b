"""`-stat` and `-test`."""

from __future__ import annotations

import os
import re
import time

from sengi.cli.fs.command import Command
from sengi.cli.fs.display import permission_text
from sengi.cli.fs.paths import Item
from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError
from sengi.storage import FileStatus


def stat(shell: Shell, operands: list[str]) -> None:
    layout, *paths = operands if "%" in operands[0] else ["%y", *operands]
    if not paths:
        raise UsageError("Not enough arguments: expected 1 but got 0")
    for item in shell.find(paths):
        print(_filled(layout, item.status))


def _filled(layout: str, status: FileStatus) -> str:
    fields = {
        "a": f"{status.permissions:o}",
        "A": permission_text(status),
        "b": status.size,
        "F": "directory" if status.is_folder else "regular file",
        "g": status.group,
        "n": status.name,
        "o": status.block_size,
        "r": status.replication,
        "u": status.owner,
        "x": _utc(status.accessed_ns),
        "X": status.accessed_ns // 10**6,
        "y": _utc(status.modified_ns),
        "Y": status.modified_ns // 10**6,
    }
    return re.sub("%(.?)", lambda field: str(fields.get(field[1], field[1])), layout)


def _utc(nanoseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(nanoseconds // 10**9))


def test(shell: Shell, operands: list[str]) -> None:
    if len(shell.flags) != 1:
        raise UsageError("Only one test flag is allowed" if shell.flags else "No test flag given")
    [flag] = shell.flags
    items = shell.matches(operands[0])
    shell.failed = not items or not all(_passes(flag, item) for item in items)


def _passes(flag: str, item: Item) -> bool:
    status = item.status
    answers = {"-d": status.is_folder, "-f": not status.is_folder, "-s": status.size > 0, "-z": status.size == 0}
    access = {"-r": os.R_OK, "-w": os.W_OK}.get(flag, os.F_OK)  # a broken link has none, and fails every test
    return answers.get(flag, True) and item.place.system.permits(item.place.path, access)


COMMANDS = {
    "-stat": Command(
        stat,
        "[format] <path> ...",
        "Print %n name, %b bytes, %F type, %a or %A permissions, %u owner, %g group, %r replication, %o block size,\n"
        "  %y modified and %x accessed in UTC, or %Y and %X in milliseconds. The default format is %y.",
    ),
    "-test": Command(
        test,
        "<path>",
        "Exit with 0 if the answer to one of these is yes, and with 1 if not.",
        {
            "-d": "Is it a directory?",
            "-e": "Does it exist?",
            "-f": "Is it a file?",
            "-s": "Is its size above zero?",
            "-w": "May I write it?",
            "-r": "May I read it?",
            "-z": "Is its size zero?",
        },
        most=1,
    ),
}
