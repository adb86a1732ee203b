"""Users' counters and the framework's."""

from enum import Enum

import pytest
from job_helpers import FRAMEWORK, SPLIT_SIZE, WORKERS, failure_of, options, run, save_lines, total, words

from sengi import Reducer


@pytest.mark.parametrize("workers", [1, 2])
def test_counters_are_summed_over_tasks_and_phases(workers, conf):
    def mapper(offset, line, context):
        context.counter("Lines", line).increment()
        context.counter("Both", "sum").increment(1 << 62)
        context.write(line, 1)

    class Counting(Reducer):
        def cleanup(self, context):
            context.counter("Both", "sum").increment(-1)

    settings = conf | {WORKERS: workers, SPLIT_SIZE: 2}
    counters = run(settings, ["a", "b", "a", "a"], mapper=mapper, reducer=Counting, reducers=2).counters
    assert counters["Lines"] == {"a": 3, "b": 1}
    assert counters["Both"]["sum"] == (4 << 62) - 2


def test_an_unknown_counter_reads_as_zero_and_is_not_created(conf):
    counters = run(conf, ["a"]).counters
    assert counters["No"]["such"] == counters[FRAMEWORK]["such"] == 0
    assert "such" not in counters.report()


def test_the_frameworks_counters(conf):
    save_lines("in/1", ["a a b", ""])
    save_lines("in/2", ["a c"])
    counters = run(conf, mapper=words, combiner=total, reducer=total, reducers=2).counters
    assert counters[FRAMEWORK] == {
        "Map input records": 3,
        "Map output records": 5,
        "Combine input records": 5,
        "Combine output records": 4,
        "Reduce input groups": 3,
        "Reduce input records": 4,
        "Reduce output records": 3,
    }
    assert counters["Sengi"]["Map records compiled"] + counters["Sengi"]["Map records interpreted"] == 3


def test_a_map_only_job_has_no_reduce_counters(conf):
    counters = run(conf, ["a b"], mapper=words, reducers=0).counters
    assert counters[FRAMEWORK] == {"Map input records": 1, "Map output records": 2}


def test_an_enum_member_counts_under_its_name(conf):
    quality = Enum("Quality", "GOOD BAD")
    result = run(conf, ["a"], mapper=lambda offset, line, context: context.counter("Rows", quality.BAD).increment())
    assert result.counters["Rows"] == {"BAD": 1}


def test_the_report_has_hadoops_layout_and_goes_to_stderr(conf, sengi):
    save_lines("in", ['"GET /a.jpg"', '"GET /b.gif"', '"GET /c.JPG"'])
    done = sengi("run", "imagecounter", *options(conf), "in", "out")
    assert done.stdout == "JPG   = 2\nGIF   = 1\nOTHER = 0\n"
    assert f"Counters: 6\n\t{FRAMEWORK}\n\t\tMap input records=3\n\t\tMap output records=0\n" in done.stderr
    assert done.stderr.endswith("\tImageCounter\n\t\tgif=1\n\t\tjpg=2\n")


def test_an_increment_must_be_whole(conf):
    error = failure_of(conf, ["a"], mapper=lambda offset, line, context: context.counter("a", "b").increment(0.5))
    assert isinstance(error.__cause__, TypeError)


def test_counters_are_limited_far_above_hadoops_120(conf):
    def mapper(offset, line, context):
        for number in range(int(line)):
            context.counter("Many", str(number)).increment()

    assert "a task may use 100,000 counters" in str(failure_of(conf, [100_001], mapper=mapper))
    assert len(run(conf, [5000], mapper=mapper).counters["Many"]) == 5000
