"""The arguments of `Job`, and its result."""

import os
import random
from pathlib import Path

import pytest
from job_helpers import (
    FRAMEWORK,
    REDUCES,
    SPLIT_SIZE,
    WORKERS,
    collect,
    failure_of,
    files,
    parts,
    run,
    save_lines,
    total,
    words,
)

from sengi import Descending, Input, Job, Mapper


def numbers(offset, line, context):
    context.write(int(line), None)


def test_the_layout_is_hadoops(conf):
    run(conf, ["a b a"], mapper=words, reducer=total, reducers=3)
    assert files() == {"_SUCCESS": b"", "part-r-00000": b"b\t1\n", "part-r-00001": b"", "part-r-00002": b"a\t2\n"}
    assert sorted(os.listdir()) == ["in", "out"]


def test_a_map_only_job_neither_sorts_nor_combines(conf):
    save_lines("in/long", ["z y z"])
    save_lines("in/empty", [])
    run(conf, mapper=words, combiner=total, reducers=0)
    assert files() == {"_SUCCESS": b"", "part-m-00000": b"z\t1\ny\t1\nz\t1\n", "part-m-00001": b""}


@pytest.mark.parametrize(("settings", "given", "count"), [({}, None, 1), ({REDUCES: 3}, None, 3), ({REDUCES: 3}, 2, 2)])
def test_the_number_of_reducers(settings, given, count, conf):
    run(conf | settings, ["a"], reducers=given)
    assert len(parts()) == count


def test_values_arrive_by_input_then_file_then_offset(conf):
    save_lines("z", ["z1", "z2"])
    save_lines("folder/b", ["b1"])
    save_lines("folder/a", ["a1", "a2", "a3"])
    result = run(
        conf | {SPLIT_SIZE: 3},
        input=[Path("z"), "folder"],
        mapper=lambda offset, line, context: context.write("k", line),
        reducer=collect,
    )
    assert list(result) == [("k", str(["z1", "z2", "a1", "a2", "a3", "b1"]))]


def test_input_file_is_an_absolute_path(conf):
    result = run(conf, ["x"], mapper=lambda offset, line, context: context.write(context.input_file, line))
    assert list(result) == [(os.path.abspath("in"), "x")]


def test_paths_may_hold_spaces_brackets_and_commas(conf):
    save_lines("my data [2020], raw/a {b}*.txt", ["x x"])
    result = run(conf, input="my data [2020], raw", output="new [folder]/out, too", mapper=words, reducer=total)
    assert list(run(conf, input=result)) == list(result) == [("x", "2")]


def test_five_thousand_files(conf):
    for number in range(5000):
        save_lines(f"in/{number}", [f"all n{number % 2}"])
    result = run(conf, mapper=words, combiner=total, reducer=total)
    assert dict(result) == {"all": "5000", "n0": "2500", "n1": "2500"}


def test_each_input_may_have_its_own_mapper_and_format(conf):
    save_lines("plain", ["a b"])
    save_lines("tabbed", ["a\t40"])
    tabbed = Input("tabbed", lambda key, value, context: context.write(key, int(value)), "keyvalue")
    assert dict(run(conf, input=["plain", tabbed], mapper=words, reducer=total)) == {"a": "41", "b": "1"}


def test_a_result_reads_back_parts_in_order_and_no_named_output(conf):
    def reducer(key, values, context):
        context.write(key, None)
        context.output("partner").write("hidden", None)

    result = run(conf, range(12), mapper=numbers, reducer=reducer, reducers=12)
    assert list(result) == list(result) == [(str(number), "") for number in range(12)]
    assert files()["partner-r-00011"] == b"hidden\n"


def test_a_job_leaves_the_callers_configuration_alone(conf):
    before = dict(conf)
    run(conf, ["a"], reducers=2, name="mine")
    assert conf == before


def test_a_job_can_run_twice(conf):
    save_lines("in", ["a"])
    job = Job(conf, input="in", output="out", mapper=words, overwrite=True)
    assert job.run().counters == job.run().counters


def test_a_partitioner_chooses_the_part(conf):
    run(conf, ["aa b cc d"], mapper=words, reducers=3, partitioner=lambda key, count: len(key) % count)
    assert parts() == ["", "b\t1\nd\t1\n", "aa\t1\ncc\t1\n"]


@pytest.mark.parametrize("reducers", [1, 3])
def test_secondary_sort(reducers, conf):
    def mapper(offset, line, context):
        name, number = line.split()
        context.write((name, int(number)), int(number))

    lines = ["a 100", "b 5", "a 1000", "a 20", "a 9"]
    job = {"mapper": mapper, "reducer": collect, "group_by": lambda key: key[0], "output_format": "pairs"}
    result = run(conf | {SPLIT_SIZE: 8}, lines, reducers=reducers, **job)
    assert dict(result) == {("a", 9): [9, 20, 100, 1000], ("b", 5): [5]}
    assert result.counters[FRAMEWORK]["Reduce input groups"] == 2


def test_total_order_of_three_keys(conf):
    run(conf, [11, 103, 9], mapper=numbers, reducers=3, total_order=True)
    assert "".join(parts()) == "9\n11\n103\n"


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("format", ["text", "pairs"])
def test_total_order_gives_even_parts(format, shuffled, conf):
    keys = list(range(40_000))
    if shuffled:
        random.Random(1).shuffle(keys)
    source = "in"
    save_lines(source, (f"{key:0100}" for key in keys))
    if format == "pairs":
        source = run(conf, output="first", reducers=0, output_format=format)
    run(conf, input=source, mapper=numbers, reducers=4, total_order=True)
    assert "".join(parts()).split() == list(map(str, sorted(keys)))
    assert all(6000 < part.count("\n") < 14_000 for part in parts())


def test_total_order_keeps_groups_whole_and_may_descend(conf):
    def mapper(offset, line, context):
        context.write((Descending(int(line) // 10), int(line)), 1)

    def reducer(key, values, context):
        context.write(key[0], sum(values))

    result = run(
        conf, range(100), mapper=mapper, reducer=reducer, group_by=lambda key: key[0], reducers=3, total_order=True
    )
    assert list(result) == [(str(tens), "10") for tens in range(9, -1, -1)]
    assert all(parts())


def test_sampling_leaves_no_trace_but_one_more_setup(conf, capfd):
    class Noisy(Mapper):
        def setup(self, context):
            with open("setups", "a") as stream:
                stream.write(".")

        def map(self, offset, line, context):
            print("mapped")
            context.counter("Lines", "all").increment()
            context.write(line, None)

    result = run(conf | {WORKERS: 1}, range(500), mapper=Noisy, reducers=2, total_order=True)
    assert result.counters["Lines"]["all"] == capfd.readouterr().out.count("mapped") == 500
    assert Path("setups").read_text() == ".."


def test_total_order_of_no_records(conf):
    run(conf, [], reducers=2, total_order=True)
    assert parts() == ["", ""]


@pytest.mark.parametrize(
    ("settings", "job", "message"),
    [
        ({}, {"input": "nowhere"}, "Input path does not exist: nowhere"),
        ({}, {"input": []}, "the input is an empty list"),
        ({}, {"input": None}, "an input is None, but must be a path"),
        ({}, {"input": [b"in"]}, "an input is b'in', but must be a path"),
        ({}, {"output": ""}, "the output is '', but must be the path of a folder"),
        ({}, {"output": None}, "the output is None"),
        ({}, {"output": "in/out"}, "cannot write the output"),
        ({}, {"mapper": "words"}, "the mapper 'words' is not a function, and has no map method"),
        ({}, {"reducer": Mapper}, "has no reduce method"),
        ({}, {"partitioner": 2}, "partitioner is 2, but must be a function"),
        ({}, {"group_by": 0}, "group_by is 0, but must be a function"),
        ({}, {"reducers": -1}, f"{REDUCES} is -1, but must be 0 or more"),
        ({}, {"total_order": True, "partitioner": min}, "total_order and a partitioner contradict"),
        ({}, {"total_order": True, "reducers": 0}, "total_order and reducers=0 contradict"),
        ({WORKERS: 0}, {}, f"{WORKERS} is 0, but must be 1 or more"),
        ({"sengi.task.memory.mb": 0}, {}, "must be from 1 to 2047"),
        ({"sengi.compile": "yes"}, {}, "must be one of auto, off, always"),
        ({"mapreduce.framework.name": "abacus"}, {}, "must be one of local"),
        ({"mapreduce.output.basename": "../part"}, {}, "must be a plain file name"),
    ],
)
def test_a_job_that_cannot_work_is_refused(settings, job, message, conf):
    assert message in str(failure_of(conf | settings, ["a"], **job))
