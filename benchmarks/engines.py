"""Compare Ray and Spark with the local engine on the same cores, or measure their drivers' memory in a wide job.

    python -m clusters ray spark -- python -m benchmarks.engines time
    python -m clusters ray spark -- python -m benchmarks.engines memory

"Cluster up" is a job in a driver that has already joined, and has run one job of a few lines. "Whole command" also
starts Python and joins; for Spark's local-cluster, that starts the JVMs of the driver and the executors too.
The exit status is 1 if answers differ or a job fails, but not if the target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.answers import output_files, same_bytes
from benchmarks.data.cache import Dataset
from benchmarks.programs import SENGI, sengi_run
from benchmarks.runner import warm_page_cache
from benchmarks.sizes import MB, parse_size
from clusters import ENGINES

HERE = Path(__file__).parent
TARGET = 1.5
INPUTS = {"wordcount": "prose", "traffic": "log", "visits": "log", "sort_lines": "lines"}


class Cost(NamedTuple):
    answer: bytes
    seconds: float
    idle: int = 0
    peak: int = 0


class Trial(NamedTuple):
    job: str
    source: Path
    data: Path
    settings: Sequence[str] = ()

    def run(self, engine: str, joined: bool = False) -> Cost:
        framework = f"mapreduce.framework.name={engine}"
        with tempfile.TemporaryDirectory(prefix="run-", dir=self.data) as scratch:
            output = Path(scratch, "output")
            command = sengi_run(self.job, framework, *self.settings).command(self.source, output, self.data)
            if joined:
                few_splits = "mapreduce.input.fileinputformat.split.maxsize=512"
                first = sengi_run("wordcount", framework, few_splits).command(Path(__file__), Path(scratch, "0"), HERE)
                both = (json.dumps(words[len(SENGI) :]) for words in (first, command))
                command = [sys.executable, "-m", "benchmarks.engine_driver", *both]
            start = time.perf_counter()
            done = subprocess.run(command, cwd=HERE.parent, capture_output=True, text=True)
            whole = {"seconds": time.perf_counter() - start}
            if done.returncode:
                sys.exit(f"{self.job} failed on {engine}:\n{done.stderr[-3000:]}")
            reports = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
            return Cost(same_bytes(output_files(output)), **(reports[-1] if joined else whole))


def time_rows(args: argparse.Namespace) -> Iterator[Sequence[object]]:
    yield "Job", "Engine", "Local", "Cluster up", f"Ratio (target {TARGET})", "Whole command", "Ratio"
    for job in args.jobs:
        trial = Trial(job, made(INPUTS[job], args.size, args.data), args.data)
        local = [trial.run("local") for _ in range(args.runs)]
        base = min(cost.seconds for cost in local)
        for engine in args.engines:
            row = [job, engine, f"{base:.1f} s"]
            for joined in (True, False):
                best = min(agreeing(trial.run(engine, joined), local[0]).seconds for _ in range(args.runs))
                row += [f"{best:.1f} s", f"{best / base:.2f}"]
            yield row


def memory_rows(args: argparse.Namespace) -> Iterator[Sequence[object]]:
    yield "Engine", "Maps", "Reducers", "Idle driver", "Peak", "Time"
    source = made("lines", args.size, args.data)
    for maps in args.maps:
        settings = [
            f"mapreduce.input.fileinputformat.split.maxsize={args.size // maps * 99 // 100}",
            f"sengi.cluster.map.tasks={maps}",  # or a few tasks would share all the splits
            f"mapreduce.job.reduces={args.reducers}",
        ]
        trial = Trial("sort_lines", source, args.data, settings)
        local = trial.run("local")
        for engine in args.engines:
            cost = agreeing(trial.run(engine, joined=True), local)
            yield engine, maps, args.reducers, f"{cost.idle // MB} MB", f"{cost.peak // MB} MB", f"{cost.seconds:.0f} s"


def made(kind: str, size: int, data: Path) -> Path:
    data.mkdir(parents=True, exist_ok=True)
    (dataset := Dataset(kind, size)).make(data)
    warm_page_cache(dataset.path(data))
    return dataset.path(data)


def agreeing(cost: Cost, local: Cost) -> Cost:
    if cost.answer != local.answer:
        sys.exit("the answer differs from the local engine's")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.engines", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    timing, memory = commands.add_parser("time"), commands.add_parser("memory")
    for command, rows, size in ((timing, time_rows, "4GB"), (memory, memory_rows, "2GB")):
        command.set_defaults(rows=rows)
        command.add_argument("--size", type=parse_size, default=size, help=f"of the input (default: {size})")
        command.add_argument("--data", type=lambda text: Path(text).resolve(), default=HERE / ".data", metavar="DIR")
    timing.add_argument("--jobs", nargs="+", choices=INPUTS, default=["wordcount", "traffic"])
    timing.add_argument("--runs", type=int, default=2, metavar="N", help="of which the best counts")
    memory.add_argument("--maps", type=int, nargs="+", default=[500, 2000], metavar="N")
    memory.add_argument("--reducers", type=int, default=200, metavar="N")
    args = parser.parse_args()
    args.engines = [name for name in os.environ.get(ENGINES, "").split(",") if name in ("ray", "spark")]
    if not args.engines:
        parser.error("no cluster is up; put `python -m clusters ray spark --` before this command")
    for number, row in enumerate(args.rows(args)):
        print("|", " | ".join(map(str, row)), "|" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True)


if __name__ == "__main__":
    main()
