import errno
import gzip
import io
import os
from pathlib import Path

import pytest

from sengi import Configuration, SengiError, storage
from sengi.formats.listing import list_files
from sengi.storage import globs
from sengi.storage.local import path_of_uri
from sengi.storage.streams import transfer

LOCAL = storage.filesystem(".")
DATA = bytes(range(256)) * 2000


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)


def expand(pattern, **options):
    return [status.path for status in globs.expand(pattern, **options)]


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("d/*", "d/.h d/a1 d/a2 d/b1 d/s"),
        ("d/a?", "d/a1 d/a2"),
        ("d/[a-b]1", "d/a1 d/b1"),
        ("d/[^a]1", "d/b1"),
        ("d/[!a]1", "d/b1"),
        ("d/{b1,a1,none}", "d/a1 d/b1"),
        ("d/{a{1,2},a*}", "d/a1 d/a2"),
        ("{d/s,e}/a1", "d/s/a1 e/a1"),
        ("*/a1", "d/a1 e/a1"),
        ("**/a1", "d/a1 e/a1"),
        ("d/*/", "d/s"),
        ("d/A*", ""),
        ("d/a1/*", ""),
        ("none/*", ""),
        ("", ""),
    ],
)
def test_globs(pattern, wanted):
    make("d/a1", "d/a2", "d/b1", "d/.h", "d/s/a1", "e/a1")
    assert expand(pattern) == wanted.split()


def test_a_glob_may_be_longer_than_a_file_name():
    make("d/7")
    assert expand("d/{" + ",".join(map(str, range(500))) + "}") == ["d/7"]


@pytest.mark.parametrize("name", ["a[1]", "a{1,2}", "a?", "a*", "a 1", "a#1", "a%31", "a:1", "a\\1"])
def test_what_exists_is_taken_literally(name):
    make(f"{name}/f", "a1/f")
    assert expand(name) == [name]
    assert expand(f"{name}/*") == [f"{name}/f"]


def test_a_backslash_escapes():
    make("a[1]x", "a1x", "b*", "bb")
    assert expand(r"a\[1\]*") == ["a[1]x"]
    assert expand(r"b\*") == ["b*"]


def test_wildcards_can_be_kept_from_looking_behind_links():
    make("outside/f", "d/s/f")
    os.symlink("../outside", "d/link")
    assert expand("d/*/f") == ["d/link/f", "d/s/f"]
    assert expand("d/*/f", through_links=False) == ["d/s/f"]
    assert expand("*/link/f", through_links=False) == []
    assert expand("d/link/*", through_links=False) == ["d/link/f"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("a,b", ["a", "b"]), ("{a,b},c", ["{a,b}", "c"]), ("{a,{b,c}}", ["{a,{b,c}}"]), (r"a\,b,", [r"a\,b", ""])],
)
def test_comma_lists(text, wanted):
    assert globs.split_list(text) == wanted


def test_a_name_with_a_comma_beats_the_list():
    make("a", "b", "a,b")
    assert [file.name for file in list_files("a,b", Configuration())] == ["a,b"]
    assert [file.name for file in list_files("b,a", Configuration())] == ["b", "a"]


@pytest.mark.parametrize(
    ("uri", "windows", "path"),
    [
        ("file:///data/a", False, "/data/a"),
        ("file:/data/a", False, "/data/a"),
        ("file://localhost/data/a", False, "/data/a"),
        ("file:///data/a b#c?d", False, "/data/a b#c?d"),
        ("file:///data/a%20b", False, "/data/a b"),
        ("file:///C:/data/a", True, "C:/data/a"),
        ("file:/C:/data/a", True, "C:/data/a"),
        ("file://C:/data/a", True, "C:/data/a"),
        ("file://server/share/a", True, "//server/share/a"),
    ],
)
def test_file_uris(uri, windows, path):
    assert path_of_uri(uri, windows) == path


def test_an_escape_that_exists_as_written_stays(tmp_path):
    make("a%20b/f")
    assert storage.resolve(f"file://{tmp_path}/a%20b/f", Configuration()) == f"{tmp_path}/a%20b/f"


def test_a_relative_file_uri_is_refused():
    with pytest.raises(SengiError, match="names the host 'data'"):
        path_of_uri("file://data/a", windows=False)


@pytest.mark.parametrize("path", ["C:/data", "C://data", "C:\\data", "a:b"])
def test_a_drive_is_no_scheme(path):
    assert storage.scheme_of(path) == ""


@pytest.mark.parametrize(("path", "wanted"), [("./a//b/", "a/b"), ("a/../b/./", "a/../b"), ("//../", "/..")])
def test_normalize_leaves_steps_up_alone(path, wanted):
    assert LOCAL.normalize(path) == wanted


def test_holds_sees_through_links_and_is_not_a_prefix_test():
    make("a/b/f", "ab/f")
    os.symlink("a/b", "link")
    assert LOCAL.holds("a", "link/not/there/yet")
    assert not LOCAL.holds("a", "ab/f")


def test_hadoops_checksums_are_hidden_and_follow_their_files():
    make("d/a", "d/.a.crc", "d/b", "d/.b.crc", "d/.orphan.crc", "new")
    assert [child.name for child in LOCAL.children("d")] == [".orphan.crc", "a", "b"]
    LOCAL.rename("d/a", "d/c")
    LOCAL.rename("new", "d/b")
    assert sorted(os.listdir("d")) == [".c.crc", ".orphan.crc", "b", "c"]
    LOCAL.remove("d/c")
    assert sorted(os.listdir("d")) == [".orphan.crc", "b"]


def test_rename_across_devices_keeps_links(monkeypatch):
    make("d/f")
    os.symlink("f", "d/link")
    replace = os.replace

    def other_device(source, target):
        if source == "d":
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    monkeypatch.setattr(os, "replace", other_device)
    LOCAL.rename("d", "e")
    assert (os.listdir(), os.readlink("e/link"), Path("e/f").read_text()) == (["e"], "f", "d/f")


@pytest.mark.parametrize("mode", ["wb", "ab"])
@pytest.mark.parametrize("refused", [(), ("copy_file_range",), ("copy_file_range", "sendfile")])
def test_transfer_keeps_its_place_in_both_streams(mode, refused, monkeypatch):
    def refuse(*args):
        raise OSError(errno.EINVAL, "Invalid argument")

    for call in refused:
        monkeypatch.setattr(os, call, refuse, raising=False)
    Path("in").write_bytes(DATA)
    with open("in", "rb") as source, open("out", mode) as sink:
        sink.write(source.read(3))
        transfer(source, sink)
        sink.write(b"end")
    assert Path("out").read_bytes() == DATA + b"end"


def test_transfer_does_not_bypass_a_decompressor():
    Path("in").write_bytes(gzip.compress(DATA))
    with io.BufferedReader(gzip.open("in")) as source, open("out", "wb") as sink:
        transfer(source, sink)
    assert Path("out").read_bytes() == DATA
