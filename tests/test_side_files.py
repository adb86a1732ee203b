"""`-files` and `-archives`."""

import io
import os
import tarfile
import zipfile
from pathlib import Path

import pytest

from sengi import Job, JobFailed

FILES, ARCHIVES = "mapreduce.job.cache.files", "mapreduce.job.cache.archives"


@pytest.fixture(autouse=True)
def in_subfolder(in_empty_folder, tmp_path, monkeypatch):
    for name in ("job/lists", "scratch"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "job")
    Path("lists/english.txt").write_text("shipped")


def read_named(offset, name, context):
    context.write(name, Path(name).read_text())


def run(names, settings, **options):
    """A job that reads the files with these names."""
    Path("in").write_text("\n".join(names))
    conf = {"sengi.local.dir": "../scratch", **settings}
    return dict(Job(conf, input="in", output="out", **{"mapper": read_named, **options}).run())


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)


def write_tar(path, entries, links=()):
    with tarfile.open(path, "w:gz") as archive:
        for name, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
        for name, data in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


@pytest.mark.parametrize("workers", [1, 2])
def test_tasks_see_aliases_and_the_callers_files_which_stay_as_they_were(workers, conf):
    Path("stop").write_text("mine")
    Path("near").write_text("near")
    Path("../far").write_text("far")
    os.chmod("lists/english.txt", 0o444)
    folder = os.getcwd()
    settings = conf | {FILES: "lists/english.txt#stop,lists/english.txt,lists#all", "sengi.local.workers": workers}

    seen = run(["stop", "english.txt", "all/english.txt", "near", "../far"], settings)

    assert seen == dict.fromkeys(["stop", "english.txt", "all/english.txt"], "shipped") | {
        "near": "near",
        "../far": "far",
    }
    assert os.getcwd() == folder
    assert sorted(os.listdir()) == ["in", "lists", "near", "out", "stop"]
    assert Path("stop").read_text() == "mine"
    assert os.stat("lists/english.txt").st_mode & 0o777 == 0o444
    assert os.listdir("../scratch") == []


def test_combiners_reducers_and_partitioners_see_aliases():
    def append(key, values, context):
        context.write(key, "".join(values) + "+" + Path("stop").read_text())

    def partitioner(key, count):
        return len(Path("stop").read_text()) % count

    options = {"combiner": append, "reducer": append, "partitioner": partitioner, "reducers": 2}
    assert run(["stop"], {FILES: "lists/english.txt#stop"}, **options) == {"stop": "shipped+shipped+shipped"}


def test_total_order_samples_with_the_side_files():
    def mapper(offset, line, context):
        context.write(line, Path("stop").read_text())

    run(map(str, range(100, 300)), {FILES: "lists/english.txt#stop"}, mapper=mapper, reducers=2, total_order=True)
    assert all(len(part.read_text().splitlines()) > 50 for part in Path("out").glob("part-*"))


def test_a_failed_job_returns_to_the_callers_folder():
    folder = os.getcwd()
    with pytest.raises(JobFailed, match="FileNotFoundError"):
        run(["absent"], {FILES: "lists/english.txt", "sengi.local.workers": 1})
    assert os.getcwd() == folder
    assert os.listdir("../scratch") == []


def test_a_folder_on_another_file_system_is_copied():
    Path("lists/deep").mkdir()
    Path("lists/deep/french.txt").write_text("deep")
    seen = run(["all/english.txt", "all/deep/french.txt"], {FILES: f"local://{os.getcwd()}/lists#all"})
    assert seen == {"all/english.txt": "shipped", "all/deep/french.txt": "deep"}


def test_a_name_with_a_hash_is_taken_literally_if_it_exists():
    Path("lists/a#b").write_text("odd")
    assert run(["a#b", "c"], {FILES: "lists/a#b,lists/a#b#c"}) == {"a#b": "odd", "c": "odd"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({FILES: "absent.txt#x"}, "side file absent.txt does not exist"),
        ({ARCHIVES: "absent.zip"}, "side file absent.zip does not exist"),
        ({FILES: "lists/english.txt#x,in#x"}, "both named x"),
        ({FILES: "lists/english.txt#../x"}, "plain name"),
        ({ARCHIVES: "lists/english.txt"}, "not a whole zip, jar or tar"),
    ],
)
def test_an_unusable_side_file_fails_before_any_work(settings, message):
    with pytest.raises(JobFailed, match=message):
        run(["absent"], settings)
    assert sorted(os.listdir()) == ["in", "lists"]


@pytest.mark.parametrize("write", [write_zip, write_tar])
class TestArchives:
    def test_it_unpacks_under_its_alias_or_name(self, write):
        write("pack", {"a/b.txt": b"inside"})
        seen = run(["ref/a/b.txt", "pack/a/b.txt"], {ARCHIVES: "pack#ref,pack"})
        assert list(seen.values()) == ["inside", "inside"]

    @pytest.mark.parametrize("name", ["../lists/new", "a/../../lists/new", "{}/lists/new"])
    def test_it_cannot_write_outside_its_folder(self, write, name):
        write("pack", {name.format(os.getcwd()): b"x"})
        with pytest.raises(JobFailed, match="outside its folder"):
            run([], {ARCHIVES: "pack#ref"})
        assert os.listdir("lists") == ["english.txt"]

    @pytest.mark.parametrize("entries", [{"big": bytes(2 << 20)}, dict.fromkeys(map(str, range(300)), b"")])
    def test_its_size_is_limited(self, write, entries):
        write("pack", entries)
        with pytest.raises(JobFailed, match=r"raise sengi\.archive\.max\.size"):
            run([], {ARCHIVES: "pack#ref", "sengi.archive.max.size": "1m"})

    def test_a_cut_off_one_is_named(self, write):
        write("pack", {"a": "".join(map(str, range(50_000))).encode()})
        os.truncate("pack", os.path.getsize("pack") // 2)
        with pytest.raises(JobFailed, match="job/pack"):
            run([], {ARCHIVES: "pack#ref"})


def test_a_link_in_an_archive_cannot_lead_outside():
    write_tar("pack", {"door/new": b"x"}, links=[("door", os.path.abspath("lists"))])
    with pytest.raises(JobFailed, match="cannot unpack the archive"):
        run([], {ARCHIVES: "pack#ref"})
    assert os.listdir("lists") == ["english.txt"]
