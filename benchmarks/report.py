"""Lay comparisons out as a table."""

import math

from benchmarks.runner import Comparison, Result
from benchmarks.sizes import MB
from benchmarks.workloads import MEMORY_LIMIT

HEADINGS = [
    *("Workload", "Input", "Sengi s", "Sengi MB", "Compiled"),
    *("Peer", "Peer s", "Peer MB", "Sengi is", "Target", "Result"),
]


def table(comparisons: list[Comparison], markdown: bool) -> str:
    rows = [HEADINGS, *map(cells, comparisons)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    padded = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" if markdown else "  ".join(row).rstrip() for row in padded)


def cells(comparison: Comparison) -> list[str]:
    workload, peer, ours, theirs = comparison.workload, comparison.peer, comparison.ours, comparison.theirs
    share = ours.compiled_share if ours else None
    return [
        workload.name,
        str(workload.datasets(peer)[0]),
        *usage(ours),
        "" if share is None else f"{math.floor(share * 1000) / 10}%",  # rounded down, so that 100% means all
        peer.program.name if peer else "",
        *usage(theirs),
        ratio(theirs.seconds / ours.seconds, ".2f") if ours and theirs else "",
        target(comparison),
        comparison.problem or verdict(comparison),
    ]


def usage(result: Result | None) -> tuple[str, str]:
    return (f"{result.seconds:.2f}", f"{result.memory / MB:.0f}") if result else ("", "")


def ratio(speedup: float, style: str) -> str:
    return f"{speedup:{style}}x faster" if speedup >= 1 else f"{1 / speedup:{style}}x slower"


def target(comparison: Comparison) -> str:
    if limit := comparison.workload.time_limit:
        return f"under {limit:g} s"
    speedup = comparison.peer.target if comparison.peer else None
    if speedup is None:
        return ""
    if speedup == 1:
        return "no slower"
    return ratio(speedup, "g") if speedup > 1 else f"at most {ratio(speedup, 'g')}"


def verdict(comparison: Comparison) -> str:
    peer, ours, theirs = comparison.peer, comparison.ours, comparison.theirs
    assert ours is not None
    allowed = comparison.workload.time_limit or math.inf
    if peer and peer.target and theirs:
        allowed = min(allowed, theirs.seconds / peer.target)
    misses = {"time": ours.seconds > allowed, "memory": ours.memory > MEMORY_LIMIT}
    if any(misses.values()):
        return "missed: " + ", ".join(name for name, missed in misses.items() if missed)
    if target(comparison):
        return "met"
    return "agrees" if peer else ""
