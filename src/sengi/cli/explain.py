"""`sengi explain`: run a tool as far as its first job, and say which of that job's functions are compiled."""

from __future__ import annotations

from typing import NoReturn

from sengi import properties
from sengi.cli import run
from sengi.job import Job, rehearsal, working_folder

_HELP = """\
Usage: sengi explain JOB [generic options] ARGS...

Takes the arguments of `sengi run`. It tries the first job's mapper, combiner and reducer on the start of the input,
and says of each whether it is compiled. If not, it shows the line and the reason. No output is written.
For the later jobs of a driver, run it with -report FILE.

Example:
  sengi explain wordcount books counts"""


class _Explained(BaseException):
    """Ends the tool, whose next steps would count on output that is not there."""


def main(argv: list[str]) -> int:
    token = rehearsal.set(_explain)
    try:
        return run.main(argv, _HELP)
    except _Explained:
        return 0
    finally:
        rehearsal.reset(token)


def _explain(job: Job) -> NoReturn:
    from sengi.tasks.native.explaining import explain

    job.conf[properties.COMPILE] = "always"
    plan, tasks = job.plan()
    with working_folder(plan.conf) as folder:
        for verdict in explain(plan._replace(folder=folder), tasks):
            print(f"{verdict.title}: {verdict.text}")
    raise _Explained
