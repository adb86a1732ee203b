"""Text that a job cannot read as it stands gives an error with the cure, and the cure works."""

import os
from pathlib import Path

import pytest
from job_helpers import failure_of, run, total, words

ENCODING = "sengi.input.encoding"


def test_latin_1_words_are_not_merged(conf):
    Path("in").write_text("tea\ncafé\ncafè\n", "latin-1")
    report = str(failure_of(conf, mapper=words, reducer=total))
    assert f"{os.path.abspath('in')}, line 2" in report
    assert ENCODING in report
    assert dict(run(conf | {ENCODING: "latin-1"}, mapper=words, reducer=total)) == {
        "cafè": "1",
        "café": "1",
        "tea": "1",
    }


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16(encoding, conf):
    Path("in").write_text("\ufeffone two\r\ntwo\r\n", encoding)
    assert ENCODING in str(failure_of(conf, mapper=words, reducer=total))
    assert dict(run(conf | {ENCODING: "utf-16"}, mapper=words, reducer=total)) == {"one": "1", "two": "2"}


def test_a_line_of_several_gigabytes_is_refused(conf):
    with open("in", "wb") as stream:
        stream.write(b"a line that goes on " * 1000)
        stream.truncate(3 << 30)  # the rest takes no room on disk
    assert "mapreduce.input.linerecordreader.line.maxlength" in str(failure_of(conf))
