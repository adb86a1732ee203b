"""Passing over bad records on request."""

import gzip
import json
import os
import signal
import sys
from pathlib import Path

import pytest
from job_helpers import FRAMEWORK, SPLIT_SIZE, WORKERS, failure_of, files, options, parts, run, save_lines, total

from sengi import Command, Mapper

SKIP = "mapreduce.map.skip.maxrecords"


def numbers(offset, line, context):
    context.counter("Lines", "seen").increment()
    context.counter("Lengths", str(len(line))).increment()
    context.output("copy").write(None, line)
    for field in line.split():
        context.write(int(field) % 3, int(field))


def skipped(folder="out"):
    return [json.loads(line) for line in Path(folder, "_skipped.jsonl").read_text("utf-8").splitlines()]


def places():
    return [(os.path.basename(entry["file"]), entry["line"]) for entry in skipped()]


def test_the_default_is_to_stop_and_name_the_record(conf):
    assert "line 2:\n    '2 x'" in str(failure_of(conf, ["1", "2 x"], mapper=numbers))


def test_a_skipped_record_is_counted_and_saved(conf, caplog):
    result = run(conf | {SKIP: 1}, ["1", "2 é", "4"], mapper=numbers, reducer=total)
    assert dict(result) == {"1": "5"}
    assert result.counters[FRAMEWORK]["Map skipped records"] == 1
    error = "ValueError: invalid literal for int() with base 10: 'é'"
    assert skipped() == [{"file": os.path.abspath("in"), "line": 2, "error": error, "record": "2 é"}]
    assert f"Skipped 1 bad record; see {os.path.abspath('out/_skipped.jsonl')}" in caplog.text


@pytest.mark.parametrize(
    "job",
    [
        {"reducer": total, "reducers": 2},
        {"reducer": total, "combiner": total},
        {"reducers": 0},
        {"reducers": 0, "output_format": "csv"},
    ],
    ids=["reduced", "combined", "map-only", "map-only-csv"],
)
def test_a_skipped_record_leaves_no_write_or_count(job, conf):
    good = [f"{number} {number + 1}" for number in range(3000)]
    bad = "7 " * 20_000 + "x"  # more writes than a batch holds
    mixed = [bad, *good[:1000], bad, *good[1000:], bad]
    result = run(conf | {SKIP: 3, "sengi.task.memory.mb": 1}, mixed, mapper=numbers, **job)
    clean = run(conf, good, output="clean", mapper=numbers, **job)
    assert places() == [("in", 1), ("in", 1002), ("in", 3003)]
    assert files() == files("clean") | {"_skipped.jsonl": files()["_skipped.jsonl"]}
    for group in ("Lines", "Lengths"):
        assert result.counters[group] == clean.counters[group]
    for name in ("Map input records", "Map output records", "Reduce output records"):
        assert result.counters[FRAMEWORK][name] == clean.counters[FRAMEWORK][name]


def test_hooks_and_generators_keep_their_good_writes(conf):
    class Halves(Mapper):
        def setup(self, context):
            self.lines = context.counter("Lines", "seen")
            yield "setup", 1

        def map(self, offset, line, context):
            self.lines.increment()
            yield "line", line
            yield "half", int(line) // 2

        def cleanup(self, context):
            yield "cleanup", 1

    result = run(conf | {SKIP: 2}, ["x", "8", "y"], mapper=Halves, reducers=0)
    assert parts() == ["setup\t1\nline\t8\nhalf\t4\ncleanup\t1\n"]
    assert result.counters["Lines"] == {"seen": 1}


@pytest.mark.parametrize(("workers", "size"), [(1, 1000), (1, 7), (2, 30)])
def test_the_list_is_in_input_order_however_the_input_is_split(workers, size, conf):
    lines = ["x" if number % 10 == 0 else number for number in range(1, 31)]
    save_lines("in/a", lines)
    Path("in/b.gz").write_bytes(gzip.compress(b"1\r\n\r\ny\r\n"))
    run(conf | {SKIP: 7, WORKERS: workers, SPLIT_SIZE: size}, input=["in", "in/a"], mapper=numbers)
    in_a = [("a", 10), ("a", 20), ("a", 30)]
    assert places() == [*in_a, ("b.gz", 3), *in_a]
    assert [name for name in sorted(files()) if name.startswith("_")] == ["_SUCCESS", "_skipped.jsonl"]


@pytest.mark.parametrize("size", [1000, 4], ids=["in-one-task", "over-all-tasks"])
def test_one_bad_record_too_many_fails_the_job(size, conf):
    report = str(failure_of(conf | {SKIP: 2, SPLIT_SIZE: size}, ["x", 1, 2, "y", 3, 4, "z", 5], mapper=numbers))
    assert f"the 2 that {SKIP} allows" in report
    assert f"{os.path.abspath('in')}, line 7:\n    'z'\nValueError" in report


@pytest.mark.parametrize(
    ("format", "data", "causes"),
    [
        ("text", b"1\n2\ncaf\xe9\nx\n4\n", {3: "not utf-8", 4: "ValueError"}),
        ("keyvalue", b"a\t1\n\xff\n\nb\t2\nc\t4", {2: "not utf-8", 3: "ValueError"}),
        ("nline", b"1\n2\nx\n4\n", {3: "ValueError"}),
        ("jsonl", b"1\n\n{oops\n2\nnull\n4\n", {3: "JSONDecodeError", 5: "TypeError"}),
        ("csv", b'n,s\n1,"a\nb"\n9\n2,c\nx,d\n9,\xe9\n4,e\n', {4: "field", 6: "ValueError", 7: "not utf-8"}),
    ],
)
def test_lines_that_the_format_cannot_read_are_skipped_too(format, data, causes, conf):
    def mapper(key, value, context):
        context.write("sum", int(value["n"] if format == "csv" else value))

    Path("in").write_bytes(data)
    assert dict(run(conf | {SKIP: 3}, input_format=format, mapper=mapper, reducer=total)) == {"sum": "7"}
    assert [entry["line"] for entry in skipped()] == list(causes)
    assert all(causes[entry["line"]] in entry["error"] for entry in skipped())


def test_a_format_without_lines_gives_the_records_number(conf):
    first = run(conf, ["x", 1, "y"], output="pairs", output_format="pairs")
    run(conf | {SKIP: 2}, input=first, mapper=numbers)
    assert [(entry["place"], entry["record"]) for entry in skipped()] == [("record 1", "'x'"), ("record 3", "'y'")]


def test_a_pipe_gives_the_lines_offset(conf, sengi):
    settings = options(conf | {WORKERS: 1, SKIP: 1, "mapreduce.job.inputformat.class": "jsonl"})
    sengi("run", "wordcount", *settings, "/dev/stdin", "out", input='"a"\n{\n')
    assert [entry["place"] for entry in skipped()] == ["the line at byte 4"]


def test_a_retried_task_lists_its_records_once(conf):
    def mapper(offset, line, context):
        if line == "2" and not os.path.exists("tried"):
            Path("tried").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        numbers(offset, line, context)

    result = run(conf | {SKIP: 1, WORKERS: 2}, ["x", 1, 2], mapper=mapper)
    assert os.path.exists("tried")
    assert (places(), result.counters[FRAMEWORK]["Map skipped records"]) == ([("in", 1)], 1)


def test_a_sample_for_total_order_gets_past_bad_records(conf):
    lines = [line for number in range(500) for line in ("x", number)]
    run(conf | {SKIP: 500}, lines, mapper=lambda _, line, context: [(int(line), 1)], reducers=2, total_order=True)
    assert [200 < part.count("\n") < 300 for part in parts()] == [True, True]


def test_a_clean_run_replaces_the_list_with_none(conf):
    run(conf | {SKIP: 1}, ["x"], mapper=numbers)
    run(conf | {SKIP: 1}, [1], mapper=numbers, overwrite=True)
    assert "_skipped.jsonl" not in files()


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ({"mapper": lambda *_: sys.exit(3)}, "SystemExit"),
        ({"mapper": numbers, "reducer": lambda *_: 1 / 0}, "ZeroDivisionError"),
        ({"mapper": numbers, "reducers": 2, "partitioner": lambda key, count: 1 / 0}, "the partitioner"),
        ({"mapper": Command("cat")}, f"{SKIP} needs a Python mapper"),
    ],
)
def test_what_is_no_records_fault_still_fails_the_job(job, cause, conf):
    assert cause in str(failure_of(conf | {SKIP: 5}, [1], **job))


def test_the_limit_cannot_be_negative(conf):
    assert f"{SKIP} is -1" in str(failure_of(conf | {SKIP: -1}, [1]))
