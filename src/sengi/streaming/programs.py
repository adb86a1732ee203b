"""From a command line to the program and arguments that run it. No shell is involved."""

from __future__ import annotations

import codecs
import os
import re
import shlex
import shutil
from collections.abc import Sequence

from sengi.errors import ConfigurationError

_QUOTED = r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_IDLE_ESCAPE = r"^\\[\w.,:/^+=@%-]"
_SHELL_OPERATOR = r"(?<!\S)(?:(?:\|\|?|&&|;|<)(?!\S)|\d?>)"
_JAVA_CLASS = r"([a-z_]\w*\.)+[A-Z][\w$]{2,}"
_HEAD_SIZE = 512
_INTERPRETERS = {".py": "python3", ".pl": "perl", ".rb": "ruby", ".r": "Rscript", ".awk": "awk -f", ".js": "node"}


def split_command(line: str) -> list[str]:
    r"""The words of a command, by POSIX quoting rules and with no expansion.

    A backslash that has nothing to protect stays, as it does on Hadoop: `sed s/\t/,/` means a tab.
    """
    try:
        words = shlex.split(re.sub(_QUOTED, lambda found: re.sub(_IDLE_ESCAPE, r"\\\g<0>", found[0]), line))
    except ValueError as error:
        raise ConfigurationError(f"cannot split the command {line} into words: {str(error).lower()}") from None
    if operator := re.search(_SHELL_OPERATOR, re.sub(_QUOTED, "_", line)):
        raise ConfigurationError(
            f"the command {line} has a bare {operator[0]}, but commands do not run in a shell; "
            f"use sh -c {shlex.quote(line)}, or quote the {operator[0]} if it is an argument"
        )
    return words


def resolve(words: Sequence[str], search_path: str | None) -> list[str]:
    """What to execute. The program is looked for in the working folder first, and a script needs no run bit."""
    name = words[0]
    program = os.path.abspath(name) if os.path.isfile(name) else shutil.which(name, path=search_path)
    if not program:
        raise ConfigurationError(_not_found(name))
    interpreter = _interpreter(program)
    if interpreter and not os.path.isfile(interpreter[0]):
        raise ConfigurationError(f"the #! line of {name} names {interpreter[0]}, which does not exist")
    if not interpreter and not os.access(program, os.X_OK):
        raise ConfigurationError(f"{name} is not executable; use chmod +x, or ship it with -files")
    return [*interpreter, program, *words[1:]]


def _interpreter(program: str) -> list[str]:
    """Read here, since the system would take the CR of a script saved on Windows as part of the name."""
    try:
        with open(program, "rb") as file:
            head = file.read(_HEAD_SIZE).removeprefix(codecs.BOM_UTF8)
    except OSError:  # a binary may be executable without being readable
        return []
    if head.startswith(b"#!") and (line := head.splitlines()[0][2:].strip()):
        return [os.fsdecode(word) for word in line.split(maxsplit=1)]
    if b"\0" in head:
        return []
    name = os.path.basename(program)
    if likely := _INTERPRETERS.get(os.path.splitext(name)[1].lower()):
        raise ConfigurationError(
            f"{name} does not start with a #! line, so sh would run it; add one, or write '{likely} {name}'"
        )
    return ["/bin/sh"]


def _not_found(name: str) -> str:
    if re.fullmatch(_JAVA_CLASS, name):
        return (
            f"{name} is not a program, and Sengi runs no Java but IdentityMapper, IdentityReducer, "
            "FieldSelectionMapReduce and aggregate; write it as a script"
        )
    cure = "to use a shell, write sh -c '...'" if re.search("[|<>;&=$]", name) else "give its path, or use -files"
    return f"there is no program {name} in the working folder or on PATH; {cure}"
