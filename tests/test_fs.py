"""`sengi fs`, beyond the recorded cases. Layouts and messages are those of Hadoop 3.5.0's FsShell."""

import errno
import gzip
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sengi import Configuration
from sengi.cli import main
from sengi.cli.fs import copying
from sengi.cli.fs.display import size_text
from sengi.cli.fs.paths import PathError
from sengi.cli.fs.removing import removable
from sengi.cli.fs.shell import Shell

FS = [sys.executable, "-m", "sengi", "fs"]
FILES = {"d/a": "ay\n", "d/b": "b" * 2000, "d/s/c": "sea\n", "f": "eff\n"}
THEN = 1583298367.5


@pytest.fixture(autouse=True)
def files(in_empty_folder, tmp_path, monkeypatch):
    """Work two levels down, so that a guard that failed on `..` would still harm nothing but this test's files."""
    (tmp_path / "above/work").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "above/work")
    for name, content in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
        Path(name).chmod(0o640)
        os.utime(name, (THEN, THEN))


@pytest.fixture
def fs(capfd):
    """Run in this process, and give the status, stdout and stderr."""

    def run(line, *more):
        return main(["fs", *line.split(), *map(str, more)]), *capfd.readouterr()

    return run


def tree():
    return {str(path): path.read_text() for path in Path().rglob("*") if path.is_file() and not path.is_symlink()}


def test_ls_layout(fs):
    who = f"{Path('f').owner()} {Path('f').group()}"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(THEN))
    assert fs("-ls -h d/b ./d//s/")[1].splitlines() == [
        f"-rw-r-----   1 {who}      2.0 K {when} d/b",
        "Found 1 items",
        f"-rw-r-----   1 {who}          4 {when} d/s/c",
    ]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("-ls -C", "d\nf\n"),
        ("-ls -C -r d", "d/s\nd/b\nd/a\n"),
        ("-ls -C -t d", "d/s\nd/a\nd/b\n"),
        ("-ls -C -R d", "d/a\nd/b\nd/s\nd/s/c\n"),
        ("-cat f,d/a", "eff\nay\n"),
        ("-cat -D a=b -ignoreCrc f -fs file:///", "eff\n"),
        ("-du -h d", "3      3      d/a\n2.0 K  2.0 K  d/b\n4      4      d/s\n"),
        ("-du -s -v f", f"SIZE  DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS  FULL_PATH_NAME\n4     {'4':39}f\n"),
        ("-count -h d", "           2            3              2.0 K d\n"),
        ("-count -u f", "        none             inf            none             inf f\n"),
        ("-count -q -t ssd f", "          none                inf f\n"),
        ("-stat f", "2020-03-04 05:06:07\n"),
        ("-stat %a|%A|%o|%r|%Y|%%|%z|% f", "640|rw-r-----|33554432|1|1583298367500|%|z|\n"),
        ("-stat %n . d/s/..", "work\nd\n"),
        ("-rmdir --ignore-fail-on-non-empty d", ""),
        ("-usage rm", "Usage: sengi fs [generic options] -rm [-f] [-r|-R] [-skipTrash] [-safely] <src> ...\n"),
    ],
)
def test_output(fs, line, wanted):
    assert fs(line) == (0, wanted, "")


def test_ls_by_size(fs):
    Path("d/s/longer").write_text("a longer file")
    assert fs("-ls -C -S d/s")[1] == "d/s/longer\nd/s/c\n"
    assert fs("-ls -C -S -r d/s")[1] == "d/s/c\nd/s/longer\n"


def test_a_uri_is_listed_as_a_uri(fs):
    assert fs("-ls -C", f"file:{Path.cwd()}/d/s")[1] == f"file://{Path.cwd()}/d/s/c\n"


@pytest.mark.parametrize(
    ("size", "text"), [(1023, "1023"), (1024, "1 K"), (1280, "1.3 K"), (2**20 - 1, "1.0 M"), (3 << 30, "3 G")]
)
def test_human_sizes(size, text):
    assert size_text(size, human=True) == text


@pytest.mark.parametrize("line", ["-help", "--help", "-help ls", "-ls --help"])
def test_help(fs, line):
    status, out, _ = fs(line)
    assert status == 0
    assert "-R  List subdirectories too." in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "No command given"),
        ("ls", "Did you mean -ls?"),
        ("-rm -rf d", "-rm: Illegal option -rf"),
        ("-head f f", "Too many arguments: expected 1 but got 2"),
        ("-cp f", "Not enough arguments: expected 2 but got 1"),
        ("-test f", "No test flag given"),
        ("-test -e -d f", "Only one test flag is allowed"),
        ("-tail -s soon f", "milliseconds"),
        ("-ls -D novalue", "NAME=VALUE"),
    ],
)
def test_usage_errors(fs, line, message):
    status, out, err = fs(line)
    assert (status, out) == (255, "")
    assert message in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-cat f,none", "cat: `f,none': No such file or directory"),
        ("-rm f,d/a", "rm: `f,d/a': No such file or directory"),
        ("-rmdir d", "rmdir: `d': Directory is not empty"),
        ("-rmdir f", "rmdir: `f': Is not a directory"),
        ("-mkdir -p f", "mkdir: `f': Is not a directory"),
        ("-touchz d", "touchz: `d': Is a directory"),
        ("-cp -f f ./f", "cp: `f' to `f': are identical"),
        ("-cp -f d .", "cp: `d' to `d': are identical"),
        ("-cp d d/s", "cp: `d' to `d/s/d': is a subdirectory of itself"),
        ("-cp -f d f", "cp: `f': Is not a directory"),
        ("-cp f d/*", "cp: `d/*': Too many matches"),
        ("-cp f none/", "cp: `none': No such file or directory"),
        ("-cp d/a d/b f", "cp: `f': Is not a directory"),
        ("-put f none/x", "put: `none': No such file or directory"),
        ("-mv d d/s", "mv: `d' to `d/s/d': is a subdirectory of itself"),
        ("-getmerge d none f", "getmerge: `none': No such file or directory"),
        ("-getmerge f d", "getmerge: `d': Is a directory"),
        ("-getmerge d d/a", "getmerge: `d/a': Is one of the files to merge; remove it, or merge to another place"),
    ],
)
def test_failures_change_nothing(fs, line, message):
    assert fs(line) == (1, "", message + "\n")
    assert tree() == FILES


def test_text_names_a_damaged_file_and_goes_on(fs):
    Path("cut.gz").write_bytes(gzip.compress(b"text")[:10])
    status, out, err = fs("-text cut.gz f")
    assert (status, out) == (1, "eff\n")
    assert err.startswith("text: `cut.gz': ")


def test_odd_names_are_made_and_removed_literally(fs):
    assert fs("-touchz -- -f a1 a[1]")[0] == 0
    assert fs("-cp -f f [a]1")[0] == 0
    assert fs("-rm -- -f a[1] [a]1") == (0, "Deleted -f\nDeleted a[1]\nDeleted [a]1\n", "")
    assert tree() == FILES | {"a1": ""}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_printed_as_its_bytes():
    Path(os.fsdecode(b"d/s/\xff")).touch()
    done = subprocess.run([*FS, "-ls", "-C", "d/s"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "utf8"})
    assert done.stdout == b"d/s/c\nd/s/\xff\n"


# Removing


@pytest.mark.parametrize("path", ["/", "//", "/.", "/..", "file:///", "file:/", "{/,none}"])
def test_the_root_is_not_removable(path):
    with pytest.raises(PathError, match="root directory"):
        removable(Shell("rm", Configuration(), {}), path)  # the guard alone, which removes nothing


@pytest.mark.parametrize(
    "path", [".", "./", "..", "d/..", "d/.", "../work", "../*", "{f,.}", "{d/s/..,f}", "$PWD", "file://$PWD/../"]
)
def test_rm_refuses_the_working_folder_and_what_holds_it(fs, path):
    status, out, err = fs("-rm -r -f", path.replace("$PWD", os.getcwd()))
    assert (status, out, tree()) == (1, "", FILES)
    assert "Refusing" in err


def test_rm_refuses_the_link_that_the_shell_came_through(fs, tmp_path, monkeypatch):
    (tmp_path / "door").symlink_to(Path.cwd())
    monkeypatch.setenv("PWD", str(tmp_path / "door"))
    assert fs("-rm -r", tmp_path / "door")[0] == 1
    assert (tmp_path / "door").is_symlink()


def test_an_empty_argument_stops_the_whole_command(fs):
    assert fs("-rm -r -f f", "")[0] == 255
    assert tree() == FILES


@pytest.mark.parametrize("path", ["o", "o/*", "o/link", "o/link/", "o/*/*", "o/*/a", "o/*/", "{o/../o/link/.,none}"])
def test_rm_never_follows_a_link(fs, path):
    os.mkdir("o")
    os.symlink("../d", "o/link")
    assert fs("-rm -r -f", path)[0] == 0
    assert tree() == FILES
    assert os.path.islink("o/link") == path.startswith("o/*/")


def test_a_broken_link_does_not_exist_but_can_be_removed(fs):
    os.symlink("none", "link")
    assert fs("-test -e link") == (1, "", "")
    assert fs("-rm link") == (0, "Deleted link\n", "")


def test_rm_does_not_pretend_to_have_a_trash(fs):
    assert "-skipTrash" in fs("-D fs.trash.interval=60 -rm f")[2]
    assert fs("-D fs.trash.interval=60 -rm -skipTrash f") == (0, "Deleted f\n", "")


@pytest.mark.parametrize(
    ("limit", "answer", "kept"), [(2, "y\n", False), (2, "n\n", True), (2, "", True), (3, "", False)]
)
def test_rm_safely_asks_above_the_limit(fs, limit, answer, kept, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    status, _, err = fs(f"-D hadoop.shell.safely.delete.limit.num.files={limit} -rm -r -safely d")
    assert (status, os.path.exists("d")) == (int(kept), kept)
    assert ("Proceed deleting 3 files?" in err) == (limit == 2)


# Copying


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_is_not_copied_onto_another_name_for_itself(fs, link):
    link("f", "alias")
    assert fs("-cp -f f alias") == (1, "", "cp: `f' to `alias': are identical\n")


def test_a_folder_is_not_copied_into_itself_through_a_link(fs):
    os.symlink("d/s", "link")
    assert "subdirectory of itself" in fs("-cp d link")[2]
    os.mkdir("e")
    os.symlink("../e", "d/way")
    assert "holds the copy" in fs("-cp d e")[2]
    assert os.listdir("e") == []


@pytest.mark.parametrize("line", ["-ls -R d", "-du d", "-count d", "-cp d e"])
def test_a_loop_of_links_is_reported(fs, line):
    os.symlink("..", "d/s/up")
    status, _, err = fs(line)
    assert (status, err) == (1, f"{line.split()[0][1:]}: `d/s/up': Is a link back to a directory above it\n")


def test_a_folder_is_merged_into_one_that_exists(fs):
    Path("e/d").mkdir(parents=True)
    Path("e/d/a").write_text("old")
    assert fs("-cp d e") == (1, "", "cp: `e/d/a': File exists\n")
    assert (tree()["e/d/a"], tree()["e/d/s/c"]) == ("old", "sea\n")
    assert fs("-cp -f d e")[0] == 0
    assert tree()["e/d/a"] == "ay\n"


@pytest.mark.parametrize("line", ["-cp -p", "-cp -ptop", "-put -p -t 2", "-copyToLocal -p"])
def test_attributes_can_be_kept(fs, line):
    assert fs(line, "d", "e")[0] == 0
    assert (os.stat("e/s/c").st_mtime, os.stat("e/s/c").st_mode & 0o777) == (THEN, 0o640)


def test_get_defaults_to_the_working_folder(fs):
    assert fs("-get d/s/c")[0] == 0
    assert tree() == FILES | {"c": "sea\n"}


@pytest.mark.parametrize("line", ["-cp d e", "-put d/a new", "-get -f d/a f", "-getmerge d f"])
def test_a_failed_copy_leaves_nothing(fs, line, monkeypatch):
    def fill_the_disk(source, sink):
        sink.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(copying, "transfer", fill_the_disk)
    status, _, err = fs(line)
    assert (status, tree(), sorted(os.listdir())) == (1, FILES, ["d", "f"])
    assert "No space left on device" in err


def test_a_terminated_copy_leaves_nothing():
    with subprocess.Popen([*FS, "-put", "-f", "-", "f"], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"x" * (4 << 20))  # more than a pipe holds, so the copy has begun
        process.stdin.flush()
        process.terminate()
    assert (process.returncode, tree()) == (128 + signal.SIGTERM, FILES)


def test_getmerge_into_its_source_folder_reads_only_what_was_there(fs):
    assert fs("-getmerge d d/all")[0] == 0
    assert tree() == FILES | {"d/all": FILES["d/a"] + FILES["d/b"]}


def test_a_pipe_is_written_to_and_not_replaced(fs):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert fs("-getmerge f d/a pipe")[0] == 0
        assert reader.read() == b"eff\nay\n"


# As a process


def test_cat_is_quiet_when_its_reader_leaves():
    Path("big").write_bytes(b"line\n" * 1_000_000)
    with subprocess.Popen([*FS, "-cat", "b*", "f"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"line\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_cat_will_not_append_a_file_to_itself():
    with open("f", "ab") as out:
        done = subprocess.run([*FS, "-cat", "f", "d/a"], stdout=out, stderr=subprocess.PIPE, timeout=20)
    assert (done.stderr, tree()["f"]) == (b"cat: `f': Input file is output file\n", "eff\nay\n")


def test_tail_follows_a_growing_file():
    with subprocess.Popen([*FS, "-tail", "-f", "-s", "10", "f"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"eff\n"
            with open("f", "a") as file:
                file.write("more\n")
            assert process.stdout.readline() == b"more\n"
        finally:
            process.kill()


def test_ls_imports_nothing_heavy():
    script = "import sys, sengi.cli; sengi.cli.main(['fs', '-ls']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "sengi.cli.fs" in modules
    assert not {"dataclasses", "inspect", "logging", "sengi.job", "sengi.formats", "llvmlite"} & set(modules)
