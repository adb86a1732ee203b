"""The check mode: run a job again in the ways that a large input or a cluster could, and compare the answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from random import Random
from typing import Any, NamedTuple

from sengi import counters, properties
from sengi.configuration import Configuration
from sengi.errors import JobFailed
from sengi.formats.base import Pair
from sengi.shuffle.keys import canonical
from sengi.tasks.steps import brief
from sengi.testing.comparing import unmatched
from sengi.testing.inputs import Data, Files, as_files
from sengi.testing.running import Conf, Result, run_files

VARIATIONS = ("combiner", "splits", "order")

_ADVICE = {
    "combiner": "A combiner must not change the answer, however often it runs and on whichever values. "
    "For a mean, pass (sum, count) pairs and divide in the reducer.",
    "splits": "Each split gets a fresh mapper and its own run of the combiner, so neither may rely on other records.",
    "order": "The job relies on values arriving in the order of the input. Sengi keeps that order, and Hadoop does "
    'not. If you mean to rely on it, pass vary=["combiner", "splits"].',
}
_MOST_SPLITS = 32
_SHOWN = 3
_AFTER_THE_MAP = ("combiner", "reducer", "reducers", "partitioner", "group_by", "total_order", "output_format")


class AnswerChanged(AssertionError):
    """A job gave another answer, or failed, when only the division of its work changed."""


class _Trial(NamedTuple):
    variation: str
    title: str
    run: Callable[[], Result]


def check_job(data: Data, conf: Conf = None, *, vary: Collection[str] = VARIATIONS, **job: Any) -> Result:
    """As `run_job`, but raise `AnswerChanged` unless every variation gives the same records."""
    __tracebackhide__ = True  # pytest then points at the user's test
    if isinstance(vary, str) or not set(vary) <= set(VARIATIONS):
        raise ValueError(f"vary is {vary!r}, but must be a list of some of {', '.join(map(repr, VARIATIONS))}")
    trials = _Trials(as_files(data), Configuration(conf), job)
    expected = trials.as_given
    for variation, title, run in (trial for trial in trials if trial.variation in vary):
        try:
            difference = _difference(expected, run())
        except JobFailed as error:
            raise AnswerChanged(f"the job fails {title}:\n{error}\n{_ADVICE[variation]}") from error.__cause__
        if difference:
            raise AnswerChanged(f"the answer changes {title}:\n{difference}\n{_ADVICE[variation]}")
    return expected


class _Trials:
    """To vary what happens after the map, the mapper runs alone, and its pairs become another job's input."""

    def __init__(self, files: Files, conf: Configuration, job: dict[str, Any]) -> None:
        self._files = files
        self._conf = conf
        self._job = job
        self.as_given = run_files(files, conf, job)

    def __iter__(self) -> Iterator[_Trial]:
        mapped = None
        if self.as_given.counters[counters.FRAMEWORK][counters.REDUCE_GROUPS[1]]:
            before = {name: value for name, value in self._job.items() if name not in _AFTER_THE_MAP}
            mapped = run_files(self._files, self._conf, before | {"reducers": 0})
        if mapped and self._job.get("combiner"):  # first, since more splits would show the same fault less clearly
            yield from self._combiner_trials(mapped)
        yield from self._split_trials()
        if mapped:
            yield _Trial("order", "when each key's values are reversed", partial(self._finish, mapped, mapped[::-1]))
            for seed in range(3):
                mixed = Random(seed).sample(mapped, len(mapped))
                yield _Trial("order", "when each key's values are shuffled", partial(self._finish, mapped, mixed))

    def _combiner_trials(self, mapped: Result) -> Iterator[_Trial]:
        def run(passes: int, spared: int) -> Result:
            early, late = _without_last_values(mapped, spared)
            for _ in range(passes):
                early = run_files({"mapped": early}, self._conf, {"reducer": self._job["combiner"], "reducers": 1})
            return self._finish(mapped, early + late, combiner=None)

        yield _Trial("combiner", "when the combiner does not run", partial(run, 0, 0))
        yield _Trial("combiner", "when the combiner runs twice", partial(run, 2, 0))
        for spared in (1, 2):
            yield _Trial("combiner", "when the combiner sees only some of a key's values", partial(run, 1, spared))

    def _split_trials(self) -> Iterator[_Trial]:
        largest = max(map(len, self._files.values()), default=0)
        records = self.as_given.counters[counters.FRAMEWORK][counters.MAP_INPUT[1]]
        counts = {min(count, largest) for count in (2, 3, 7, min(2 * records, _MOST_SPLITS))}
        for count in sorted(count for count in counts if count > 1):
            conf = self._conf.copy()
            conf[properties.SPLIT_MAX] = -(-largest // count)
            yield _Trial(
                "splits", "when the input is cut into more splits", partial(run_files, self._files, conf, self._job)
            )

    def _finish(self, mapped: Result, pairs: list[Pair], **changes: Any) -> Result:
        after = {name: value for name, value in self._job.items() if name in _AFTER_THE_MAP}
        result = run_files({"mapped": pairs}, self._conf, after | changes)
        for name, records in mapped.outputs.items():
            result.outputs.setdefault(name, []).extend(records)
        return result


def _without_last_values(pairs: list[Pair], count: int) -> tuple[list[Pair], list[Pair]]:
    """All but the last `count` pairs of each key, and those. Joined again, they keep each key's order."""
    seen: Counter[Any] = Counter()
    early: list[Pair] = []
    late: list[Pair] = []
    for pair in reversed(pairs):
        seen[key := canonical(pair[0])] += 1
        (late if seen[key] <= count else early).append(pair)
    return early[::-1], late[::-1]


def _difference(expected: Result, found: Result) -> str:
    outputs: list[tuple[str, list[Any], list[Any]]] = [("", expected, found)]
    for name in sorted(expected.outputs.keys() | found.outputs.keys()):
        outputs.append((f" in {name}", expected.outputs.get(name, []), found.outputs.get(name, [])))
    for place, before, after in outputs:
        lost, gained = unmatched(before, after, _SHOWN), unmatched(after, before, _SHOWN)
        if lost or gained:
            lines = [f"  lost{place}:   {brief(record)}" for record in lost]
            return "\n".join(lines + [f"  gained{place}: {brief(record)}" for record in gained])
    return ""
