import gzip
from pathlib import Path

import pytest
from format_helpers import in_one_folder, read, read_bytes, records_by_split
from hypothesis import given
from hypothesis import strategies as st

from sengi import ConfigurationError, Job, JobFailed
from sengi.formats.keyvalue import SEPARATOR, KeyValueInput
from sengi.formats.nline import LINES_PER_MAP, NLineInput


@pytest.mark.parametrize(
    "name",
    [
        "keyvalue",
        "org.apache.hadoop.mapred.KeyValueTextInputFormat",
        "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat",
    ],
)
def test_keyvalue_cuts_at_the_first_tab(name, conf):
    Path("in").write_bytes("é\t1\t2\r\nalone\n\tvalue".encode())
    result = Job(conf, input="in", output="out", input_format=name, reducers=0).run()
    assert list(result) == [("é", "1\t2"), ("alone", ""), ("", "value")]


@pytest.mark.parametrize("name", [SEPARATOR, "key.value.separator.in.input.line"])
def test_keyvalue_takes_a_separator_of_any_length(name):
    assert read_bytes("keyvalue", b"a:b::c\n", {name: "::"}) == [("a:b", "c")]


@pytest.mark.parametrize(("kind", "expected"), [(KeyValueInput, (b"\xff", b"\xfe")), (NLineInput, (0, b"\xff\t\xfe"))])
def test_lines_can_stay_bytes(kind, expected):
    format = kind()
    format.binary = True
    assert read_bytes(format, b"\xff\t\xfe\n") == [expected]


@pytest.mark.parametrize(("name", "setting", "value"), [("keyvalue", SEPARATOR, ""), ("nline", LINES_PER_MAP, 0)])
def test_unusable_settings_are_named(name, setting, value):
    with pytest.raises(ConfigurationError, match=setting):
        read_bytes(name, b"", {setting: value})


def test_nline_gives_each_task_its_lines(conf):
    Path("in").write_text("aaa\nbbb\ncc\ndd\ne\n")
    Job({**conf, LINES_PER_MAP: 2}, input="in", output="out", input_format="nline", reducers=0).run()
    parts = [part.read_text() for part in sorted(Path("out").glob("part-*"))]
    assert parts == ["0\taaa\n4\tbbb\n", "8\tcc\n11\tdd\n", "14\te\n"]


def test_nline_failure_names_the_line_in_the_file(conf):
    Path("in").write_text("1\n2\nthree\n")
    job = Job(conf, input="in", output="out", input_format="nline", mapper=lambda _, line, context: [(int(line), 1)])
    with pytest.raises(JobFailed, match="in, line 3"):
        job.run()


@in_one_folder
@given(
    st.text("aé\n\r", max_size=30), st.integers(1, 4), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans()
)
def test_nline_splits_hold_every_line_once(text, count, encoding, compressed):
    path, data = Path("in.gz" if compressed else "in"), text.encode(encoding)
    path.write_bytes(gzip.compress(data) if compressed else data)
    options = {LINES_PER_MAP: count, "sengi.input.encoding": encoding}
    lines = read("text", path, options)
    assert records_by_split("nline", path, options) == [lines[at : at + count] for at in range(0, len(lines), count)]
