"""Small steps, files and processes for the tests that run whole jobs."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from sengi import Job, JobFailed

REDUCES = "mapreduce.job.reduces"
SPLIT_SIZE = "mapreduce.input.fileinputformat.split.maxsize"
WORKERS = "sengi.local.workers"
FRAMEWORK = "Map-Reduce Framework"


def words(offset, line, context):
    for word in line.split():
        context.write(word, 1)


def total(key, values, context):
    context.write(key, sum(values))


def collect(key, values, context):
    context.write(key, list(values))


def save(path, text):
    """Write a file, less the indentation that its text has in the test."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(text), encoding="utf-8")


def save_lines(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def run(conf, lines=None, **job):
    """Run a job from `in` to `out`. `lines`, if given, become the input."""
    if lines is not None:
        save_lines("in", lines)
    return Job(conf, **{"input": "in", "output": "out"} | job).run()


def failure_of(conf, lines=None, **job):
    """The error of a job that must fail and leave nothing in the current folder."""
    if lines is not None:
        save_lines("in", lines)
    before = sorted(os.listdir())
    with pytest.raises(JobFailed) as caught:
        run(conf, **job)
    assert sorted(os.listdir()) == before
    return caught.value


def parts(folder="out"):
    return [path.read_text(encoding="utf-8") for path in sorted(Path(folder).glob("part-*"))]


def files(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def options(conf):
    return [f"-D{name}={value}" for name, value in conf.items()]


def python(*args, **more):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, timeout=120, **more)


def succeeded(process):
    assert process.returncode == 0, process.stderr
    return process
