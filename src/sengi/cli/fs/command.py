"""A command's syntax, declared once for its parser, its usage line and its help."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sengi.cli.fs.shell import Shell
from sengi.errors import UsageError

USAGE = "Usage: sengi fs [generic options]"
NO_EFFECT = "Accepted, and has no effect."


class Command(NamedTuple):
    run: Callable[[Shell, list[str]], None]
    operands: str
    about: str
    flags: Mapping[str, str] = {}
    """What each flag does, by its syntax: `-f`, `-r|-R` (found as `-r`), `-p[letters]` or `-t <value>`."""
    least: int = 1
    most: int | None = None

    def syntax(self, name: str) -> str:
        return " ".join([name, *(f"[{flag}]" for flag in self.flags), self.operands])

    def usage(self, name: str) -> str:
        return f"{USAGE} {self.syntax(name)}"

    def help(self, name: str) -> str:
        width = max(map(len, self.flags), default=0)
        flags = "".join(f"\n  {flag:{width}}  {about}" for flag, about in self.flags.items())
        return f"{self.syntax(name)} :\n  {self.about}{flags}"

    def parse(self, words: list[str]) -> tuple[dict[str, str], list[str]]:
        """The flags with their values, and the operands. As on Hadoop, flags come first and cannot be bundled."""
        flags = {}
        rest = list(words)
        while rest and rest[0].startswith("-") and rest[0] not in ("-", "--"):
            name, takes_value = self._flag(rest.pop(0))
            has_value = takes_value and len(rest) > self.least and not rest[0].startswith("-")
            flags[name] = rest.pop(0) if has_value else ""
        if "--" in rest:
            rest.remove("--")
        if len(rest) < self.least:
            raise UsageError(f"Not enough arguments: expected {self.least} but got {len(rest)}")
        if self.most is not None and len(rest) > self.most:
            raise UsageError(f"Too many arguments: expected {self.most} but got {len(rest)}")
        if "" in rest:  # most likely an unset shell variable, so do nothing at all
            raise UsageError("Can not create a Path from an empty string")
        return flags, rest

    def _flag(self, word: str) -> tuple[str, bool]:
        for flag in self.flags:
            spelling, _, value = flag.partition(" ")
            if re.fullmatch(spelling.replace("]", "]*"), word):
                return re.split(r"[|\[]", spelling)[0], bool(value)
        raise UsageError(f"Illegal option {word}")
