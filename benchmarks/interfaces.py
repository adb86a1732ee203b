"""Time one word count through each interface, as a whole process, on a small and a large input.

Time is the best of two runs, so compiled code comes from the cache. Streaming runs awk, which is most of its time.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.data.cache import Dataset
from benchmarks.programs import HERE, Program, sengi_run, sengi_streaming
from benchmarks.runner import Runner
from benchmarks.sizes import parse_size
from benchmarks.workloads import Workload

STEPS = "import sys; from sengi.examples.wordcount import SumReducer as R, WordMapper as M; "
JOB = "from sengi import Job; Job(input=sys.argv[1], output=sys.argv[2], mapper=M, combiner=R, reducer=R).run()"
TEST = "from sengi.testing import run_job; print(len(list(run_job(open(sys.argv[1]).read(), mapper=M, reducer=R))))"
INTERFACES = {
    "sengi run": sengi_run("wordcount"),
    "Job.run": Program("sengi", (sys.executable, "-c", STEPS + JOB, "{input}", "{output}")),
    "sengi streaming": sengi_streaming("words_mapper.awk", "sum_reducer.awk"),
    "sengi.testing": Program("sengi", (sys.executable, "-c", STEPS + TEST, "{input}"), prints=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("--sizes", type=parse_size, nargs="+", default=[parse_size("1MB"), parse_size("50MB")])
    parser.add_argument("--data", type=Path, default=HERE / ".data", metavar="DIR", help="where inputs are kept")
    args = parser.parse_args()
    args.data.mkdir(parents=True, exist_ok=True)
    for dataset in (Dataset("prose", size) for size in args.sizes):
        dataset.make(args.data.resolve())
        for name, program in INTERFACES.items():
            Runner(Workload(name, dataset, program), args.data.resolve(), 2).compare()


if __name__ == "__main__":
    main()
