"""Formats, grouping and partitioners run natively, and give what CPython gives."""

import heapq
import json
import runpy
from operator import itemgetter
from pathlib import Path

import pytest
from compiler_helpers import both_ways
from job_helpers import REDUCES, SPLIT_SIZE, collect, files, save_lines

from sengi import Descending, Mapper, OutputFormat
from sengi.formats import lines as line_format
from sengi.streaming import streaming_job

ONE_MIB = {"sengi.task.memory.mb": 1}
ROWS = [f'{number},"é, ""{number % 7}""",{"x" * (number % 70)}' for number in range(300)]


def columns(offset, row, context):
    context.write(
        row["name"], (offset, row.get("id"), row.get("none", 0), "note" in row, row[row["name"][:0] + "note"])
    )
    context.write(len(row), [*row.values()][:2] if offset % 50 == 0 else sorted(row))


@pytest.mark.parametrize("odd", ["", ",,", " ,  ,", '1,5" disk,"a"', "1,2", '1,"a"b,c', '1,"a\n\nb\r\n",c', '1,"a,c'])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_csv_rows(odd, ending, monkeypatch):
    monkeypatch.setattr(line_format, "CHUNK_SIZE", 500)
    lines = ["sep=,", "id,name,note", *ROWS[:250], odd, *ROWS[250:]]
    Path("in").write_bytes(ending.join(lines).encode("utf-8-sig"))
    result, counters = both_ways(None, {SPLIT_SIZE: 5000}, mapper=columns, reducer=collect, input_format="csv")
    assert isinstance(result, str) or counters["Map records compiled"] > 230


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_csv_lists_in_another_dialect(encoding):
    Path("in").write_text("title\n" + "".join(f"a;'b;{number}'\né;\n" for number in range(50)), encoding)
    dialect = {"delimiter": ";", "quote": "'", "header": False, "skiprows": 1}
    settings = {f"sengi.input.csv.{name}": value for name, value in dialect.items()} | {
        "sengi.input.encoding": encoding
    }
    assert both_ways(None, settings, reducers=0, input_format="csv")[1]["Map records compiled"] >= 50


def test_a_row_that_the_mapper_changes_or_lacks():
    def mapper(offset, row, context):
        if row["id"] == "7":
            row["name"] = "changed"
        context.write(row["name"], row["nmae"] if row["id"] == "200" else 1)

    assert "KeyError" in both_ways(["id,name,note", *ROWS], mapper=mapper, reducers=0, input_format="csv")[0]


def test_json_is_written_natively():
    def mapper(offset, line, context):
        document = {"text": line, "n": offset, "parts": line.split(), 7: (None, True, offset / 3), "": {}}
        context.write(None, document)
        context.write((line, 1), json.dumps(document))

    texts = ["plain", 'a "b" \\ /', "\t\0\x1f\x7f\b\f", "é 日本 😀 \u2028", "x" * 70 + '"']
    assert not both_ways(texts, mapper=mapper, reducers=0, output_format="jsonl")[1]["Map records interpreted"]


@pytest.mark.parametrize("value", ["float('nan')", "b'x'", "'\\ud800'", "{'key': 1, 'value': 2}", "{None: 1}", "{1}"])
def test_what_json_treats_specially(value):
    Path("job.py").write_text(f"def mapper(offset, line, context):\n    context.write(None, {value})\n")
    both_ways(["a"], mapper=runpy.run_path("job.py")["mapper"], reducers=0, output_format="jsonl")


def test_an_output_format_of_ones_own():
    class Arrows(OutputFormat):
        def encode(self, key, value):
            return f"{key} -> {10 // len(value)}\n".encode()

    assert both_ways(["a", "bc"], reducers=0, output_format=Arrows)[1]["Map records compiled"] == 2
    assert "ZeroDivisionError" in both_ways(["a", ""], reducers=0, output_format=Arrows)[0]


def visits(offset, line, context):
    number = int(line)
    user = ["a", "a\0", "ab", 1, 1.5, None, b"a", 300][number % 8] if number % 3 else f"u{number % 40}"
    context.write((user, number % 2, Descending(number % 11 + 0.5), Descending((str(number % 5), -number))), number)


def journey(key, values, context):
    context.write(key, (next(values), sum(values)))


def user_of(key):
    """With a docstring."""
    return key[0], key[1]


@pytest.mark.parametrize("group_by", [lambda key: key[0], lambda key: key[:2], itemgetter(0, 1), user_of])
def test_groups_of_a_keys_first_items(group_by):
    settings = {REDUCES: 3, SPLIT_SIZE: 3000}
    _, counters = both_ways(range(3000), settings, mapper=visits, reducer=journey, group_by=group_by)
    assert counters["Reduce groups compiled"] >= 40


@pytest.mark.parametrize("user", ["one", 0.5])
def test_a_group_larger_than_memory(user):
    def mapper(offset, line, context):
        context.write((user if int(line) % 50 else line, int(line)), len(line))

    both_ways(range(60_000), ONE_MIB, mapper=mapper, reducer=journey, group_by=lambda key: key[0])


@pytest.mark.parametrize("group_by", [lambda key: key[1], lambda key: str(key[0])[:1], lambda key: key[:9]])
def test_other_groups(group_by):
    both_ways(range(300), {REDUCES: 2}, mapper=visits, reducer=journey, group_by=group_by)


@pytest.mark.parametrize(
    "partitioner",
    [
        lambda key, count: len(str(key[0])) % count,
        lambda key, count: key[1] == 1,
        lambda key, count: int(key[2].value) // 3,
        lambda key, count: len(key[0]) % count,
    ],
)
def test_partitioners(partitioner):
    both_ways(range(300), {REDUCES: 3}, mapper=visits, reducer=journey, partitioner=partitioner)


def streamed(mode, settings, **job):
    result = streaming_job(settings | {"sengi.compile": mode}, input="in", output=mode, mapper="cat", **job).run()
    return files(mode), result.counters["Sengi"]


def test_key_fields_are_compiled():
    save_lines("in", (f"{'aé'[number % 2]}{number % 9}\t{(number * 37 % 101 - 50) / 4}\tv" for number in range(500)))
    settings = {
        "stream.num.map.output.key.fields": 2,
        "mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator",
        "mapreduce.partition.keycomparator.options": "-k1.2,1r -k2,2nr",
        "mapreduce.partition.keypartitioner.options": "-k1,1",
        REDUCES: 3,
    }
    job = {"reducer": "cat", "partitioner": "KeyFieldBasedPartitioner"}
    output, counters = streamed("always", settings, **job)
    assert output == streamed("off", settings, **job)[0]
    assert (counters["Map records interpreted"], counters["Reduce groups interpreted"]) == (0, 0)


def test_aggregate_is_compiled():
    kinds = ["LongValueSum", "LongValueMax", "StringValueMin", "UniqValueCount"]
    save_lines("in", (f"{kinds[number % 4]}:k{number % 9}\t{number * 37 % 101 - 50}" for number in range(500)))
    output, counters = streamed("always", {}, reducer="aggregate")
    assert (output, counters["Reduce groups interpreted"]) == (streamed("off", {}, reducer="aggregate")[0], 0)


def described(offset, line, context):
    number = int(line)
    context.write(number % 7, {"n": number, "name": f"é{number}", "half": number / 2})
    context.write("mixed", [{}, {"in": {1: (2, [3])}}] if number % 2 else {"list": [number], "pair": (None, "x" * 90)})


def summarised(key, records, context):
    if key == "mixed":
        return context.write(key, len([record for record in records if "pair" in record]))
    records = sorted(records, key=itemgetter("name"))
    records[0]["n"] += 1
    context.write(key, (sum(record["n"] for record in records), records[0]))


@pytest.mark.parametrize("count", [300, 30_000])
def test_dicts_as_values(count):
    _, counters = both_ways(range(count), ONE_MIB, mapper=described, reducer=summarised)
    assert counters["Map records compiled"] == count
    assert counters["Reduce groups compiled"] >= 7 or count > 300


class Router(Mapper):
    def setup(self, context):
        self.small = context.output("small")
        context.output("rest0", format="jsonl")

    def map(self, offset, line, context):
        number = int(line)
        context.counter("seen", "lines").increment()
        context.output(f"rest{number % 3 + (number > 9)}").write(number, ("é" * (number % 90), number / 8))
        if number < 50:
            self.small.write(None if number % 2 else line, None)
        context.write(number % 5, number * 2**62 // 2**60 if number % 1000 == 7 else 1)


def routing(key, values, context):
    for value in values:
        context.output("values").write(key, value)


@pytest.mark.parametrize(
    "settings",
    [
        {REDUCES: 0},
        {REDUCES: 2, "mapreduce.output.textoutputformat.separator": ";"} | ONE_MIB,
        {"mapreduce.output.fileoutputformat.compress.codec": "gzip"},
    ],
)
def test_named_outputs(settings):
    _, counters = both_ways(range(20_000), settings, mapper=Router, reducer=routing)
    assert counters["Map records compiled"] > 19_900


@pytest.mark.parametrize("more", [{"output_format": "jsonl"}, {"settings": {"mapreduce.map.skip.maxrecords": 9}}])
def test_named_outputs_that_are_left_to_cpython(more):
    both_ways([*range(99), "bad"][: 99 + ("settings" in more)], mapper=Router, reducer=routing, **more)


@pytest.mark.parametrize("count", [1, 3, 40, 5000])
def test_the_best_few_of_many(count):
    def mapper(offset, line, context):
        context.write("all", (int(line) * 7919 % 101, int(line) if int(line) % 2 else -int(line)))

    def reducer(key, values, context):
        pairs = list(values)
        context.write(heapq.nlargest(count, pairs), heapq.nsmallest(count, [abs(pair[1]) for pair in pairs[::-1]]))
        context.write(heapq.nlargest(count, pairs, key=lambda pair: pair[0]), None)
        context.write(heapq.nsmallest(count, pairs, key=lambda pair: pair[0] // 2), None)

    assert both_ways(range(3000), mapper=mapper, reducer=reducer)[1]["Reduce groups compiled"] == 1


@pytest.mark.parametrize("kind", [list, tuple])
def test_one_table_may_be_searched_indexed_and_looped_over(kind):
    names = kind(f"name{number}" for number in range(20))

    def mapper(offset, line, context):
        if offset % 2:
            context.write(line in names, names[len(line)])
        context.write(names[offset % 20], (line in names, sum(name < line for name in names)))

    assert not both_ways(["name3", "other", "name19", ""] * 3, mapper=mapper, reducers=0)[1]["Map records interpreted"]
