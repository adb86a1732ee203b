"""What a job says when the user's code fails. `failure_of` also checks that no output is left."""

import os
import sys
import threading

import pytest
from job_helpers import SPLIT_SIZE, WORKERS, failure_of, total, words

from sengi import Mapper, OutputFormat, Reducer


class Rotten(Exception):
    pass


@pytest.fixture(autouse=True, params=[1, 2], ids=["in-process", "in-workers"])
def workers(conf, request):
    conf[WORKERS] = request.param


def parse(text):
    return int(text)


def parsing(offset, line, context):
    context.write("sum", parse(line))


def test_a_mappers_failure_names_file_line_record_and_code(conf):
    lines = [*range(100), "seven", *range(100), "eight"]
    error = failure_of(conf | {SPLIT_SIZE: 64}, lines, mapper=parsing, output="new/folder/out")
    report = str(error)
    assert report.startswith(f"mapper parsing failed on {os.path.abspath('in')}, line 101:\n    'seven'\nTraceback")
    assert report.count('File "') == report.count(f'File "{__file__}"') == 2
    assert "return int(text)" in report
    assert report.endswith("ValueError: invalid literal for int() with base 10: 'seven'")
    assert isinstance(error.__cause__, ValueError)


def test_the_cause_is_the_users_own_exception(conf):
    def mapper(offset, line, context):
        raise Rotten(line)

    cause = failure_of(conf, ["egg"], mapper=mapper).__cause__
    assert (type(cause), cause.args) == (Rotten, ("egg",))


def test_an_exception_that_cannot_be_pickled_is_still_reported(conf):
    def mapper(offset, line, context):
        raise Rotten(threading.Lock())

    assert "Rotten: <unlocked _thread.lock" in str(failure_of(conf, ["x"], mapper=mapper))


def test_exit_in_a_mapper_is_a_failure(conf):
    assert "SystemExit: 0" in str(failure_of(conf, ["x"], mapper=lambda offset, line, context: sys.exit(0)))


def test_a_long_record_is_cut_short(conf):
    assert len(str(failure_of(conf, ["x" * 100_000], mapper=parsing))) < 3000


@pytest.mark.parametrize("role", ["combiner", "reducer"])
def test_a_reducers_failure_names_the_key(role, conf):
    def picky(key, values, context):
        context.write(key, 1 // (key != "b"))

    report = str(failure_of(conf, ["a b c"], mapper=words, **{role: picky}))
    assert report.startswith(f"{role} picky failed on the key 'b'")
    assert "ZeroDivisionError" in report


@pytest.mark.parametrize("hook", ["setup", "cleanup"])
@pytest.mark.parametrize(("role", "base"), [("mapper", Mapper), ("reducer", Reducer)])
def test_a_hooks_failure_names_the_hook(role, base, hook, conf):
    step = type("Broken", (base,), {hook: lambda self, context: context.conf["needed"]})
    report = str(failure_of(conf, ["a"], **{role: step}))
    assert report.startswith(f"{role} Broken failed in {hook}")
    assert "needed is not set" in report


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (["a"], "not list; make it a tuple"),
        (("a", {}), "not dict; convert it"),
        (1j, "not complex"),
        (("a", float("nan")), "NaN cannot be a key"),
    ],
)
def test_an_unusable_key_names_its_type_and_the_mapper(key, message, conf):
    class Keyed(Mapper):
        def map(self, offset, line, context):
            context.write(key, 1)

    report = str(failure_of(conf, ["a"], mapper=Keyed))
    assert report.startswith("mapper Keyed failed on")
    assert message in report


def test_a_value_that_cannot_be_pickled_fails_at_its_write(conf):
    report = str(failure_of(conf, ["a"], mapper=lambda offset, line, context: context.write(line, threading.Lock())))
    assert "line 1" in report
    assert "cannot pickle '_thread.lock'" in report


def test_a_combiner_may_not_change_the_key(conf):
    def shouting(key, values, context):
        context.write(key.upper(), sum(values))

    error = failure_of(conf, ["a a"], mapper=words, combiner=shouting, reducer=total)
    assert "a combiner must write the key that it was given, not 'A'" in str(error)


def yields_a_word(offset, line, context):
    yield line


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"mapper": yields_a_word}, "must yield pairs, as in `yield key, value`, not 'a b'"),
        ({"mapper": lambda offset, line, context: (line, 1)}, "use `yield key, value` or context.write"),
        ({"mapper": lambda offset, line: None}, "takes 2 positional arguments but 3 were given"),
        ({"partitioner": lambda key, count: count}, "the partitioner gave 2 for the key 'a', but must give"),
        ({"partitioner": lambda key, count: 0.0}, "a whole number from 0 to 1"),
        ({"partitioner": lambda key, count: key[5]}, "the partitioner failed on the key 'a'"),
        ({"group_by": lambda key: key[5]}, "group_by failed on the key 'a'"),
        ({"reducer": lambda key, values, context: context.output("../x")}, "'../x' cannot name an output"),
    ],
)
def test_a_misused_interface_is_explained(job, message, conf):
    assert message in str(failure_of(conf, ["a b"], **{"mapper": words, "reducers": 2} | job))


def test_groups_that_are_not_neighbours_are_refused(conf):
    error = failure_of(conf, ["a1 b2 c1"], mapper=words, group_by=lambda key: key[1])
    assert "put what you group by first in the key" in str(error)


def test_a_failure_outside_the_steps_is_still_a_failed_job(conf):
    class Unwritable(OutputFormat):
        def writer(self, stream):
            raise Rotten("no header")

    error = failure_of(conf, ["a"], output_format=Unwritable)
    assert 'raise Rotten("no header")' in str(error)
    assert isinstance(error.__cause__, Rotten)
