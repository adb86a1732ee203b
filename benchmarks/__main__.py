"""Time Sengi beside its peers, each as a whole process, and check that their answers agree.

Time is the best of the runs, with a warm page cache. Memory is the peak sum of the resident sets of
all processes, so pages that they share count more than once; Sengi's target is 1GB everywhere.
The exit status is 1 if answers differ or a program fails, but not if a target is missed.

Needs numpy, pyarrow and psutil; for the peers, chdb, duckdb, pyspark, a JDK, Maven and GNU sort.
"""

import argparse
import shlex
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

from benchmarks.report import table
from benchmarks.runner import Runner
from benchmarks.sizes import GB, parse_size
from benchmarks.workloads import DEFAULT_GROUPS, Workload, catalogue


def make_parser() -> argparse.ArgumentParser:
    groups = catalogue(GB, GB)
    listing = (
        textwrap.fill(f"  {group:13}{' '.join(workload.name for workload in members)}", 100, subsequent_indent=" " * 15)
        for group, members in groups.items()
    )
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="groups and their workloads:\n" + "\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    option("names", nargs="*", metavar="WORKLOAD|GROUP", help=f"default: {' '.join(DEFAULT_GROUPS)}")
    option("--size", default="1GB", help="of each input (default: %(default)s)")
    option("--slow-size", default="100MB", help="for slow peers and Sengi beside them (default: %(default)s)")
    option("--peers", metavar="A,B", help=f"'none', or some of {', '.join(sorted(peer_names(groups)))} (default: all)")
    option("--runs", type=int, default=2, metavar="N", help="of each program (default: %(default)s)")
    option(
        "--data",
        type=Path,
        default=Path(__file__).with_name(".data"),
        metavar="DIR",
        help="where inputs and Hadoop's jars are kept; safe to delete (default: benchmarks/.data)",
    )
    option("--markdown", action="store_true", help="print the table as Markdown")
    option("--data-only", action="store_true", help="make the inputs and stop")
    option("--command", action="store_true", help="make the input and print Sengi's command line, for profiling")
    return parser


def peer_names(groups: dict[str, list[Workload]]) -> set[str]:
    return {peer.program.name for members in groups.values() for workload in members for peer in workload.peers}


def select(groups: dict[str, list[Workload]], names: list[str], peers: str | None) -> list[Workload]:
    known = {workload.name: [workload] for members in groups.values() for workload in members} | groups
    if unknown := set(names) - known.keys():
        raise ValueError(f"no such workload or group: {', '.join(sorted(unknown))}")
    wanted = set(peers.split(",")) - {"none"} if peers else peer_names(groups)
    if unknown := wanted - peer_names(groups):
        raise ValueError(f"no such peer: {', '.join(sorted(unknown))}")
    chosen = {workload.name: workload for name in names for workload in known[name]}
    return [
        replace(workload, peers=[peer for peer in workload.peers if peer.program.name in wanted])
        for workload in chosen.values()
    ]


def main() -> int:
    parser = make_parser()
    args = parser.parse_intermixed_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    try:
        size = parse_size(args.size)
        groups = catalogue(size, min(size, parse_size(args.slow_size)))
        workloads = select(groups, args.names or DEFAULT_GROUPS, "none" if args.command else args.peers)
    except ValueError as error:
        parser.error(str(error))

    data = args.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    for workload in workloads:
        for peer in workload.pairings():
            for dataset in workload.datasets(peer):
                dataset.make(data)

    if args.command:
        for workload in workloads:
            print(shlex.join(workload.sengi.command(workload.dataset.path(data), data / "output", data)))
    if args.command or args.data_only:
        return 0

    comparisons = [row for workload in workloads for row in Runner(workload, data, args.runs).compare()]
    print(table(comparisons, args.markdown))
    return 1 if any(comparison.problem for comparison in comparisons) else 0


if __name__ == "__main__":
    sys.exit(main())
