"""`sengi fs`: Hadoop's file shell. Exits with 0, 1 if any argument failed, or 255 for a usage error."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sengi.cli.fs import copying, creating, inspecting, listing, reading, removing, sizing
from sengi.cli.fs.command import USAGE, Command
from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError
from sengi.options import FOR_JOBS, HELP, parse_generic_options

_MODULES = (copying, creating, inspecting, listing, reading, removing, sizing)
_COMMANDS: dict[str, Command] = dict(sorted(entry for module in _MODULES for entry in module.COMMANDS.items()))
_HELP_FLAGS = ("-help", "--help")
_EXAMPLES = """\
Examples:
  sengi fs -ls -h counts
  sengi fs -cat 'counts/part-*'
  sengi fs -rm -r counts"""


def main(argv: list[str]) -> int:
    name = "fs"
    try:
        # The generic options end at "--", and so do the command's flags.
        end = argv.index("--") if "--" in argv else len(argv)
        conf, words = parse_generic_options(argv[:end], leave=FOR_JOBS)
        if not words:
            raise UsageError("No command given")
        name, *words = words + argv[end:]
        if name in (*_HELP_FLAGS, "-h", "-usage"):
            print(_help([f"-{word.lstrip('-')}" for word in words], brief=name == "-usage"))
            return 0
        command = _find(name)
        if words and words[0] in _HELP_FLAGS:
            print(command.help(name))
            return 0
        flags, operands = command.parse(words)
        shell = Shell(name[1:], conf, flags)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="surrogateescape")  # a name is printed as its bytes, whatever they are
        with _tidy_termination(), shell.attempt(" ".join(operands)):
            command.run(shell, operands)
        with shell.attempt("standard output"):
            _flush_output()
        return int(shell.failed)
    except UsageError as error:
        usage = _COMMANDS[name].usage(name) if name in _COMMANDS else _summary()
        print(f"{name}: {error}\n{usage}", file=sys.stderr)
        return 255


def _find(name: str) -> Command:
    if name not in _COMMANDS:
        hint = f"\nDid you mean -{name}?  This command begins with a dash." if f"-{name}" in _COMMANDS else ""
        raise UsageError(f"Unknown command{hint}")
    return _COMMANDS[name]


def _summary() -> str:
    lines = [command.syntax(name) for name, command in _COMMANDS.items()] + ["-help [cmd ...]", "-usage [cmd ...]"]
    return USAGE + "".join(f"\n\t[{line}]" for line in lines)


def _help(names: list[str], brief: bool) -> str:
    if brief:
        return "\n".join(_find(name).usage(name) for name in names) or _summary()
    pages = [_find(name).help(name) for name in names or _COMMANDS]
    return "\n\n".join(pages if names else [_summary(), *pages, HELP, _EXAMPLES])


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # What is left in the buffer would only fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Make `kill` unwind the stack, so that an unfinished copy is removed."""
    previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
