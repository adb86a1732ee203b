"""`-du` and `-count`."""

from __future__ import annotations

from collections.abc import Iterator

from sengi.cli.fs.command import NO_EFFECT, Command
from sengi.cli.fs.display import HUMAN_SIZES, NO_ERASURE_CODING, size_text
from sengi.cli.fs.paths import Item
from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError
from sengi.storage import FileStatus

_STORAGE_TYPES = ("SSD", "DISK", "ARCHIVE", "PROVIDED", "NVDIMM")
_QUOTAS = {"QUOTA": 12, "REM_QUOTA": 15, "SPACE_QUOTA": 15, "REM_SPACE_QUOTA": 15}
_COUNTS = {"DIR_COUNT": 12, "FILE_COUNT": 12, "CONTENT_SIZE": 18}
_SNAPSHOTS = {"SNAPSHOT_LENGTH": 18, "SNAPSHOT_FILE_COUNT": 24, "SNAPSHOT_DIR_COUNT": 24, "SNAPSHOT_SPACE_CONSUMED": 28}


class _Totals:
    def __init__(self, shell: Shell, item: Item) -> None:
        self.folders = self.files = self.size = self.size_of_replicas = 0
        for status in _walk(shell, item):
            if status.is_folder:
                self.folders += 1
            else:
                self.files += 1
                self.size += status.size
                self.size_of_replicas += status.size * status.replication


def _walk(shell: Shell, item: Item) -> Iterator[FileStatus]:
    yield item.status
    for child in _contents(shell, item) if item.status.is_folder else []:
        yield from _walk(shell, child)


def _contents(shell: Shell, folder: Item) -> list[Item]:
    with shell.attempt(folder):
        return folder.children()
    return []


def du(shell: Shell, operands: list[str]) -> None:
    human = "-h" in shell.flags
    rows = [("SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME")] if "-v" in shell.flags else []
    for named in shell.find(operands or ["."]):
        for item in _contents(shell, named) if named.status.is_folder and "-s" not in shell.flags else [named]:
            totals = _Totals(shell, item)
            rows.append((size_text(totals.size, human), size_text(totals.size_of_replicas, human), str(item)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for size, replicas, path in rows:
        print(f"{size:{widths[0]}}  {replicas:{widths[1]}}  {path}")


def count(shell: Shell, operands: list[str]) -> None:
    human = "-h" in shell.flags
    columns = _count_columns(shell.flags)
    if "-v" in shell.flags:
        print(*(title.rjust(width) for title, width in columns.items()), "PATHNAME")
    # No file system so far has quotas or snapshots.
    cells = {title: "0" if title in _SNAPSHOTS else "inf" if title.startswith("REM_") else "none" for title in columns}
    for item in shell.find(operands):
        totals = _Totals(shell, item)
        for title, number in zip(_COUNTS, (totals.folders, totals.files, totals.size), strict=True):
            cells[title] = size_text(number, human)
        print(*(cells[title].rjust(width) for title, width in columns.items()), item)


def _count_columns(flags: dict[str, str]) -> dict[str, int]:
    """Each column's title and width."""
    if "-e" in flags:
        raise UsageError(NO_ERASURE_CODING)
    columns: dict[str, int] = {}
    if "-q" not in flags and "-u" not in flags:
        columns = _COUNTS
    elif "-t" not in flags:
        columns = _QUOTAS if "-u" in flags else _QUOTAS | _COUNTS
    else:
        wanted = flags["-t"].upper()
        for kind in _STORAGE_TYPES if wanted in ("", "ALL") else wanted.split(","):
            if kind not in _STORAGE_TYPES:
                raise UsageError(f"No storage type {kind}; use {', '.join(_STORAGE_TYPES)}")
            columns |= {f"{kind}_QUOTA": 14, f"REM_{kind}_QUOTA": 18}
    return columns | _SNAPSHOTS if "-s" in flags else columns


COMMANDS = {
    "-du": Command(
        du,
        "<path> ...",
        "Show the size of each entry of a directory, alone and with all its replicas.",
        {"-s": "Show one total for each argument.", **HUMAN_SIZES, "-v": "Print a header.", "-x": NO_EFFECT},
        least=0,
    ),
    "-count": Command(
        count,
        "<path> ...",
        "Count directories, files and bytes.",
        {
            "-q": "Show quotas too.",
            **HUMAN_SIZES,
            "-v": "Print a header.",
            "-t [<storage type>]": "With -q or -u, show quotas by storage type.",
            "-u": "Show quotas only.",
            "-x": NO_EFFECT,
            "-e": "Show the erasure coding policy, where there is one.",
            "-s": "Show snapshot counts too.",
        },
    ),
}
