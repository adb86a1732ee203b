"""What every file system must do, through the storage layer and through `sengi fs`."""

import errno
import os
import random
from pathlib import Path

import pytest
from job_helpers import succeeded
from places import ROOTS, new_folder, on_cluster

from sengi import Job
from sengi.storage import globs, scheme_of

PLACES = [pytest.param("{}", id="files"), pytest.param("local://{}", id="fsspec")]
PLACES += [on_cluster(root, scheme_of(root)) for root in ROOTS]
ODD_NAMES = ["a[1]", "a{1,2}", "a?", "a*", "a 1", "a#1", "a%31", "a;1", "a+1", "é港"]


@pytest.fixture(params=PLACES)
def folder(request, tmp_path):
    with new_folder(request.param.format(tmp_path)) as made:
        yield made


def test_what_is_written_is_read_from_any_offset(folder):
    data = random.Random(0).randbytes(20_000_000)
    folder.write("big", data)
    assert folder.system.status(folder / "big")[1:4] == ("big", len(data), False)
    assert folder.read("big") == data
    with folder.system.open(folder / "big") as stream:
        for offset in (19_999_990, 0, 5_000_000, 4_999_999, 20_000_000):
            stream.seek(offset)
            count = stream.readinto(buffer := bytearray(300_000))
            assert buffer[:count] == data[offset : offset + 300_000]
        assert stream.seek(-3, os.SEEK_END) == len(data) - 3


def test_what_is_missing(folder):
    folder.write("name-and-more", "")
    assert folder.system.status(folder / "name") is None
    for call in (folder.system.open, folder.system.remove):
        with pytest.raises(FileNotFoundError):
            call(folder / "name")


def test_folders(folder):
    folder.system.make_folder(folder / "a/empty")
    folder.write("a/f", "")
    folder.write("a-b", "")
    assert [(each.path, each.is_folder) for each in folder.system.children(folder.path)] == [
        (folder / "a", True),
        (folder / "a-b", False),
    ]
    with pytest.raises(OSError) as caught:
        folder.system.remove_empty_folder(folder / "a")
    assert caught.value.errno == errno.ENOTEMPTY
    folder.system.remove_empty_folder(folder / "a/empty")
    assert folder.names("a") == ["f"]
    folder.system.rename(folder / "a", folder / "c")
    assert folder.all_files() == ["a-b", "c/f"]
    folder.system.remove(folder / "c")
    assert folder.all_files() == ["a-b"]


def test_a_long_listing_is_whole(folder):
    names = [f"{number:04}" for number in range(1100)]
    for name in names:
        folder.write(f"many/{name}", "")
    assert folder.names("many") == names
    folder.system.remove(folder / "many")
    assert folder.all_files() == []


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_are_literal(folder, name):
    for each in ("a", "a1", name):
        folder.write(f"{each}/{each}", each)
    assert [found.path for found in globs.expand(folder / f"{name}/*")] == [folder / f"{name}/{name}"]
    assert list(Job(input=folder / name, output="out").run()) == [("0", name)]
    folder.system.rename(folder / f"{name}/{name}", folder / f"a1/{name}")
    assert folder.files("a1") == {"a1": b"a1", name: name.encode()}
    folder.system.remove(folder / f"a1/{name}")
    folder.write(f"{name}/f", "")
    folder.system.remove(folder / name)
    assert folder.all_files() == ["a/a", "a1/a1"]


def test_an_interrupted_write_leaves_the_old_file(folder):
    folder.write("f", "old")
    with pytest.raises(KeyboardInterrupt), folder.system.staged(folder / "f") as draft:  # noqa: SIM117
        with folder.system.create(draft) as stream:
            stream.write(bytes(20_000_000))
            raise KeyboardInterrupt
    assert folder.files("") == {"f": b"old"}


def test_the_shell(folder, sengi):
    def fs(*words):
        return succeeded(sengi("fs", *words)).stdout

    Path("d").mkdir()
    Path("d/a[1].txt").write_text("one\n")
    Path("d/a1.txt").write_text("two\n")
    fs("-put", "d", folder.path)
    assert fs("-cat", folder / "d/*.txt") == "two\none\n"
    fs("-cp", folder / "d", folder / "copy")
    fs("-mv", folder / "copy", folder / "moved")
    assert fs("-rm", "-skipTrash", folder / "moved/a[1].txt") == f"Deleted {folder / 'moved/a[1].txt'}\n"
    assert fs("-ls", "-C", folder / "moved") == folder / "moved/a1.txt\n"
    fs("-getmerge", folder / "d", "merged")
    assert Path("merged").read_text() == "two\none\n"
    assert "File exists" in sengi("fs", "-put", "merged", folder / "d/a1.txt").stderr
    fs("-rm", "-r", folder / "d")
    assert folder.all_files() == ["moved/a1.txt"]
