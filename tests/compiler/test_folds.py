"""Which reducers are folded on the map side, and that folding never changes a result."""

import runpy
import textwrap
from pathlib import Path

import pytest
from compiler_helpers import both_ways, text_of
from job_helpers import REDUCES, SPLIT_SIZE, WORKERS, save_lines, total, words

from sengi import Job
from sengi.engines import local
from sengi.shuffle import runs

LINES = [f"{'ab'[number % 2] * (1 + number % 5)} {number * 37 % 101 - 50}" for number in range(200)]

FOLDED = [
    "yield key, sum(values)",
    "yield key, min(values)",
    "if key != 'a': context.write(key, max(values) + 1)",
    "yield key, len(list(values))",
    "yield key, sum(2 for _ in values)",
    "yield key, sum([value for value in values])",
    "values = list(values); yield key, (min(values), sum(values) / len(values), max(values))",
    "total = count = 0\nfor value in values:\n  total += value\n  count = count + 1\nyield key, total / count",
    "best = None\nfor value in values:\n  if best is None or value > best:\n    best = value\nyield key, best",
    "least = float('inf')\nfor value in values:\n  least = min(least, value)\nyield key, least",
    "yield key, 1 // (sum(values) * 0)",
]
NOT_FOLDED = [
    "yield key, (sum(values), sum(values))",
    "for _ in range(2): yield key, sum(values)",
    "yield key, [sum(values) for _ in 'ab']",
    "total = 0.0\nfor value in values:\n  total += value\nyield key, total",
    "total = 0\nfor value in values:\n  total += value\nyield key, (total, value)",
    "total = 0\nfor value in values:\n  total += value\n  total += 1\nyield key, total",
    "total = 0\nfor value in values:\n  total += value\n  yield key, total",
    "total = 0\nfor value in values:\n  total += value * value\nyield key, total",
    "total = last = 0\nfor value in values:\n  total += value\n  last += total\nyield key, last",
    "items = list(values); yield key, (sum(items), items[0])",
    "items = list(values); items = items[1:]; yield key, sum(items)",
    "yield key, sum(value for value in values if value > 0)",
    "sum = max; yield key, sum(values)",
    "yield key, sum(values, 0.5)",
    "yield key, len(values)",
]
PAIR_TOTALS = "total, count = 0, 0\nfor part, many in values:\n  total += part\n  count += many\n"


def function(body, name="reducer"):
    path = Path(f"{name}{abs(hash(body))}.py").absolute()
    path.write_text(f"def {name}(key, values, context):\n{textwrap.indent(body, '  ')}\n")
    return runpy.run_path(str(path))[name]


def numbers(offset, line, context):
    name, number = line.split()
    context.write(name, int(number))


def evaluated(offset, line, context):
    context.write(*eval(line))


def is_folded(**job):
    save_lines("in", LINES)
    return bool(Job({"sengi.compile": "always"}, input="in", output="new", **job).plan()[0].fold.terms)


@pytest.mark.parametrize("body", FOLDED + NOT_FOLDED)
def test_a_reducer_is_folded_only_if_that_cannot_show(body):
    reducer = function(body)
    assert is_folded(reducer=reducer) == (body in FOLDED)
    both_ways(LINES, {SPLIT_SIZE: 300, WORKERS: 2}, mapper=numbers, reducer=reducer)


@pytest.mark.parametrize(
    ("combiner", "reducer", "expected"),
    [
        ("yield key, sum(values)", "yield key, sum(values) + 1", True),
        ("context.write(key, max(values))", "yield key, max(values)", True),
        ("yield key, sum(values) + 1", "yield key, sum(values)", False),
        ("yield key, max(values)", "yield key, sum(values)", False),
        ("yield key, sum(values)", "yield key, len(list(values))", False),
        ("yield key, len(list(values))", "yield key, len(list(values))", False),
        ("context.counter('a', 'b').increment(); yield key, sum(values)", "yield key, sum(values)", False),
        ("key = key[0]; yield key, sum(values)", "yield key, sum(values)", False),
        ("total = 5\nfor value in values:\n  total += value\nyield key, total", "yield key, sum(values)", False),
    ],
)
def test_a_combiner_is_left_out_only_if_it_is_the_same_fold(combiner, reducer, expected):
    job = {"combiner": function(combiner, "combiner"), "reducer": function(reducer)}
    assert is_folded(**job) == expected
    both_ways(LINES, {SPLIT_SIZE: 300}, mapper=numbers, **job)


@pytest.mark.parametrize(("written", "expected"), [("(total, count)", True), ("(count, total)", False)])
def test_a_mean_from_pairs(written, expected):
    def pairs(offset, line, context):
        name, number = line.split()
        context.write(name, (int(number), 1))

    job = {
        "combiner": function(f"{PAIR_TOTALS}yield key, {written}", "combiner"),
        "reducer": function(f"{PAIR_TOTALS}yield key, total / count"),
    }
    assert is_folded(**job) == expected
    both_ways(LINES, {SPLIT_SIZE: 300}, mapper=pairs, **job)


@pytest.mark.parametrize(
    "odd", ["'a', 0.5", "'a', True", "'a', 2**63", "'a', 2**63 - 1", "'a', 'x'", "True, 1", "'a', {}"]
)
@pytest.mark.parametrize("place", [0, 50, 100])
def test_a_value_that_cannot_be_folded(odd, place):
    lines = ["'a', 1", "1, 2"] * 50
    lines.insert(place, odd)
    both_ways(lines, {SPLIT_SIZE: 300, WORKERS: 2}, mapper=evaluated, reducer=total)


def floats(offset, line, context):
    name, number = line.split()
    context.write(name, float(number))


@pytest.fixture
def kinds_folded(monkeypatch):
    """The float fields of each run that reducers in this process are given, or `None` for one that is not folded."""
    seen, check = [], local.are_folded

    def noting(segments):
        check(segments)
        seen[:] = {segment.folded and segment.folded.floats for segment in segments}

    monkeypatch.setattr(local, "are_folded", noting)
    return seen


@pytest.mark.parametrize("body", FOLDED)
def test_floats_whose_sums_are_exact_are_folded(body, kinds_folded):
    lines = [f"{line}.{number % 4 * 25}" for number, line in enumerate(LINES)] + ["z -0.0", "z 0.0", "y 0", "y -0"]
    both_ways(lines, {SPLIT_SIZE: 300}, mapper=floats, reducer=function(body))
    assert None not in kinds_folded


@pytest.mark.parametrize(
    "reducer", [*FOLDED[:2], FOLDED[6], "top = -9\nfor v in values:\n  top = max(v, top)\nyield 1, top"]
)
@pytest.mark.parametrize("odd", ["0.1", "nan", "inf", "1e300", "-1e16", "-0.0"])
@pytest.mark.parametrize("place", [0, 1500])
def test_floats_that_would_be_rounded(reducer, odd, place):
    lines = ["a -0.5", "a 0", "a -3"] * 1000
    lines.insert(place, f"a {odd}")
    both_ways(lines, {SPLIT_SIZE: 7000}, mapper=floats, reducer=function(reducer))


def test_floats_that_are_exact_in_each_run_but_not_together(monkeypatch, kinds_folded):
    monkeypatch.setattr(runs, "EXACT_MAGNITUDE", 1000)
    both_ways(["a 1.5"] * 100, mapper=floats, reducer=total)
    assert kinds_folded == [None]


def test_a_float_and_a_count_in_one_value(kinds_folded):
    def pairs(offset, line, context):
        name, number = line.split()
        context.write(name, (int(number) / 2, 1))

    both_ways(LINES, mapper=pairs, reducer=function(f"{PAIR_TOTALS}yield key, (total, count)"))
    assert kinds_folded == [(0,)]


def test_a_sum_that_overflows_late():
    lines = ["a 1"] * 3000 + [f"a {2**62}"] * 2 + [f"a {-(2**62)}"] * 3
    assert text_of(both_ways(lines, mapper=numbers, reducer=total)[0]) == f"a\t{3000 - 2**62}\n"


def test_counters_are_exact_when_folded_keys_spill_in_mid_task():
    lines = (" ".join(f"w{(number * 7 + step) ** 2 % 30011}" for step in range(9)) for number in range(20_000))
    settings = {"sengi.task.memory.mb": 1, SPLIT_SIZE: 400_000, REDUCES: 3}
    both_ways(lines, settings, mapper=words, combiner=total, reducer=total)


@pytest.mark.parametrize("reducer", FOLDED[:2] + FOLDED[6:7])
def test_small_keys_among_others(reducer):
    def mixed(offset, line, context):
        number = int(line)
        context.write(number % 3000, number - 9000)
        context.write(chr(number % 700), number * 150_000)
        context.write("a\0"[: number % 3], 1)
        if number % 100 == 0:
            context.write(-number, 1)

    settings = {"sengi.task.memory.mb": 1, SPLIT_SIZE: 30_000, "sengi.output.text.multiline": True}
    _, counters = both_ways(range(20_000), settings, mapper=mixed, reducer=function(reducer))
    assert not counters["Map records interpreted"]


def test_repeats_are_dropped_only_where_a_set_would_drop_them():
    def mapper(offset, line, context):
        for value in (line[0], line, len(line), float(len(line)), float("nan"), "x" * 70 + line[-1]):
            context.write(line[0], value)

    both_ways(LINES * 3, mapper=mapper, reducer=function("yield key, sorted(map(repr, set(values)))"))
