"""Run one command, and measure its wall time and the peak memory of its process tree."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

# Each would slow Python programs down in a way that users do not see.
UNSET = {"PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"}
SAMPLING_SHARE = 0.02  # of one core
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    status: int
    seconds: float
    memory: int


def measure(command: list[str], folder: Path, stdout: Path, stderr: Path) -> Usage:
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    finished = threading.Event()
    with stdout.open("wb") as out, stderr.open("wb") as err, ThreadPoolExecutor(1) as sampler:
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        ) as process:
            try:
                sampled = sampler.submit(peak_memory, psutil.Process(process.pid), finished)
                _, status, resources = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - start
                process.returncode = os.waitstatus_to_exitcode(status)
            finally:
                finished.set()
    # The kernel knows the exact peak of the largest single process, which samples can miss.
    return Usage(process.returncode, seconds, max(sampled.result(), resources.ru_maxrss * MAXRSS_UNIT))


def peak_memory(root: psutil.Process, finished: threading.Event) -> int:
    """The largest sum of resident sets seen.

    Shared pages count once per process. Proportional sets would avoid that, but reading them walks the page tables,
    which stalls the process being timed.
    """
    peak, pause = 0, 0.02
    while not finished.wait(pause):
        start = time.thread_time()
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(map(resident, [root, *root.children(recursive=True)])))
        pause = max(0.02, (time.thread_time() - start) / SAMPLING_SHARE)
    return peak


def resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
