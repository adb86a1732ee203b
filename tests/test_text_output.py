"""Text output reads back as the records that were written, or the job says why it would not."""

import pytest
from job_helpers import SPLIT_SIZE, failure_of, files, parts, run

from sengi import Descending

MULTILINE = "sengi.output.text.multiline"
SEPARATOR = "mapreduce.output.textoutputformat.separator"


@pytest.mark.parametrize("reducers", [0, 1])
@pytest.mark.parametrize(
    ("key", "value", "role"),
    [
        ("a\nb", 1, "key"),
        ("a", "b\n", "value"),
        ("a", "b\rc", "value"),
        (b"a\nb", None, "key"),
        (("a", Descending("b\nc")), 1, "key"),
        (None, (1, ("a\r\n", None)), "value"),
    ],
)
def test_a_line_break_is_refused(key, value, role, reducers, conf):
    report = str(failure_of(conf, ["x"], mapper=lambda *_: [(key, value)], reducers=reducers))
    assert f"ValueError: the {role} " in report
    assert all(cure in report for cure in ("JSON Lines", "SequenceFile", MULTILINE))


@pytest.mark.parametrize("format", ["jsonl", "sequencefile"])
def test_the_formats_that_the_message_names_keep_line_breaks(format, conf):
    assert list(run(conf, ["x"], mapper=lambda *_: [("a\nb", "c\r")], output_format=format)) == [("a\nb", "c\r")]


@pytest.mark.parametrize(("settings", "value"), [({MULTILINE: True}, "b\nc"), ({SEPARATOR: "\\n"}, ("b", "c"))])
def test_line_breaks_can_be_asked_for(settings, value, conf):
    run(conf | settings, ["x"], mapper=lambda *_: [(None, value)])
    assert parts() == ["b\nc\n"]


def test_a_result_is_split_for_the_next_job_and_read_as_written(conf):
    pairs = [("\ufeffSEQ\x06", "\0 \0 \0"), *((f"é{number}", f"a\t{number}") for number in range(50))]
    first = run(conf, ["x"], output="first", mapper=lambda *_: pairs, reducers=0)
    settings = conf | {SPLIT_SIZE: 100, "sengi.input.encoding": "utf-16"}  # which is for other inputs
    second = run(settings, input=first, reducers=0, output_format="pairs")
    assert sorted(second) == sorted(pairs)
    assert len(files()) > 5
