import gzip
import os
from pathlib import Path

import pytest
from format_helpers import ENCODING, read_bytes, values

from sengi import Job, properties
from sengi.errors import InputError
from sengi.formats.wholefile import BINARY, MAX_SIZE


def test_each_file_is_one_record(conf):
    Path("in").mkdir()
    Path("in/a").write_bytes("\ufeffone\r\ntwo é".encode())
    Path("in/b.gz").write_bytes(gzip.compress(b"three\n"))
    Path("in/c").touch()
    job = Job(
        {**conf, properties.SPLIT_MAX: 2}, input="in", output="out", input_format="wholefile", output_format="pairs"
    )
    contents = {"in/a": "one\r\ntwo é", "in/b.gz": "three\n", "in/c": ""}
    assert list(job.run()) == [(os.path.abspath(name), text) for name, text in contents.items()]


def test_encoding_applies():
    assert values(read_bytes("wholefile", "é\n".encode("utf-16"), {ENCODING: "utf-16"})) == ["é\n"]


def test_bytes_have_to_be_asked_for():
    assert values(read_bytes("wholefile", b"\xff\xd8", {BINARY: True})) == [b"\xff\xd8"]
    with pytest.raises(InputError, match=f"input, line 1: .*{BINARY}=true"):
        read_bytes("wholefile", b"\xff\xd8")


@pytest.mark.parametrize("binary", [False, True])
def test_the_size_limit_counts_decompressed_bytes(binary):
    with pytest.raises(InputError, match=f"in.gz holds over 1024 bytes.*{MAX_SIZE}"):
        read_bytes("wholefile", gzip.compress(b"a\n" * 1000), {MAX_SIZE: "1k", BINARY: binary}, "in.gz")
