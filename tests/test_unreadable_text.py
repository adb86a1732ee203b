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


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["one two\r\ntwo\r\n", "word", "один два\nдва\n", "港口 码头\n码头\n"])
def test_wide_text_with_no_byte_order_mark(text, encoding, conf):
    Path("in").write_text(text, encoding)
    assert f"{ENCODING}={encoding}" in str(failure_of(conf, mapper=words, reducer=total))
    assert set(dict(run(conf | {ENCODING: encoding}, mapper=words, reducer=total))) == set(text.split())


@pytest.mark.parametrize(
    ("data", "settings"),
    [(b"a name\0\0\0\0 12\nanother\0\0\0 7\n", {}), (b"a\0b\0c\0d\0", {ENCODING: "utf-8"})],
    ids=["padding", "on-request"],
)
def test_nul_bytes_may_be_meant(data, settings, conf):
    Path("in").write_bytes(data)
    assert [line for _, line in run(conf | settings)] == data.decode().splitlines()
