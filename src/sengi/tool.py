"""A job's driver as a command-line program."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

from sengi import console, options
from sengi.configuration import Configuration
from sengi.unused import defined_in, report_unused


class Tool:
    """A driver. `conf` holds the generic options, and `run` gets the other arguments."""

    usage = "ARGS..."
    conf: Configuration

    _command = ""
    _hint = "--help says more"

    def __init__(self, conf: Mapping[str, object] | None = None) -> None:
        self.conf = Configuration(conf)

    def run(self, args: list[str]) -> int | None:
        """Run the jobs, and return an exit status or `None` for success."""
        raise NotImplementedError(f"{type(self).__name__} needs a run(self, args) method")

    def usage_error(self) -> int:
        """Print the usage line, and return the exit status for a wrong command line."""
        print(f"{_usage_line(self)}  ({self._hint})", file=sys.stderr)
        return 2

    @classmethod
    def main(cls, argv: Sequence[str] | None = None, conf: Mapping[str, object] | None = None) -> NoReturn:
        """Run as a program and exit with its status. Generic options in `argv` override `conf`."""
        sys.exit(console.run_command(lambda: launch(cls, sys.argv[1:] if argv is None else argv, conf)))


def launch(kind: type[Tool], argv: Sequence[str], conf: Mapping[str, object] | None = None, command: str = "") -> int:
    """Parse the generic options, run the tool, and return its exit status."""
    tool = kind()
    base = Configuration(getattr(tool, "conf", None))
    base.overlay(Configuration(conf))
    words = [os.fspath(word) for word in argv]
    tool._command = command
    if _asks_for_help(words) and not _has_own_parser(kind):
        print(_help(tool))
        return 0
    tool.conf, args = options.parse_generic_options(words, base)
    if doubled := [word for word in args if word.startswith("--") and word[1:] in options.FOR_JOBS]:
        tool._hint = f"write {doubled[0][1:]} with one dash"
    defined = defined_in(words, tool.conf)
    with console.logging_to_stderr(options.log_level(tool.conf)):
        if not (status := tool.run(args) or 0):
            report_unused(defined)
    return status


def _asks_for_help(words: list[str]) -> bool:
    """Among other arguments, `-h` may well be the tool's own."""
    own = words[: words.index("--")] if "--" in words else words
    return own == ["-h"] or "--help" in own or "-help" in own


def _has_own_parser(kind: type[Tool]) -> bool:
    names = getattr(kind.run, "__globals__", {})
    return "argparse" in names or "ArgumentParser" in names


def _usage_line(tool: Tool) -> str:
    return f"Usage: {tool._command or os.path.basename(sys.argv[0])} [generic options] {tool.usage}"


def _help(tool: Tool) -> str:
    from inspect import cleandoc

    about = type(tool).__doc__ or getattr(tool.run, "__globals__", {}).get("__doc__") or ""
    return "\n\n".join(filter(None, (_usage_line(tool), cleandoc(about), options.JOB_HELP)))
