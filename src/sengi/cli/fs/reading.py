"""`-cat`, `-text`, `-head` and `-tail`."""

from __future__ import annotations

import sys
import time

from sengi.cli.fs.command import NO_EFFECT, Command
from sengi.cli.fs.paths import Item, PathError
from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError
from sengi.storage.streams import transfer

_GLIMPSE = 1024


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
    """The first bytes say what a file is, and failing that its extension."""
    from sengi.formats import codecs, signatures

    with item.open() as stream:
        start = stream.read(signatures.LONGEST)
        stream.seek(0)
        if (format := signatures.format_of(start)) == "sequencefile":
            from sengi.formats.sequencefile import text_lines

            sys.stdout.buffer.writelines(text_lines(stream, item.place.path, item.status.size))
        elif format:
            raise PathError(item, f"Is in the {format} format, which only a job can read")
        else:
            codec = codecs.codec_of_file(signatures.compressed_extension(start) or item.status.name)
            transfer(codec.reader(stream) if codec and start else stream, sys.stdout.buffer)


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
