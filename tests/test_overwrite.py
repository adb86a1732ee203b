"""Publishing output, and replacing what is there only when asked."""

import os
from pathlib import Path

import pytest
from job_helpers import WORKERS, failure_of, files, options, parts, run, save, save_lines, succeeded, words

from sengi import JobFailed
from sengi.storage.local import LocalFileSystem


def test_an_existing_output_is_refused_before_any_work(conf):
    os.mkdir("out")
    error = failure_of(conf, ["a"], mapper=lambda offset, line, context: 1 / 0)
    assert f"Output directory {os.path.abspath('out')} already exists" in str(error)
    assert "sengi.output.overwrite=true" in str(error)


def test_overwrite_leaves_nothing_of_the_old_output(conf):
    def reducer(key, values, context):
        context.output("named").write(key, None)

    run(conf | {"mapreduce.output.fileoutputformat.compress": True}, ["old"], reducer=reducer, reducers=3)
    save("out/._SUCCESS.crc", "as Hadoop leaves it")
    run(conf, ["new"], mapper=words, overwrite=True)
    assert files() == {"_SUCCESS": b"", "part-r-00000": b"new\t1\n"}
    assert sorted(os.listdir()) == ["in", "out"]


def test_overwrite_from_the_command_line(conf, sengi):
    for word in ("old", "new"):
        save_lines("in", [word])
        succeeded(sengi("run", "wordcount", *options(conf), "-Dsengi.output.overwrite=true", "in", "out"))
    assert parts() == ["new\t1\n"]


def test_the_old_output_stays_until_the_new_one_is_whole(conf):
    def quoting(key, values, context):
        context.write(Path("out/part-r-00000").read_text().strip(), "seen")

    run(conf, ["old"], mapper=words)
    failure_of(conf, reducer=lambda key, values, context: 1 / 0, overwrite=True)
    run(conf, reducer=quoting, overwrite=True)
    assert parts() == ["old\t1\tseen\n"]


@pytest.mark.parametrize("source", ["out", "out/part-r-00000", "link"])
def test_overwrite_refuses_the_jobs_own_input(source, conf):
    run(conf, ["a"])
    os.symlink("out", "link")
    assert "it holds the job's input" in str(failure_of(conf, input=source, overwrite=True))
    assert parts() == ["0\ta\n"]


@pytest.mark.parametrize("stranger", ["thesis.tex", "part-r-00007/thesis.tex", ".git/HEAD"])
def test_overwrite_refuses_what_is_not_job_output(stranger, conf):
    run(conf, ["a"])
    save(f"out/{stranger}", "precious")
    assert f"it holds {stranger.split('/')[0]}, which is not job output" in str(failure_of(conf, overwrite=True))
    assert Path("out", stranger).read_text() == "precious"


@pytest.mark.parametrize("output", ["file", "link"])
def test_overwrite_refuses_a_file_or_a_link(output, conf):
    run(conf, ["a"])
    save("file", "precious")
    os.symlink("out", "link")
    assert "it is not a folder of job output" in str(failure_of(conf, output=output, overwrite=True))
    assert (Path("file").read_text(), parts("link")) == ("precious", ["0\ta\n"])


def test_a_file_that_arrives_in_mid_job_is_not_overwritten(conf):
    run(conf, ["a"])
    error = failure_of(conf, mapper=lambda offset, line, context: save("out/notes", "precious"), overwrite=True)
    assert "it holds notes" in str(error)


def test_an_output_that_appears_at_the_last_moment_is_not_replaced(conf, monkeypatch):
    looks = []

    def status(system, path, real=LocalFileSystem.status):
        found = real(system, path)
        if path == os.path.abspath("out"):
            looks.append(path)
            if len(looks) == 2:  # the check just before the rename
                save("out/part-r-00000", "winner")
        return found

    monkeypatch.setattr(LocalFileSystem, "status", status)
    with pytest.raises(JobFailed, match="already exists"):
        run(conf, ["loser"])
    assert parts() == ["winner"]


def test_every_file_is_on_disk_before_the_output_appears(conf, monkeypatch):
    flushed = set()
    monkeypatch.setattr(os, "fsync", lambda file: os.path.exists("out") or flushed.add(os.fstat(file).st_ino))
    run(conf | {WORKERS: 1}, ["a b"], mapper=words, reducers=2)
    assert flushed == {path.stat().st_ino for path in (Path("out"), *Path("out").iterdir())}
