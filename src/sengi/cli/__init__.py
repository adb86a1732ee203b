"""The `sengi` command. Each subcommand is a module with `main(argv) -> int`, imported only when it is asked for."""

from __future__ import annotations

import sys
from importlib import import_module

from sengi.console import HELP_FLAGS, run_command
from sengi.errors import UsageError

_COMMANDS = {
    "new": "make a sample project, with a job, a test and input",
    "run": "run a bundled job, a job file, a module or a wheel",
    "explain": "say which of a job's functions are compiled, and why not",
    "streaming": "run programs as mapper and reducer, as Hadoop Streaming does",
    "jar": "the same, given the path of the Streaming jar",
    "fs": "work with files, as `hadoop fs` does",
    "properties": "list the properties that -D can set, with their defaults",
}
_LISTING = "\n".join(f"  {name:11} {about}" for name, about in _COMMANDS.items())
_HELP = f"""\
Usage: sengi COMMAND ...
       sengi COMMAND --help
       sengi --version

{_LISTING}

Examples:
  sengi run wordcount book.txt counts
  sengi fs -cat 'counts/part-*'
  sengi new weblog"""


def main(argv: list[str] | None = None) -> int:
    return run_command(lambda: _dispatch(sys.argv[1:] if argv is None else argv))


def _dispatch(argv: list[str]) -> int:
    if len(argv) > 1 and argv[0] == "help":
        return _dispatch([*argv[1:], "--help"])
    if not argv or argv[0] in (*HELP_FLAGS, "help"):
        print(_HELP, file=sys.stdout if argv else sys.stderr)
        return 0 if argv else 2
    if argv[0] in ("--version", "-version", "-V", "version"):
        from importlib.metadata import version

        print("sengi", version("sengi"))
        return 0
    if argv[0] not in _COMMANDS:
        raise UsageError(f"there is no command {argv[0]!r}; {_advice(argv[0])}")
    status: int = import_module(f"sengi.cli.{argv[0]}").main(argv[1:])
    return status


def _advice(word: str) -> str:
    from difflib import get_close_matches

    if word.startswith("-"):
        return "options follow the command, as in: sengi run wordcount -quiet INPUT OUTPUT"
    if word.endswith((".py", ".whl")):
        return "to run a job, write: sengi run JOB ARGS..."
    near = get_close_matches(word, _COMMANDS, 1, 0.65)
    return f"did you mean {near[0]}?" if near else f"use one of {', '.join(_COMMANDS)}"
