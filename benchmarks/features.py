"""Time one small job for each feature, as a whole process, on a small and a large log. Time is the best of two runs."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.data.cache import Dataset
from benchmarks.jobs import features
from benchmarks.measure import measure
from benchmarks.programs import HERE
from benchmarks.sizes import parse_size


def seconds(name: str, log: Path, folder: Path) -> float:
    source = folder / name.replace("read-", "write-") if name.startswith("read-") else log
    if not source.exists():
        seconds(source.name, log, folder)
    command, times = [sys.executable, features.__file__, name, str(source), str(folder / name)], []
    for _ in range(2):
        shutil.rmtree(folder / name, ignore_errors=True)
        usage = measure(command, folder, folder / "stdout", folder / "stderr")
        if usage.status:
            sys.exit((folder / "stderr").read_text())
        times.append(usage.seconds)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.features", description=__doc__)
    parser.add_argument("names", nargs="*", default=[*features.JOBS, *features.STREAMING_JOBS], metavar="FEATURE")
    parser.add_argument("--sizes", type=parse_size, nargs="+", default=[parse_size("1MB"), parse_size("200MB")])
    parser.add_argument("--data", type=Path, default=HERE / ".data", metavar="DIR", help="where inputs are kept")
    args = parser.parse_args()
    (data := args.data.resolve()).mkdir(parents=True, exist_ok=True)
    for dataset in (Dataset("log", size) for size in args.sizes):
        dataset.make(data)
        with tempfile.TemporaryDirectory(dir=data) as folder:
            for name in args.names:
                print(f"{name} on {dataset}: {seconds(name, dataset.path(data), Path(folder)):.2f} s", flush=True)


if __name__ == "__main__":
    main()
