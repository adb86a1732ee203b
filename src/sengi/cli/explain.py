"""`sengi explain`: run a tool as far as its first job, and say which of that job's functions are compiled."""

from __future__ import annotations

import os
import runpy
import sys
from pathlib import Path
from typing import NoReturn

from sengi import properties
from sengi.cli import run
from sengi.errors import UsageError
from sengi.job import Job, rehearsal, working_folder

_HELP = """\
Usage: sengi explain JOB [generic options] ARGS...

Takes the arguments of `sengi run`, or a plain script and its arguments. It tries the first job's mapper, combiner and
reducer on the start of the input, and says of each whether it is compiled. If not, it shows the line and the reason.
No output is written. For the later jobs of a driver, run it with -report FILE.

Example:
  sengi explain wordcount books counts"""


class _Explained(BaseException):
    """Ends the tool, whose next steps would count on output that is not there."""


def main(argv: list[str]) -> int:
    token = rehearsal.set(_explain)
    try:
        if argv and _is_plain_script(argv[0]):
            sys.argv, sys.path[0] = argv, os.path.dirname(os.path.abspath(argv[0]))
            runpy.run_path(argv[0], run_name="__main__")
            raise UsageError(f"{argv[0]} ran no job")
        return run.main(argv, _HELP)
    except _Explained:
        return 0
    finally:
        rehearsal.reset(token)


def _is_plain_script(path: str) -> bool:
    return path.endswith(".py") and os.path.isfile(path) and b"Tool" not in Path(path).read_bytes()


def _explain(job: Job) -> NoReturn:
    from sengi.tasks.native.explaining import explain

    job.conf[properties.COMPILE] = "always"
    plan, tasks = job.plan()
    with working_folder(plan.conf) as folder:
        for verdict in explain(plan._replace(folder=folder), tasks):
            print(f"{verdict.title}: {verdict.text}")
    raise _Explained
