"""The job's properties as a command's environment variables."""

from __future__ import annotations

import os
import re
import zlib

from sengi import properties
from sengi.formats.base import Split
from sengi.storage import scheme_of
from sengi.tasks.external import Task
from sengi.unused import excuse_users_own

_LONGEST_VARIABLE = 1 << 17  # Linux starts no program that has a longer one


def task_environment(task: Task, split: Split | None, temporary: str) -> dict[str, str]:
    conf = task.context.conf
    excuse_users_own(conf)
    own = _task_properties(task, split)
    older = {old: own[new] for old, new in properties.DEPRECATED.items() if new in own}
    settings = {properties.REDUCES: str(task.plan.reducers), **conf.expanded(), **own, **older}
    settings = {name: value for name, value in settings.items() if not properties.is_secret(name)}
    limit = conf.get_int("stream.jobconf.truncate.limit", -1)
    variables = {
        re.sub("[^A-Za-z0-9]", "_", name): value[: limit if limit >= 0 else None] for name, value in settings.items()
    }
    # The list of inputs, once a shell has expanded it, is often too long. Cut short, it would mislead.
    variables = {
        name: value for name, value in variables.items() if len(os.fsencode(f"{name}={value}")) < _LONGEST_VARIABLE
    }
    return {**os.environ, **variables, "HADOOP_ROOT_LOGGER": "", "PWD": os.getcwd(), "TMPDIR": temporary}


def _task_properties(task: Task, split: Split | None) -> dict[str, str]:
    conf = task.context.conf
    job = f"local{zlib.crc32(os.fsencode(task.plan.staging))}_0001"  # the staging folder is this run's alone
    name = f"{job}_{'r' if task.role == 'reducer' else 'm'}_{conf.get_int(properties.TASK_PARTITION):06}"
    found = {
        "mapreduce.job.id": f"job_{job}",
        "mapreduce.task.id": f"task_{name}",
        "mapreduce.task.attempt.id": f"attempt_{name}_0",
        "mapreduce.task.output.dir": _uri(task.plan.staging),
        properties.TASK_PARTITION: conf[properties.TASK_PARTITION],
        properties.TASK_IS_MAP: conf[properties.TASK_IS_MAP],
    }
    if task.context.input_file:
        found[properties.MAP_INPUT_FILE] = _uri(task.context.input_file)
    if split:
        found |= {"mapreduce.map.input.start": str(split.start), "mapreduce.map.input.length": str(split.length)}
    return found


def _uri(path: str) -> str:
    return path if scheme_of(path) else f"file:{path}"
