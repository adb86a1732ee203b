"""Running a script as `python script.py` would, but for its loop."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from functools import partial
from importlib.machinery import SourceFileLoader
from types import ModuleType

from sengi.scripts import rewriting
from sengi.scripts.feeding import Feeder
from sengi.scripts.streams import take_stdin


def main(llvm_home: str, tally_path: str, *argv: str) -> None:
    sys.argv = list(argv)
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(argv[0])))
    loader = SourceFileLoader("__main__", path := os.path.abspath(argv[0]))
    script = sys.modules["__main__"] = ModuleType("__main__")
    vars(script).update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins, __annotations__={})
    tree = ast.parse(loader.get_data(path), path)
    bodies = rewriting.rewrite(tree)
    vars(script)[rewriting.LINES] = partial(Feeder(take_stdin(), llvm_home, tally_path).lines, bodies)
    try:
        exec(compile(tree, path, "exec", dont_inherit=True), vars(script))
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next  # less this frame
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
