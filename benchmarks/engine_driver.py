"""Run `sengi` twice in one process, and print what the second run cost. The first only joins the cluster."""

import json
import sys
import time
from pathlib import Path

import psutil

from sengi.cli import main


def peak_memory() -> int:
    """Of this process and, for Spark, of its JVM. Executors are further down the tree."""
    here = psutil.Process()
    driver = [here, *(child for child in here.children() if child.name() == "java")]
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in driver)
    return sum(int(status.partition("VmHWM:")[2].split()[0]) * 1024 for status in statuses)


if __name__ == "__main__":
    joining, measured = map(json.loads, sys.argv[1:])
    if status := main(joining):
        sys.exit(status)
    idle, start = peak_memory(), time.perf_counter()
    if status := main(measured):
        sys.exit(status)
    print(json.dumps({"seconds": time.perf_counter() - start, "idle": idle, "peak": peak_memory()}))
