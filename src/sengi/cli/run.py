"""`sengi run`: find a `Tool` and run it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_loader
from types import ModuleType
from typing import NoReturn

from sengi import options
from sengi.console import HELP_FLAGS
from sengi.engines.shipping import UNIMPORTABLE_JOB
from sengi.errors import UsageError
from sengi.job import Job, rehearsal
from sengi.tool import Tool, launch

BUNDLED = ("wordcount", "avgwordlength", "imagecounter")

_HELP = f"""\
Usage: sengi run {"|".join(BUNDLED)} [generic options] INPUT OUTPUT
       sengi run job.py[:Tool] [generic options] ARGS...
       sengi run package.module[:Tool] [generic options] ARGS...
       sengi run FILE.whl package.module[:Tool] [generic options] ARGS...

`sengi run JOB --help` describes a job, and `sengi properties` lists what -D can set.

{options.JOB_HELP}

Examples:
  sengi run wordcount -D mapreduce.job.reduces=2 'books/*.txt' counts
  sengi run visits.py -report report.html logs visits
  sengi run dist/weblog-0.1.0-py3-none-any.whl weblog.job:CountWords input counts"""


def main(argv: list[str], help_text: str = _HELP) -> int:
    if not argv:
        raise UsageError("name a job, as in: sengi run wordcount INPUT OUTPUT")
    if argv[0] in HELP_FLAGS:
        print(help_text)
        return 0
    if argv[0].startswith("-"):
        raise UsageError(f"name the job before its options, as in: sengi run wordcount {argv[0]} ...")
    if argv[0].endswith(".whl"):
        from sengi.cli.wheels import unpacked

        path, target, *rest = argv if argv[1:] else [*argv, ""]
        with unpacked(path) as wheel:
            return launch(find_tool(target, wheel.load), rest, command=f"sengi run {path} {target}")
    return launch(find_tool(argv[0]), argv[1:], command=f"sengi run {argv[0]}")


def find_tool(target: str, load: Callable[[str], ModuleType] | None = None) -> type[Tool]:
    home, colon, name = target.rpartition(":")
    if not colon or not name.isidentifier():
        home, name = target, ""
    token = rehearsal.set(partial(_refuse, home))
    try:
        module = (load or _load)(home)
    finally:
        rehearsal.reset(token)
    tools = {
        label: kind
        for label, kind in vars(module).items()
        if isinstance(kind, type) and issubclass(kind, Tool) and kind is not Tool
    }
    if name in tools:
        return tools[name]
    own = {kind for kind in tools.values() if kind.__module__ == module.__name__} or set(tools.values())
    if not name and len(own) == 1:
        return own.pop()
    if not tools:
        raise UsageError(f"{home} defines no subclass of sengi.Tool; if it is a plain script, run it with python")
    raise UsageError(f"name one of the tools in {home}: " + ", ".join(f"{home}:{label}" for label in tools))


def _refuse(home: str, job: Job) -> NoReturn:
    """A plain script would take Sengi's own arguments for its input and output."""
    raise UsageError(
        f"{home} starts a job as soon as it is imported; run it with python, "
        'or start the job from a Tool, with any call of main() under `if __name__ == "__main__":`'
    )


def _load(home: str) -> ModuleType:
    if home in BUNDLED:
        return import_module(f"sengi.examples.{home}")
    if os.path.isfile(home):
        return _load_file(os.path.abspath(home))
    sys.path.insert(0, os.getcwd())
    names = home.split(".")
    packages = (".".join(names[:depth]) for depth in range(1, len(names) + 1))
    if home.endswith(".py") or not all(map(str.isidentifier, names)) or not all(map(_is_module, packages)):
        raise UsageError(f"{home} is not a file, a module or one of the bundled jobs ({', '.join(BUNDLED)})")
    return import_module(home)


def _is_module(name: str) -> bool:
    parent = name.rpartition(".")[0]
    return (not parent or hasattr(import_module(parent), "__path__")) and find_spec(name) is not None


def _load_file(path: str) -> ModuleType:
    """Import a file as `python` would run it, with its neighbours importable, but not as `__main__`."""
    folder, file_name = os.path.split(path)
    name = file_name.removesuffix(".py")
    is_standard = name in sys.stdlib_module_names  # a job named random.py must not hide that module from Sengi
    sys.path.insert(len(sys.path) if is_standard else 0, folder)
    if not name.isidentifier() or name in sys.modules or is_standard or name == file_name:
        name = UNIMPORTABLE_JOB
    loader = SourceFileLoader(name, path)
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module
