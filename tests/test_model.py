"""Mappers, reducers, combiners and what they may write."""

import os
import sqlite3
import threading
from collections import Counter, namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from job_helpers import SPLIT_SIZE, WORKERS, collect, parts, run, save_lines, total, words

from sengi import Descending, Mapper, Reducer

Point = namedtuple("Point", "x y")


@dataclass
class Reading:
    station: str
    degrees: list


def test_the_default_steps_pass_records_on(conf):
    assert list(run(conf, ["b", "", "a"])) == [("0", "b"), ("2", ""), ("3", "a")]


def test_hooks_run_in_order_on_a_fresh_instance_for_each_task(conf):
    class Trace(Mapper):
        def __init__(self):
            self.calls = []

        def setup(self, context):
            self.calls.append("setup")

        def map(self, offset, line, context):
            self.calls.append(line)

        def cleanup(self, context):
            context.write(os.path.basename(context.input_file), " ".join([*self.calls, "cleanup"]))

    save_lines("in/a", ["one", "two"])
    save_lines("in/b", ["three"])
    save_lines("in/c", [])
    wanted = [("a", "setup one two cleanup"), ("b", "setup three cleanup"), ("c", "setup cleanup")]
    assert list(run(conf | {WORKERS: 1}, mapper=Trace)) == wanted


def test_every_reduce_task_runs_its_hooks_even_with_no_keys(conf):
    class Tally(Reducer):
        def setup(self, context):
            self.keys = 0

        def reduce(self, key, values, context):
            self.keys += 1

        def cleanup(self, context):
            context.write(context.conf["mapreduce.task.partition"], self.keys)

    run(conf, ["a a d"], mapper=words, reducer=Tally, reducers=3)
    assert parts() == ["0\t0\n", "1\t0\n", "2\t2\n"]


def test_an_instance_is_copied_for_each_task(conf):
    class Numbered(Mapper):
        def __init__(self, start):
            self.seen = [start]

        def map(self, offset, line, context):
            self.seen.append(line)
            context.write(line, len(self.seen))

    save_lines("in/a", ["x"])
    save_lines("in/b", ["y"])
    mapper = Numbered("start")
    assert list(run(conf | {WORKERS: 1}, mapper=mapper)) == [("x", "2"), ("y", "2")]
    assert mapper.seen == ["start"]


def test_any_hook_may_yield_or_write(conf):
    class Yielding(Mapper):
        def setup(self, context):
            yield "k", "setup"

        def map(self, offset, line, context):
            yield "k", line
            context.write("k", line.upper())

        def cleanup(self, context):
            yield "k", "cleanup"

    class Joining(Reducer):
        def setup(self, context):
            yield "head", None

        def reduce(self, key, values, context):
            yield key, " ".join(values)

        def cleanup(self, context):
            yield "foot", None

    run(conf, ["a", "b"], mapper=Yielding, reducer=Joining)
    assert parts() == ["head\nk\tsetup a A b B cleanup\nfoot\n"]


def test_lambdas_and_closures_serve_as_steps(conf):
    weight = 5
    result = run(conf, ["a", "b", "a"], mapper=lambda _, line, context: context.write(line, weight), reducer=total)
    assert dict(result) == {"a": "10", "b": "5"}


def test_values_can_be_read_once(conf):
    def twice(key, values, context):
        context.write(key, (sum(values), sum(values)))

    run(conf, ["a a b"], mapper=words, reducer=twice)
    assert parts() == ["a\t2\t0\nb\t1\t0\n"]


def test_unread_values_do_not_reach_the_next_key(conf):
    def first(key, values, context):
        context.write(key, next(values))

    result = run(conf, ["a1", "b2", "a3", "b4"], mapper=lambda _, line, context: context.write(*line), reducer=first)
    assert list(result) == [("a", "1"), ("b", "2")]


def test_values_keep_their_types(conf):
    values = [None, True, 1, 1.0, -0.0, 1 << 80, "é\0\udc80", b"\xff", (1, ("a", None)), [1, [2]], {"a": {1}}]
    values += [
        (),
        (..., 1, 2),
        bytearray(b"x"),
        Point(1, 2),
        Reading("Oslo", [1.5]),
        date(2020, 2, 29),
        Decimal("1.10"),
    ]

    def mapper(offset, line, context):
        for value in values:
            context.write("k", value)

    def describe(key, received, context):
        context.write(key, ascii(list(received)))

    assert list(run(conf, ["x"], mapper=mapper, reducer=describe)) == [("k", ascii(values))]


def test_a_tuple_is_still_a_tuple_in_the_reducer(conf):
    def mapper(offset, line, context):
        context.write((line, 1), (line, 2))

    result = run(conf, ["a"], mapper=mapper, reducer=lambda key, values, context: [(repr(key), repr(next(values)))])
    assert list(result) == [("('a', 1)", "('a', 2)")]


@pytest.mark.parametrize("reducers", [0, 1])
@pytest.mark.parametrize("wrap", [lambda items: items, lambda items: {"in": items}, lambda items: ("in", items)])
def test_a_value_is_captured_at_the_write(wrap, reducers, conf):
    def mapper(offset, line, context):
        items = []
        for word in line.split():
            items.append(word)
            context.write(len(items), wrap(items))

    result = run(conf, ["a b"], mapper=mapper, reducers=reducers, output_format="pairs")
    assert list(result) == [(1, wrap(["a"])), (2, wrap(["a", "b"]))]


def test_a_key_is_captured_at_the_write(conf):
    class Level:
        def __index__(self):
            return self.height

        def __str__(self):
            return f"level {self.height}"

    def mapper(offset, line, context):
        key = Level()
        for key.height in (2, 1):
            context.write(key, line)

    assert list(run(conf, ["x"], mapper=mapper)) == [("level 1", "x"), ("level 2", "x")]


def test_a_descending_key_cannot_be_changed():
    with pytest.raises(AttributeError):
        Descending(1).value = 2


def test_equal_numbers_are_one_key(conf):
    def mapper(offset, line, context):
        for key in (1, 1.0, True):
            context.write(key, type(key).__name__)

    run(conf, ["x"], mapper=mapper, reducer=collect, reducers=2)
    assert parts() == ["", "1\t['int', 'float', 'bool']\n"]


@pytest.mark.parametrize(
    ("key", "value", "line"),
    [
        ("a", 1.5, b"a\t1.5\n"),
        (True, [1, "x"], b"True\t[1, 'x']\n"),
        (b"\xff", b"\x00", b"\xff\t\x00\n"),
        (("a", None, 2), (None, "b"), b"a\t\t2\t\tb\n"),
        (None, "v", b"v\n"),
        ("k", None, b"k\n"),
        ("k", "", b"k\t\n"),
        (None, None, b""),
    ],
)
def test_text_output(key, value, line, conf):
    run(conf, ["x"], mapper=lambda offset, _, context: context.write(key, value))
    assert Path("out/part-r-00000").read_bytes() == line


@pytest.mark.parametrize("workers", [1, 2])
def test_a_combiner_changes_no_total(workers, conf):
    lines = [f"w{n % 7} w{n % 3}" for n in range(200)]
    result = run(conf | {SPLIT_SIZE: 100, WORKERS: workers}, lines, mapper=words, combiner=total, reducer=total)
    assert {word: int(count) for word, count in result} == Counter(" ".join(lines).split())


def test_float_totals_do_not_depend_on_the_workers(conf):
    def mapper(offset, line, context):
        context.write(offset % 3, float(line))

    save_lines("in", [1.1**n * (-1) ** n for n in range(300)])
    job = {"mapper": mapper, "combiner": total, "reducer": total, "overwrite": True}
    one, two, three = (list(run(conf | {SPLIT_SIZE: 300, WORKERS: workers}, **job)) for workers in (1, 2, 3))
    assert one == two == three


def test_setup_may_make_what_cannot_be_pickled(conf):
    class LookUp(Mapper):
        def setup(self, context):
            self.lock = threading.Lock()
            self.database = sqlite3.connect(":memory:")

        def map(self, offset, line, context):
            with self.lock:
                context.write(line, self.database.execute("select upper(?)", [line]).fetchone()[0])

        def cleanup(self, context):
            self.database.close()

    assert list(run(conf | {WORKERS: 2, SPLIT_SIZE: 2}, ["a", "b", "c"], mapper=LookUp)) == list(
        zip("abc", "ABC", strict=True)
    )


def test_a_task_has_its_own_copy_of_the_configuration(conf):
    def mapper(offset, line, context):
        context.write(line, context.conf["colour"])
        context.conf["colour"] = line

    save_lines("in/a", ["red"])
    save_lines("in/b", ["tan"])
    assert dict(run(conf | {WORKERS: 1, "colour": "none"}, mapper=mapper)) == {"red": "none", "tan": "none"}
