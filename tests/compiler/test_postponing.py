"""Looking each distinct key up once never changes a result."""

import textwrap
from functools import reduce

import pytest
from compiler_helpers import both_ways, loaded
from job_helpers import REDUCES, SPLIT_SIZE, total
from random_programs import Generator

from sengi import Mapper, Reducer

LINES = [f"{number % 11},{number * 7 % 13},{number % 10 / 2},{number % 3 - 1}" for number in range(900)]
START = """
TITLES = {str(number): f"title {number % 4}" for number in range(13)}
SOME = {"1": "one", "2": "two", "3": "one"}
GENRES = {key: ["all", title, "all"] for key, title in TITLES.items()}
ODD = dict(zip(TITLES, [1, 1.0, True, None, 2.5, ("a", 1)] * 3))
SEEN = []
def mapper(offset, line, context):
  fields = line.split(",")
"""

POSTPONED = [
    "context.write(TITLES[fields[1]], float(fields[2]))",
    "yield TITLES[fields[1]].upper(), int(fields[3])",
    "title = TITLES[fields[1]]\nstars = float(fields[2])\ncontext.write(title, stars)",
    "context.write((SOME.get(fields[1], '?'), int(fields[3])), 2)",
    "if fields[1] in SOME:\n  context.write(SOME[fields[1]], offset)\nelse:\n  context.counter('a', 'b').increment()",
    "try:\n  title = SOME[fields[1]]\nexcept KeyError:\n  return\ncontext.write(title, offset)",
    "context.counter('a', 'b').increment()\nif offset % 3:\n  context.write(TITLES[fields[1][:2]], offset)",
    "for genre in GENRES[fields[1]]:\n  context.write(genre, float(fields[2]))",
    "if fields[1] not in SOME:\n  return\ncontext.write('a', 1)\ncontext.write(SOME[fields[1]], 1)",
]
NOT_POSTPONED = [
    "context.write(fields[1], len(TITLES[fields[1]]))",
    "context.write(TITLES[fields[1]], float(fields[2]) - 2)",
    "context.write(TITLES[fields[1]], float(fields[2]) + 4e9)",
    "if fields[1] in GENRES['0']:\n  context.write('a', 9 ** (offset + 10**9))",
    "context.write(TITLES[fields[1]], 1)\ncontext.write('all', 2)",
    "context.write('all', 1)\ncontext.write(TITLES[fields[1]], 1)",
    "title = TITLES[fields.pop(1)]\ncontext.write(title, float(fields[1]))",
    "title = TITLES[fields[1]]\nfields[3] = '5'\ncontext.write(title, int(fields[3]))",
    "title = TITLES[fields[1]]\nfields = ['7']\ncontext.write(title, int(fields[0]))",
    "stars = 1\nif fields[1] in SOME:\n  stars = 2\ncontext.write('a', stars)",
    "title = TITLES[fields[1]]\nstars = int(fields[3])\nstars += 1\ncontext.write(title, stars)",
    "if fields[1] in SOME:\n  context.write('a', 12 // int(fields[1]))",
    "if fields[1] in SOME:\n  context.counter('a', 'b').increment(offset)\n  context.write('a', 1)",
    "SEEN.append(TITLES[fields[1]])\ncontext.write(len(SEEN) * 0, 1)",
    "context.write(TITLES[fields[1]] + (lambda offset: str(offset))(7), offset)",
    "context.write(TITLES[fields[1]] + ''.join(offset for offset in 'ab'), offset)",
    "float = lambda text: fields.pop() and 1\ncontext.write(TITLES[fields[1]] + fields[-1], float(fields[2]))",
    "for key in fields[:2]:\n  title = TITLES[key]\n  context.write(title, offset)",
]
UNUSUAL = [
    "context.write(SOME[fields[1]], 1)",
    "context.write(GENRES[fields[1]], 1)",
    "context.write(ODD[fields[1]], 1)",
    "context.write(TITLES[fields[1]], float(fields[2]) if offset > 5000 else 1)",
    "stars = 0.1 if offset > 5000 else 1.0\ncontext.write(TITLES[fields[1]], stars)",
    "stars = 1 if fields[1] in ('1', '2', '3') else 0.5\nif fields[1] in SOME:\n  context.write('a', stars)",
    "stars = 2**62\ncontext.write(TITLES[fields[1]], stars)",
    "key = (1, 1.0, True)[offset % 3]\ncontext.write(TITLES.get(key, str(key)), 1)",
    "zero = (0.0, -0.0)[offset % 7 > 3]\ncontext.write(TITLES[fields[1]], zero)",
]


def mapper_of(body):
    return loaded(f"{START}{textwrap.indent(body, '  ')}\n")


def mean(key, values, context):
    total = count = 0
    for value in values:
        total += value
        count += 1
    context.write(key, total / count)


def extremes(key, values, context):
    items = list(values)
    context.write(key, (min(items), max(items)))


def count(key, values, context):
    context.write(key, len(list(values)))


@pytest.mark.parametrize("body", POSTPONED + NOT_POSTPONED)
def test_a_look_up_is_postponed_only_if_that_cannot_show(body, tallied):
    outcome, _ = both_ways(LINES, {SPLIT_SIZE: 4000, REDUCES: 2}, mapper=mapper_of(body), reducer=mean)
    assert not isinstance(outcome, str)
    assert len(tallied) == (3 if body in POSTPONED else 0)


@pytest.mark.parametrize("steps", [{"reducer": total, "combiner": total}, {"reducer": extremes}, {"reducer": count}])
@pytest.mark.parametrize("body", POSTPONED[:2] + POSTPONED[-2:-1])
def test_with_each_kind_of_fold(body, steps, tallied):
    both_ways(LINES, {SPLIT_SIZE: 4000}, mapper=mapper_of(body), **steps)
    assert len(tallied) == 3


@pytest.mark.parametrize("reducer", [total, extremes])
@pytest.mark.parametrize("body", UNUSUAL)
def test_errors_and_odd_keys_and_values_are_the_mappers_own(body, reducer):
    outcome, _ = both_ways(LINES, {SPLIT_SIZE: 4000}, mapper=mapper_of(body), reducer=reducer)
    assert isinstance(outcome, str) == (body in UNUSUAL[:2])


def test_each_task_has_its_own_table_and_may_write_as_it_starts_and_ends(tallied):
    class Joiner(Mapper):
        def setup(self, context):
            task = context.conf.get_int("mapreduce.task.partition")
            self.titles = {str(number): f"{task} {number // 2}" for number in range(13)}
            context.write("start", (1, 0.5))

        def map(self, offset, line, context):
            _, movie, stars, _ = line.split(",")
            context.write(self.titles[movie], (offset, float(stars)))

        def cleanup(self, context):
            context.write("end", (2, 1.5))

    def sums(key, pairs, context):
        offsets = stars = 0
        for offset, given in pairs:
            offsets += offset
            stars += given
        context.write(key, (offsets, stars))

    both_ways(LINES, {SPLIT_SIZE: 4000}, mapper=Joiner, reducer=sums)
    assert len(tallied) == 3


def test_a_method_may_call_the_builtin_of_its_own_name(tallied):
    class Joiner(Mapper):
        titles = dict.fromkeys(range(13), "a")

        def map(self, offset, line, context):
            _, movie, stars, _ = map(float, line.split(","))
            key = int(movie)
            context.write(self.titles[key], stars)

    class Sum(Reducer):
        def reduce(self, key, values, context):
            context.write(key, reduce(max, [sum(values), 0]))

    outcome, _ = both_ways(LINES, mapper=Joiner, reducer=Sum)
    assert not isinstance(outcome, str) and tallied


def test_more_keys_than_the_tally_has_room_for(tallied):
    lines = [f"{number % 9000},{number % 13},0.5" for number in range(45_000)]
    mapper = mapper_of("context.write((TITLES[fields[1]], fields[0]), float(fields[2]))")
    both_ways(lines, {"sengi.task.memory.mb": 1}, mapper=mapper, reducer=total, combiner=total)
    assert tallied


def test_random_programs(tallied):
    for seed in range(16):
        source = (generator := Generator(seed)).look_up()
        reducer = (total, mean, extremes)[seed % 3]
        both_ways(
            generator.records(60) * 2, {"sengi.output.text.multiline": True}, mapper=loaded(source), reducer=reducer
        )
    assert len(tallied) >= 6
