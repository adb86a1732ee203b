"""What is particular to S3, against the server of `python -m clusters s3`."""

import os
import random
import socket
from collections import Counter

import pytest
from job_helpers import SPLIT_SIZE, WORKERS, options, succeeded, total, words
from places import ROOTS, Folder, new_folder

from sengi import Configuration, Job, JobFailed, storage

pytestmark = [pytest.mark.cluster, pytest.mark.skipif("s3://sengi" not in ROOTS, reason="needs the s3 cluster")]


@pytest.fixture
def folder():
    storage.configure(Configuration())
    with new_folder("s3://sengi") as made:
        yield made
        storage.configure(Configuration())


@pytest.fixture
def requests(folder):
    """The operation and arguments of each request that this process makes."""
    made = []

    def note(params, model, **rest):
        made.append((model.name, dict(params)))

    events = folder.system._bucket._client.meta.events
    events.register("provide-client-params.s3", note)
    yield made
    events.unregister("provide-client-params.s3", note)


def key(path):
    return path.removeprefix("s3://sengi/")


def count_words(folder, conf=None):
    job = Job({WORKERS: 1} | (conf or {}), input=folder / "in", output=folder / "out", mapper=words, reducer=total)
    return job.run()


def test_splits_are_ranged_reads(folder, requests):
    folder.write("in", data := ("x" * 999 + "\n") * 24_000)
    assert dict(count_words(folder, {SPLIT_SIZE: 4_000_000})) == {"x" * 999: "24000"}
    spans = [each["Range"] for name, each in requests if name == "GetObject" and each["Key"] == key(folder / "in")]
    bounds = [span.removeprefix("bytes=").split("-") for span in spans]
    assert len(data) <= sum(int(last) + 1 - int(first) for first, last in bounds) < 2 * len(data)


def test_success_comes_last(folder, requests):
    folder.write("in", "a b c\n")
    count_words(folder, {"mapreduce.job.reduces": 3})
    written = [each["Key"] for name, each in requests if name in ("PutObject", "CopyObject")]
    published = [name.rpartition("/")[2] for name in written if name.rpartition("/")[0] == key(folder / "out")]
    assert sorted(published[:-1]) == ["part-r-00000", "part-r-00001", "part-r-00002"]
    assert published[-1] == "_SUCCESS"


def test_a_rerun_clears_an_unfinished_commit(folder):
    folder.write("in", "a\n")
    for name in ("part-r-00003", "_sengi-job-0123456789abcdef/owner", "_sengi-job-0123456789abcdef/publishing"):
        folder.write(f"out/{name}", "")
    count_words(folder)
    assert folder.all_files("out/") == ["out/_SUCCESS", "out/part-r-00000"]


def test_an_interrupted_upload_leaves_nothing(folder):
    with pytest.raises(KeyboardInterrupt), folder.system.create(folder / "f") as stream:
        stream.write(bytes(20_000_000))
        raise KeyboardInterrupt
    folder.system.create(folder / "dropped").write(b"never closed")
    assert folder.all_files() == []
    assert not folder.system._bucket.call("list_multipart_uploads", Prefix=key(folder / "f")).get("Uploads")


def test_a_large_object_is_copied_in_parts(folder, requests):
    from sengi.storage.s3_transfers import copy

    folder.write("a", data := random.Random(0).randbytes(13_000_000))
    copy(folder.system._bucket, key(folder / "a"), key(folder / "b"), len(data), part_size=6_000_000)
    assert folder.read("b") == data
    assert Counter(name for name, _ in requests)["UploadPartCopy"] == 3


def test_a_read_goes_on_after_its_connection_is_lost(folder, requests):
    folder.write("f", data := random.Random(0).randbytes(30_000_000))
    with folder.system.open(folder / "f") as stream:
        start = stream.read(6_000_000) + stream.read(1)
        before = len(requests)
        with socket.socket(fileno=os.dup(stream.raw._body._raw_stream.fileno())) as connection:
            connection.shutdown(socket.SHUT_RDWR)
        assert start + stream.read() == data
    assert len(requests) > before


def test_a_read_never_mixes_two_versions(folder):
    folder.write("f", bytes(1_000_000))
    with folder.system.open(folder / "f") as stream:
        folder.write("f", b"1" * 1_000_000)
        with pytest.raises(OSError, match="replaced while it was being read"):
            stream.read()


def test_hadoops_properties_and_scheme(folder, sengi):
    folder.write("in", "a a\n")
    secret = os.environ["AWS_SECRET_ACCESS_KEY"]
    settings = {
        "fs.s3a.endpoint": os.environ["AWS_ENDPOINT_URL"].removeprefix("http://"),
        "fs.s3a.connection.ssl.enabled": False,
        "fs.s3a.path.style.access": True,
        "fs.s3a.access.key": os.environ["AWS_ACCESS_KEY_ID"],
        "fs.s3a.secret.key": "for other buckets",
        "fs.s3a.bucket.sengi.secret.key": secret,
    }
    wrong = os.environ | {"AWS_ACCESS_KEY_ID": "nobody", "AWS_SECRET_ACCESS_KEY": "nothing"}
    there = Folder(folder.path.replace("s3:", "s3a:"))
    done = succeeded(sengi("run", "wordcount", *options(settings), there / "in", there / "out", env=wrong))
    assert folder.read("out/part-r-00000") == b"a\t2\n"
    assert secret not in done.stderr


def test_errors_name_the_cure(folder, sengi, tmp_path):
    def message(path, *settings, **variables):
        environment = {name: value for name, value in (os.environ | variables).items() if value}
        done = sengi("run", "wordcount", *settings, path, "out", env=environment)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        return done.stderr

    assert "check the credentials" in message(folder.path, AWS_SECRET_ACCESS_KEY="wrong")
    assert "missing: AWS_SECRET_ACCESS_KEY" in message(folder.path, AWS_SECRET_ACCESS_KEY="")
    nobody = {name: "" for name in os.environ if name.startswith(("AWS_ACCESS", "AWS_SECRET", "AWS_CONTAINER"))}
    assert "no credentials for S3" in message(folder.path, **nobody, AWS_PROFILE="", HOME=str(tmp_path))
    assert "there is no bucket absent" in message("s3://absent/in")
    assert "hush" not in message("s3://me:hush@sengi/in")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        settings = f"-Dfs.s3a.endpoint={endpoint}", "-Dfs.s3a.attempts.maximum=1"
        assert f"cannot reach S3 at {endpoint}" in message(folder.path, *settings)


def test_an_output_that_cannot_be_written_fails_before_any_task(folder):
    with pytest.raises(JobFailed, match="cannot write the output s3://absent/out: there is no bucket"):
        Job(input=folder.write("in", "a\n"), output="s3://absent/out").run()


def test_overwriting_sees_its_input_under_the_other_scheme(folder):
    folder.write("in", "a\n")
    result = count_words(folder)
    with pytest.raises(JobFailed, match="holds the job's input"):
        Job(input=result.output.replace("s3://", "s3a://"), output=result.output, overwrite=True).run()
    assert dict(result) == {"a": "1"}
