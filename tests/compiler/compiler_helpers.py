"""Running a job both ways."""

import runpy
import shutil
from pathlib import Path

from job_helpers import WORKERS, files, run, save_lines

from sengi import JobFailed


def outcome(mode, settings, job):
    """All that must agree, and then the counters that need not."""
    shutil.rmtree("out", ignore_errors=True)
    try:
        result = run({"sengi.compile": mode, WORKERS: 1} | settings, **job)
    except JobFailed as error:
        return str(error), {}
    own = result.counters.pop("Sengi")
    for side in ("input", "output"):
        result.counters["Map-Reduce Framework"].pop(f"Combine {side} records", None)
    return (files(), result.counters), own


def both_ways(lines, settings=None, reset=lambda: None, **job):
    """Check that compiled code gives CPython's outcome. Returns that, and the `Sengi` counters of the compiled run."""
    if lines is not None:
        save_lines("in", lines)
    expected, _ = outcome("off", settings or {}, job)
    reset()
    actual, counters = outcome("always", settings or {}, job)
    assert actual == expected
    return actual, counters


def text_of(result):
    return b"".join(data for _, data in sorted(result[0].items())).decode()


def loaded(source):
    path = Path(f"mapper{abs(hash(source))}.py").absolute()
    path.write_text(source, encoding="utf-8")
    return runpy.run_path(str(path))["mapper"]
