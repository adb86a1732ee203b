"""Schemes that go through fsspec. The suites for file systems and engines run on its `local://` too."""

import zipfile

import pytest
from job_helpers import succeeded, total, words

from sengi import Job, JobFailed


def test_properties_reach_the_implementation(tmp_path, sengi):
    with zipfile.ZipFile("books.zip", "w") as archive:
        archive.writestr("books/a[1].txt", "b a\n")
        archive.writestr("books/a1.txt", "a\n")
    setting = {"sengi.fs.zip.fo": str(tmp_path / "books.zip")}
    job = Job(setting, input="zip:///books", output="out", mapper=words, reducer=total)
    assert dict(job.run()) == {"a": "2", "b": "1"}
    assert succeeded(sengi("fs", "-Dsengi.fs.zip.fo=books.zip", "-cat", "zip:///books/a[1].txt")).stdout == "b a\n"


@pytest.mark.parametrize(
    ("path", "message"),
    [("s4://bucket/in", "no file system is known for s4://"), ("memory://in", "no worker can reach it")],
)
def test_a_scheme_that_cannot_work(path, message, sengi):
    with pytest.raises(JobFailed, match=message):
        Job(input=path, output="out").run()
    assert message in (stderr := sengi("fs", "-ls", path).stderr)
    assert "Traceback" not in stderr
