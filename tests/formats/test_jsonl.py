from pathlib import Path

import pytest
from format_helpers import read_bytes, write, write_and_read_back

from sengi import Descending, Job, JobFailed


def test_documents_come_with_their_offsets():
    data = '\ufeff{"a": "é\u2028"}\r\n\r\n  \nnull\n[1]'.encode()
    assert read_bytes("jsonl", data) == [(3, {"a": "é\u2028"}), (24, None), (29, [1])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"n": 1}\n\n{"n": "cut sho', "in, line 3: Unterminated string starting at column 7"),
        ('[\n  {"n": 1}\n]\n', 'in, line 1: .*input_format="wholefile"'),
        ('{"n": 1}\n' + "[" * 100_000, "in, line 2: "),
        ('{"n": 1}\n\n{"m": 2}\n', "failed on .*in, line 3"),
    ],
    ids=["cut", "one document", "deep", "mapper"],
)
def test_errors_name_the_line(text, message, conf):
    Path("in").write_text(text)
    with pytest.raises(JobFailed, match=message):
        Job(conf, input="in", output="out", input_format="jsonl", mapper=lambda _, doc, c: [(doc["n"], 1)]).run()


def test_a_key_is_written_only_if_there_is_one():
    written = write("jsonl", "part", [(None, {"é": 1}), (("a", Descending(2)), [1.5])])
    assert written.decode() == '{"é": 1}\n{"key": ["a", 2], "value": [1.5]}\n'


def test_output_reads_back():
    pairs = [(("a", (1,)), {"b": None}), (None, {"key": 1, "value": 2}), ("\ud800", "\n"), (None, None)]
    assert write_and_read_back("jsonl", pairs) == pairs


@pytest.mark.parametrize(("value", "message"), [({1}, "JSON cannot hold a set"), (float("nan"), "not JSON compliant")])
def test_what_json_cannot_hold_fails_the_job(value, message, conf):
    Path("in").write_text("a\n")
    with pytest.raises(JobFailed, match=message):
        Job(conf, input="in", output="out", output_format="jsonl", mapper=lambda *_: [("key", value)]).run()
