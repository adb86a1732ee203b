"""The engine for one machine."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from sengi import properties
from sengi.configuration import Configuration
from sengi.counters import Counters
from sengi.engines.base import Engine, bundle_maps
from sengi.engines.flushing import Flusher
from sengi.engines.processes import run_in_processes
from sengi.errors import ConfigurationError
from sengi.progress.workers import Phase
from sengi.shuffle.runs import BLOCK_SIZE, Run, are_folded, key_ranges, size_of
from sengi.storage import scheme_of
from sengi.tasks.backend import backend_for
from sengi.tasks.parts import append_section, join_sections, part_path
from sengi.tasks.plan import MapTask, Plan, ReduceTask, bundles
from sengi.tasks.run import run_maps, run_reduce
from sengi.tasks.scratch import scratch_folder

T = TypeVar("T")

_MEMORY_OF_ALL_TASKS = 600  # MiB
_SMALLEST_SECTION, _LARGEST_SECTION = 1 << 20, 1 << 26


class LocalEngine(Engine):
    def __init__(self, conf: Configuration) -> None:
        super().__init__(conf)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._workers = conf.get_int(properties.WORKERS, cores)
        if self._workers < 1:
            raise ConfigurationError(f"{properties.WORKERS} is {self._workers}, but must be 1 or more")

    @property
    def default_task_memory(self) -> int:
        return max(32, min(256, _MEMORY_OF_ALL_TASKS // self._workers))

    def run(self, plan: Plan, tasks: Sequence[MapTask]) -> Counters:
        totals = Counters()
        backend_for(plan)  # what it imports, forked workers need not
        with scratch_folder(self._conf) as scratch:
            bundled = bundle_maps(tasks, self._workers)
            calls = [partial(run_maps, plan, bundle, scratch) for bundle in bundled]
            sizes = [sum(task.split.length for task in bundle) for bundle in bundled]
            runs: list[Run] = []
            for result in self._call_all(calls, sizes, "map", scratch):
                totals.merge(result.counters)
                runs += result.runs
            if plan.reducers:
                self._reduce(plan, runs, scratch, totals)
        return totals

    def _reduce(self, plan: Plan, runs: Sequence[Run], scratch: str, totals: Counters) -> None:
        tasks = list(self._reduce_tasks(plan, runs))
        sizes = [size_of(task.segments) + 4096 for task in tasks]
        count = len(tasks) if len(tasks) > plan.reducers else self._workers * (1 if sum(sizes) < 1 << 28 else 4)
        shares = [tasks[stretch.start : stretch.stop] for stretch in bundles(sizes, count)]
        calls = [partial(_run_reduces, plan, share, scratch) for share in shares]
        to_read = [sum(size_of(task.segments) for task in share) for share in shares]
        with closing(Flusher()) as flusher:
            joiner = _Joiner(plan, shares, flusher)
            for counters in self._call_all(calls, to_read, "reduce", scratch, joiner.catch_up):
                totals.merge(counters)
            joiner.finish()
            self._remove(runs)

    def _reduce_tasks(self, plan: Plan, runs: Sequence[Run]) -> Iterator[ReduceTask]:
        """One task for each partition, or several where cores would idle and the reducer cannot tell."""
        for partition in range(plan.reducers):
            segments = [run[partition] for run in runs if partition in run]
            are_folded(segments)  # if the job must start again, then before any section is written
            cores = min(self._workers // plan.reducers, size_of(segments) // _SMALLEST_SECTION)
            if cores < 2 or not _reduces_in_sections(plan):
                yield ReduceTask(partition, segments)
                continue
            # Output is joined while more is made. There is seldom much of it if the same keys start many blocks.
            starts = {block.first_key for segment in segments for block in segment.blocks}
            rounds = -(-min(size_of(segments), len(starts) * BLOCK_SIZE) // (cores * _LARGEST_SECTION))
            # The last round is cut smaller, so that little is left to join and flush at the end.
            shares = [*[4] * (rounds - 1), 2, 1, 1] if rounds > 1 else [1]
            for section, keys in enumerate(key_ranges(segments, [share for share in shares for _ in range(cores)])):
                yield ReduceTask(partition, [segment.within(keys) for segment in segments], keys, section)

    def _remove(self, runs: Sequence[Run]) -> None:
        """Side by side, since freeing a large file's pages takes a tenth as long as the job."""
        segments = [segment for run in runs for segment in run.values()]
        if size_of(segments) > _LARGEST_SECTION:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(self._workers) as pool:
                pool.map(os.remove, {segment.path for segment in segments})

    def _call_all(
        self,
        calls: Sequence[Callable[[], T]],
        sizes: Sequence[int],
        phase: str,
        scratch: str,
        *watchers: Callable[[Container[int]], None],
    ) -> list[T]:
        progress = Phase(phase, sizes, scratch)
        if self._workers == 1:
            return [progress.call_here(index, call) for index, call in enumerate(calls)]
        calls = [progress.for_worker(index, call) for index, call in enumerate(calls)]
        attempts = self._conf.get_int(f"mapreduce.{phase}.maxattempts", 4)

        def poll(finished: Container[int]) -> None:
            for watcher in (progress.poll, *watchers):
                watcher(finished)

        return run_in_processes(calls, self._workers, attempts, scratch, poll)


class _Joiner:
    """Appends each section once those before it are in place, while it is still in the page cache."""

    def __init__(self, plan: Plan, shares: Sequence[Sequence[ReduceTask]], flusher: Flusher) -> None:
        self._flusher = flusher
        self._plan = plan
        self._shares = shares
        self._joined = 0

    def catch_up(self, finished: Container[int]) -> None:
        while self._joined in finished and not scheme_of(self._plan.staging):
            for task in self._shares[self._joined]:
                if task.section:
                    append_section(self._plan, task.partition, task.section)
                    self._flusher.nudge(part_path(self._plan, "r", task.partition))
            self._joined += 1

    def finish(self) -> None:
        self.catch_up(range(len(self._shares)))
        for partition, sections in Counter(task.partition for share in self._shares for task in share).items():
            if sections > 1 and scheme_of(self._plan.staging):
                join_sections(self._plan, partition, sections)


def _run_reduces(plan: Plan, tasks: Sequence[ReduceTask], scratch: str) -> Counters:
    totals = Counters()
    for task in tasks:
        totals.merge(run_reduce(plan, task, scratch))
    return totals


def _reduces_in_sections(plan: Plan) -> bool:
    from sengi.tasks.proofs import reduces_in_sections

    return reduces_in_sections(plan)
