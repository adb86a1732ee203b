"""`-cat`, `-text`, `-head` and `-tail`."""

from __future__ import annotations

import sys
import time
from typing import BinaryIO

from sengi.cli.fs.command import NO_EFFECT, Command
from sengi.cli.fs.paths import Item
from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError
from sengi.storage.streams import transfer

_GLIMPSE = 1024
_GZIP_MAGIC = b"\x1f\x8b"


def cat(shell: Shell, operands: list[str]) -> None:
    shell.each(shell.find(operands), _print_from)


def _print_from(item: Item, offset: int = 0) -> None:
    with item.open() as stream:
        if offset:  # a pipe cannot seek
            stream.seek(offset)
        transfer(stream, sys.stdout.buffer)


def text(shell: Shell, operands: list[str]) -> None:
    shell.each(shell.find(operands), _print_text)


def _print_text(item: Item) -> None:
    with item.open() as stream:
        transfer(_decoded(stream, item.status.name), sys.stdout.buffer)


def _decoded(stream: BinaryIO, name: str) -> BinaryIO:
    """The first bytes say what a file is, and failing that its extension."""
    from sengi.formats.codecs import codec_of_file

    start = stream.read(4)
    stream.seek(0)
    codec = codec_of_file(".gz" if start.startswith(_GZIP_MAGIC) else name)
    return codec.reader(stream) if codec and start else stream


def head(shell: Shell, operands: list[str]) -> None:
    shell.each(shell.find(operands), _print_head)


def _print_head(item: Item) -> None:
    with item.open() as stream:
        sys.stdout.buffer.write(stream.read(_GLIMPSE))


def tail(shell: Shell, operands: list[str]) -> None:
    interval = shell.flags.get("-s") or "5000"
    if not interval.isdecimal():
        raise UsageError(f"-s takes a number of milliseconds, not {interval}")
    items = shell.find(operands)
    if "-f" not in shell.flags:
        shell.each(items, lambda item: _print_from(item, max(item.status.size - _GLIMPSE, 0)))
    elif len(items) > 1:
        raise UsageError(f"-f follows one file, but {operands[0]} matches {len(items)}")
    else:
        shell.each(items, lambda item: _follow(item, int(interval) / 1000))


def _follow(item: Item, pause: float) -> None:
    offset = max(item.status.size - _GLIMPSE, 0)
    while True:
        with item.open() as stream:  # a remote stream does not see its file grow
            stream.seek(offset)
            transfer(stream, sys.stdout.buffer)
            offset = stream.tell()
        sys.stdout.flush()
        time.sleep(pause)


COMMANDS = {
    "-cat": Command(cat, "<src> ...", "Print files.", {"-ignoreCrc": NO_EFFECT}),
    "-text": Command(text, "<src> ...", "Print files as text, decoding them as needed.", {"-ignoreCrc": NO_EFFECT}),
    "-head": Command(head, "<file>", "Print the first 1024 bytes of a file.", most=1),
    "-tail": Command(
        tail,
        "<file>",
        "Print the last 1024 bytes of a file.",
        {"-f": "Go on printing as the file grows.", "-s <sleep interval>": "Milliseconds between looks (5000)."},
        most=1,
    ),
}
