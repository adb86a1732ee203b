"""From a command that runs a Python script to one that compiles the script's loop as well."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec

from sengi.scripts.rewriting import find_loops

# Any Python can read this, and one that cannot import Sengi runs the script as it is.
_BOOT = """\
import sys
del sys.path[: not getattr(sys.flags, "safe_path", False)]
sys.path.insert(0, sys.argv[1])
try:
    if sys.version_info < (3, 11) or sys.implementation.name != "cpython":
        raise ImportError
    from sengi.scripts.running import main
except Exception:
    import os
    os.execv(sys.executable, [sys.executable] + sys.argv[4:])
del sys.path[0]
main(*sys.argv[2:])
"""
_IMPORTED = {"sengi", "llvmlite", *sys.stdlib_module_names}


def compiling_command(argv: Sequence[str], environment: Mapping[str, str], tally_path: str) -> list[str] | None:
    """`None` if that could not help. The command leaves the number of lines that it compiled at `tally_path`."""
    start = 2 if os.path.basename(argv[0]) == "env" else 1
    if len(argv) <= start or not re.fullmatch(r"python[\d.]*", os.path.basename(argv[start - 1])):
        return None
    start += argv[start] == "-u"
    if len(argv) == start or not _has_loop(argv[start]):
        return None
    folders = [os.path.dirname(os.path.realpath(argv[start])), *environment.get("PYTHONPATH", "").split(os.pathsep)]
    if any(map(_hides_module, filter(os.path.isdir, folders))):
        return None
    return [*argv[:start], "-c", _BOOT, _home("sengi"), _home("llvmlite"), tally_path, *argv[start:]]


def lines_compiled(tally_path: str) -> int:
    with suppress(OSError, ValueError), open(tally_path) as tally:
        return int(tally.read())
    return 0


def _has_loop(path: str) -> bool:
    with suppress(OSError, SyntaxError, ValueError, RecursionError), open(path, "rb") as script:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(script.read())
        return bool(find_loops(tree))
    return False


def _hides_module(folder: str) -> bool:
    """The script and Sengi could not both have the module that they mean by that name."""
    names = {name.removesuffix(".py") for name in os.listdir(folder)}
    return any(folder != _home(name) for name in names & _IMPORTED)


def _home(module: str) -> str:
    spec = find_spec(module)
    return os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else ""
