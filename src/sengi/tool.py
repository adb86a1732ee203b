"""A job's driver as a command-line program."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

from sengi import console, options
from sengi.configuration import Configuration
from sengi.properties import current_name
from sengi.unused import report_unused


class Tool:
    """A driver. `conf` holds the generic options, and `run` gets the other arguments."""

    usage = "ARGS..."
    conf: Configuration

    _command = ""

    def __init__(self, conf: Mapping[str, object] | None = None) -> None:
        self.conf = Configuration(conf)

    def run(self, args: list[str]) -> int | None:
        """Run the jobs, and return an exit status or `None` for success."""
        raise NotImplementedError(f"{type(self).__name__} needs a run(self, args) method")

    def usage_error(self) -> int:
        """Print the usage line, and return the exit status for a wrong command line."""
        command = self._command or os.path.basename(sys.argv[0])
        print(f"Usage: {command} [generic options] {self.usage}\n\n{options.HELP}", file=sys.stderr)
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
    tool.conf, args = options.parse_generic_options(words, base)
    tool._command = command
    named = {current_name(word.removeprefix("-D").partition("=")[0]) for word in words if "=" in word}
    defined = [setting for setting in tool.conf.unexpanded().items() if setting[0] in named]
    with console.logging_to_stderr():
        if not (status := tool.run(args) or 0):
            report_unused(defined)
    return status
