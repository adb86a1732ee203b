"""Time Sengi beside Hadoop's own programs on one cluster: a word count on YARN and on Tez, and `fs -cat`.

Run it as: python -m clusters hadoop -- python -m benchmarks.yarn

The Java job gets as many map tasks as Sengi takes, and the same quick polling. Both times include printing the answer.
Memory is that of the submitting process alone. Needs numpy, psutil, hdfs-native and a JDK.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.data.cache import Dataset
from benchmarks.programs import HERE, SENGI, Program, sengi_fs
from benchmarks.report import table
from benchmarks.runner import Runner
from benchmarks.sizes import parse_size
from benchmarks.workloads import Peer, Workload
from clusters import ROOTS
from sengi.engines.hadoop.carrier import QUICK_POLLING
from sengi.engines.hadoop.engine import map_slots


def workloads(prose: Dataset, root: str, home: Path, jar: Path) -> list[Workload]:
    hadoop, source = str(home / "bin/hadoop"), f"{root}/input"

    def job(name: str, *command: str) -> Program:
        """`{output}` is a new path for each run, so it serves on HDFS too."""
        script = f'"$@" "$0" && {shlex.join(SENGI)} fs -cat "$0/part-*"'
        return Program(name, ("sh", "-c", script, root + "{output}", *command, source), prints=True)

    def word_count(engine: str, target: float | None) -> Workload:
        choice = f"-Dmapreduce.framework.name={engine}"
        split = prose.size // map_slots(prose.size)
        tuning = QUICK_POLLING | {f"mapreduce.input.fileinputformat.split.{end}size": split for end in ("min", "max")}
        options = (f"-D{name}={value}" for name, value in tuning.items())
        java = job("hadoop", hadoop, "jar", str(jar), "WordCountOnYarn", choice, *options)
        return Workload(engine, prose, job("sengi", *SENGI, "run", "wordcount", choice), [Peer(java, target)])

    cat = Program("hadoop", (hadoop, "fs", "-cat", source), prints=True)
    reading = Workload("hdfs-cat", prose, sengi_fs("-cat", source, prints=True), [Peer(cat, 1)])
    return [word_count("yarn", 5), word_count("yarn-tez", None), reading]


def build(jar: Path, home: Path) -> None:
    sources = [HERE / "hadoop" / f"{name}.java" for name in ("LocalJob", "WordCount", "WordCountOnYarn")]
    classes, jars = jar.with_name("classes"), home / "share/hadoop/common/*"
    subprocess.run(["javac", "-proc:none", "--release", "11", "-cp", jars, "-d", classes, *sources], check=True)
    subprocess.run(["jar", "cf", jar, "-C", classes, "."], check=True)


def parse_arguments(names: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    option = parser.add_argument
    option("names", nargs="*", metavar="WORKLOAD", help=f"some of {', '.join(names)} (default: all)")
    option("--size", type=parse_size, default="1GB", help="of the input (default: %(default)s)")
    option("--runs", type=int, default=2, metavar="N", help="of each program (default: %(default)s)")
    option("--data", type=Path, default=HERE / ".data", metavar="DIR", help="where the input is kept")
    option("--alone", action="store_true", help="time only Sengi")
    option("--markdown", action="store_true", help="print the table as Markdown")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if "hdfs://" not in os.environ.get(ROOTS, ""):
        parser.error("there is no cluster; put `python -m clusters hadoop --` before this command")
    return args


def main() -> int:
    args = parse_arguments(["yarn", "yarn-tez", "hdfs-cat"])
    (data := args.data.resolve()).mkdir(parents=True, exist_ok=True)
    (prose := Dataset("prose", args.size)).make(data)
    home = Path(os.environ["HADOOP_HOME"])
    root = next(root for root in os.environ[ROOTS].split(",") if root.startswith("hdfs://")) + "/benchmark"
    subprocess.run([*SENGI, "fs", "-mkdir", "-p", root], check=True)
    subprocess.run([*SENGI, "fs", "-put", "-f", prose.path(data), f"{root}/input"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        build(jar := Path(scratch, "wordcount.jar"), home)
        chosen = [each for each in workloads(prose, root, home, jar) if each.name in args.names or not args.names]
        chosen = [replace(each, peers=[]) if args.alone else each for each in chosen]
        comparisons = [row for workload in chosen for row in Runner(workload, data, args.runs).compare()]
    print(table(comparisons, args.markdown))
    return 1 if any(comparison.problem for comparison in comparisons) else 0


if __name__ == "__main__":
    sys.exit(main())
