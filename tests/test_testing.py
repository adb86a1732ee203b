"""`sengi.testing`: running steps on records in memory, and the check mode."""

import gzip
import os
from dataclasses import dataclass

import pytest
from job_helpers import FRAMEWORK, collect, total, words

from sengi import Command, ConfigurationError, Input, JobFailed, Mapper
from sengi.testing import AnswerChanged, check_job, run_job, run_mapper, run_reducer

READINGS = ["a 1", "b 5", "a 2", "a 9"]


def reading(offset, line, context):
    name, number = line.split()
    context.write(name, float(number))


def mean(key, values, context):
    values = list(values)
    context.write(key, sum(values) / len(values))


@pytest.mark.parametrize("data", ["b a\nb", b"b a\r\nb\r\n", ["b a", "b"], ["b a\n", "b\n"], [(0, "b a"), (9, "b")]])
def test_a_mapper_takes_text_lines_or_pairs(data, conf):
    assert run_mapper(words, data, conf) == [("b", 1), ("a", 1), ("b", 1)]
    assert os.listdir() == []


def test_configuration_goes_in_and_counters_come_out(conf):
    class Longer(Mapper):
        def setup(self, context):
            self.limit = context.conf.get_int("limit")

        def map(self, offset, line, context):
            context.counter("Lines", "long").increment(len(line) > self.limit)

    counters = run_mapper(Longer, ["a", "abc", "abcd"], conf | {"limit": 2}).counters
    assert (counters["Lines"]["long"], counters[FRAMEWORK]["Map input records"]) == (2, 3)


@pytest.mark.parametrize("data", [[("b", 1), ("a", 2), ("b", 3)], {"b": [1, 3], "a": [2]}])
def test_a_reducer_takes_pairs_or_groups(data, conf):
    assert run_reducer(collect, data, conf) == [("a", [2]), ("b", [1, 3])]


def test_a_result_feeds_the_next_job_and_has_its_parts(conf):
    counts = run_job(["b a b"], conf, mapper=words, reducer=total, reducers=2)
    assert counts.parts == [[("a", 1)], [("b", 2)]]
    assert run_job(counts, conf, mapper=lambda word, count, context: [(-count, word)]) == [(-2, "b"), (-1, "a")]


def test_no_input_gives_no_output():
    assert check_job([], mapper=words, combiner=total, reducer=total) == []


def test_files_have_their_names_and_keep_their_order():
    def named(offset, line, context):
        context.write(os.path.basename(context.input_file), line)

    files = {"z [1].txt": ["x"], "logs/a,b.gz": gzip.compress(b"a longer line\n")}
    assert run_mapper(named, files) == [("z [1].txt", "x"), ("a,b.gz", "a longer line")]


def test_each_file_may_have_its_own_mapper_and_format():
    inputs = [Input("names"), Input("orders.csv", lambda offset, row, context: [(int(row["id"]), row["item"])], "csv")]
    files = {"orders.csv": "id,item\n1,lamp\n", "names": [(1, "Ada")]}
    assert run_job(files, input=inputs, reducer=collect) == [(1, ["Ada", "lamp"])]


def test_named_outputs_are_read_back():
    def sieve(offset, line, context):
        context.output("typed").write(offset, {line})
        context.output("plain", "text").write(offset, line)

    assert check_job(["x"], mapper=sieve).outputs == {"typed": [(0, {"x"})], "plain": ["0\tx"]}


def test_an_output_format_is_read_back_through_it():
    assert check_job(["a a"], mapper=words, reducer=total, output_format="text") == [("a", "2")]


def test_commands_are_steps_too():
    result = check_job(["b", "a", "b"], mapper=Command("cat"), reducer=Command("uniq"))
    assert [key for key, _ in result] == [b"a", b"b"]


def test_an_error_names_the_record_and_keeps_its_cause():
    with pytest.raises(JobFailed, match="line 2:\n    'b x'") as caught:
        run_mapper(reading, ["a 1", "b x"])
    assert isinstance(caught.value.__cause__, ValueError)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: run_job([("a", 1), "b"]), ConfigurationError, "record 2 is 'b'"),
        (lambda: run_job(7), ConfigurationError, "must be text, lines or pairs"),
        (lambda: run_job({"../x": "a"}), ConfigurationError, "cannot name a file"),
        (lambda: run_job({"a": "x"}, input="b"), ConfigurationError, "b is not among the test's files: a"),
        (lambda: run_job("x", output="out"), TypeError, "leave out the argument 'output'"),
        (lambda: run_reducer(total, {"a": "xy"}), TypeError, "as a list"),
        (lambda: check_job("x", vary=["split"]), ValueError, "some of 'combiner', 'splits', 'order'"),
    ],
)
def test_wrong_arguments_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_mean_used_as_its_own_combiner_is_caught(conf):
    assert run_job(READINGS, conf, mapper=reading, combiner=mean, reducer=mean) == [("a", 4.0), ("b", 5.0)]
    with pytest.raises(AnswerChanged, match="sees only some") as caught:
        check_job(READINGS, conf, mapper=reading, combiner=mean, reducer=mean)
    assert "lost:   ('a', 4.0)\n  gained: ('a', 5.25)" in str(caught.value)


@pytest.mark.parametrize(
    ("combiner", "reducer", "message"),
    [
        (lambda key, values, context: [(key, len(list(values)))], total, "changes when the combiner runs twice"),
        (collect, lambda key, lists, context: [(key, sum(map(len, lists)))], "fails when the combiner does not run"),
    ],
)
def test_a_combiner_that_must_run_exactly_once_is_caught(combiner, reducer, message):
    with pytest.raises(AnswerChanged, match=message):
        check_job(["a a b"], mapper=words, combiner=combiner, reducer=reducer)


@pytest.mark.parametrize("data", [["x", "y"], [(0, "x"), (1, "y")]])
def test_a_mapper_that_remembers_earlier_records_is_caught(data):
    class Numbering(Mapper):
        number = 0

        def map(self, offset, line, context):
            self.number += 1
            context.write(self.number, line)

    with pytest.raises(AnswerChanged, match="cut into more splits"):
        check_job(data, mapper=Numbering, reducers=0)


def test_reliance_on_the_order_of_values_is_caught_unless_it_is_meant():
    job = {"mapper": reading, "reducer": lambda key, values, context: [(key, next(values))]}
    with pytest.raises(AnswerChanged, match="values are reversed"):
        check_job(READINGS, **job)
    assert check_job(READINGS, vary=["combiner", "splits"], **job) == [("a", 1.0), ("b", 5.0)]


def test_a_change_in_a_named_output_is_caught():
    def first(key, values, context):
        context.output("firsts").write(key, next(values))

    with pytest.raises(AnswerChanged, match=r"lost in firsts: +\('a', 1.0\)"):
        check_job(READINGS, mapper=reading, reducer=first)


def test_a_secondary_sort_passes():
    def keyed(offset, line, context):
        context.write(tuple(line.split()), line[-1])

    result = check_job(READINGS[::-1], mapper=keyed, reducer=collect, group_by=lambda key: key[0], reducers=2)
    assert [values for _, values in result] == [["1", "2", "9"], ["5"]]


@dataclass
class Sum:
    value: float


@pytest.mark.parametrize("wrap", [float, Sum, lambda number: {"sum": [number]}])
def test_the_rounding_of_floats_is_no_change(wrap):
    lines = ["a 0.1", "a 0.2", "a 0.3"]

    def add(key, values, context):
        result = 0.0
        for value in values:
            result += value
        context.write(key, wrap(result))

    assert check_job(lines, mapper=reading, reducer=add) == [("a", wrap(0.1 + 0.2 + 0.3))]


def test_a_mapper_that_changes_its_value_leaves_the_data_alone():
    data = [("a", [1, 2])]
    assert check_job(data, mapper=lambda key, items, context: [(key, items.pop())]) == [("a", 2)]
    assert data == [("a", [1, 2])]
