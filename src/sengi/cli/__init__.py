"""The `sengi` command. Each subcommand is a module with `main(argv) -> int`, imported only when it is asked for."""

from __future__ import annotations

import sys
from importlib import import_module

from sengi.console import run_command
from sengi.errors import UsageError

_COMMANDS = {
    "run": "run a bundled job, a job file or a module",
    "explain": "say which of a job's functions are compiled, and why not",
    "streaming": "run programs as mapper and reducer, as Hadoop Streaming does",
    "jar": "the same, given the path of the Streaming jar",
    "fs": "work with files, as `hadoop fs` does",
}


def main(argv: list[str] | None = None) -> int:
    return run_command(lambda: _dispatch(sys.argv[1:] if argv is None else argv))


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "-help", "--help", "help"):
        listing = "".join(f"\n  {name:10} {about}" for name, about in _COMMANDS.items())
        print(f"Usage: sengi COMMAND [--help] ...\n{listing}", file=sys.stdout if argv else sys.stderr)
        return 0 if argv else 2
    if argv[0] in ("--version", "version"):
        from importlib.metadata import version

        print("sengi", version("sengi"))
        return 0
    if argv[0] not in _COMMANDS:
        raise UsageError(f"there is no command {argv[0]!r}; use one of {', '.join(_COMMANDS)}")
    status: int = import_module(f"sengi.cli.{argv[0]}").main(argv[1:])
    return status
