"""Run a workload's programs, and compare their answers."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.answers import chunks, output_files
from benchmarks.data.cache import Dataset
from benchmarks.measure import measure
from benchmarks.programs import Program
from benchmarks.workloads import Peer, Workload


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Result:
    seconds: float
    memory: int
    compiled_share: float | None
    agrees: bool  # with the first answer given for the same input


@dataclass(frozen=True)
class Comparison:
    """One row of the report. A result is None if its program failed."""

    workload: Workload
    peer: Peer | None
    ours: Result | None
    theirs: Result | None

    @property
    def problem(self) -> str | None:
        results = [self.ours, self.theirs] if self.peer else [self.ours]
        if any(result and not result.agrees for result in results):
            return "ANSWERS DIFFER"
        return None if all(results) else "FAILED"


class Runner:
    def __init__(self, workload: Workload, data: Path, runs: int) -> None:
        self._workload = workload
        self._data = data
        self._runs = runs
        self._answers: dict[Dataset, object] = {}

    def compare(self) -> list[Comparison]:
        workload = self._workload
        sengi: dict[Dataset, Result | None] = {}
        comparisons = []
        for peer in workload.pairings():
            ours, theirs = workload.datasets(peer)
            if ours not in sengi:
                sengi[ours] = self._best(workload.sengi, ours)
            result = self._best(peer.program, theirs) if peer else None
            comparisons.append(Comparison(workload, peer, sengi[ours], result))
        return comparisons

    def _best(self, program: Program, dataset: Dataset) -> Result | None:
        """The shortest time and the highest memory of all runs."""
        label = f"{self._workload.name}: {program.name} on {dataset}"
        try:
            if program.prepare:
                program.prepare(self._data)
            warm_page_cache(dataset.path(self._data))
            results = [self._run(program, dataset) for _ in range(self._runs)]
        except (RunFailed, OSError, subprocess.CalledProcessError) as error:
            print(f"{label} failed: {error}", file=sys.stderr)
            return None
        agrees = all(result.agrees for result in results)
        times = ", ".join(f"{result.seconds:.2f} s" for result in results)
        print(f"{label}: {times}{'' if agrees else ', with a different answer'}", file=sys.stderr)
        fastest = min(results, key=lambda result: result.seconds)
        return replace(fastest, memory=max(result.memory for result in results), agrees=agrees)

    def _run(self, program: Program, dataset: Dataset) -> Result:
        with tempfile.TemporaryDirectory(prefix="run-", dir=self._data) as scratch:
            output, stdout, stderr = (Path(scratch, name) for name in ("output", "stdout", "stderr"))
            command = program.command(dataset.path(self._data), output, self._data)
            usage = measure(command, Path(scratch), stdout, stderr)
            log = stderr.read_text(encoding="utf-8", errors="replace")
            if usage.status:
                raise RunFailed(f"exit status {usage.status}\n{log[-2000:].rstrip()}")
            files = output_files(stdout if program.prints else output)
            if not any(file.stat().st_size for file in files):
                raise RunFailed("it wrote nothing")
            try:
                answer = self._workload.summary(files)
            except ValueError as error:
                raise RunFailed(f"unreadable output: {error}") from error
        agrees = self._answers.setdefault(dataset, answer) == answer
        return Result(usage.seconds, usage.memory, compiled_share(log), agrees)


def warm_page_cache(source: Path) -> None:
    for _ in chunks(list(source.iterdir()) if source.is_dir() else [source]):
        pass


def compiled_share(log: str) -> float | None:
    """Taken over all the jobs that the driver ran."""
    compiled, interpreted = (
        sum(map(int, re.findall(rf"Map records {way}=(\d+)", log))) for way in ("compiled", "interpreted")
    )
    return compiled / (compiled + interpreted) if compiled or interpreted else None
