"""What is particular to HDFS, and how site files say where a bare path points."""

import getpass
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from job_helpers import save, succeeded
from places import ROOTS, new_folder

from sengi import Job, JobFailed
from sengi.storage import root_of

HDFS = next((root for root in ROOTS if root.startswith("hdfs://")), "")


@pytest.fixture(params=[pytest.param(HDFS, id="hdfs", marks=pytest.mark.cluster)])
def folder(request):
    if not request.param:
        pytest.skip("needs the hadoop cluster")
    with new_folder(request.param) as made:
        yield made


@pytest.fixture
def fs(sengi):
    return lambda *words: succeeded(sengi("fs", *words)).stdout


def use_site_file(monkeypatch, settings):
    listed = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    save("conf/core-site.xml", f"<configuration>{listed}</configuration>")
    monkeypatch.setenv("HADOOP_CONF_DIR", os.path.abspath("conf"))


def test_where_a_bare_path_points(folder, fs, monkeypatch):
    root, inner = root_of(HDFS), folder.system.inner(folder.write(f"{getpass.getuser()}/f", "remote"))
    save("f", "local")
    assert fs("-fs", root, "-cat", inner) == fs(f"-Dfs.default.name={root}", "-cat", inner) == "remote"
    use_site_file(monkeypatch, {"fs.defaultFS": root, "dfs.user.home.dir.prefix": folder.system.inner(folder.path)})
    assert fs("-cat", inner, "f", f"hdfs://{inner}", f"hdfs:{inner}") == "remote" * 4
    assert fs("-fs", "file:///", "-cat", "f") == fs("-cat", Path("f").absolute().as_uri()) == "local"
    fs("-put", "f", "g")
    assert folder.read(f"{getpass.getuser()}/g") == b"local"
    assert fs("-ls", "-C") + fs("-ls", "-C", "-d", ".", "/", inner, "g") == f"f\ng\n.\n/\n{inner}\ng\n"


def test_a_job_follows_the_site_files_but_its_side_files_are_local(folder, monkeypatch):
    def mapper(key, value, context):
        context.write(value, Path("side").read_text())

    use_site_file(monkeypatch, {"fs.defaultFS": root_of(HDFS), "mapreduce.job.reduces": 3})
    save("side", "here")
    source, target = folder.system.inner(folder.write("in", "line\n")), folder.system.inner(folder / "out")
    local = Path("between").absolute().as_uri()
    first = Job({"mapreduce.job.cache.files": "side"}, input=source, output=local, mapper=mapper).run()
    Job(input=first, output=target).run()
    assert folder.files("out") == {"_SUCCESS": b"", "part-r-00000": b"line\there\n"}


def test_a_name_service_whose_first_namenode_is_down(folder, fs, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nodes = {"a": f"127.0.0.1:{closed.getsockname()[1]}", "b": root_of(HDFS).removeprefix("hdfs://")}
        addresses = {f"dfs.namenode.rpc-address.pair.{node}": address for node, address in nodes.items()}
        use_site_file(monkeypatch, {"fs.defaultFS": "hdfs://pair", "dfs.ha.namenodes.pair": "a,b", **addresses})
        assert fs("-cat", folder.system.inner(folder.write("f", "text"))) == "text"


def test_the_port_may_be_left_out(folder, fs):
    assert fs("-cat", folder.write("f", "text").replace(":8020", "")) == "text"


def test_hadoop_reads_what_sengi_wrote_across_blocks(folder, fs):
    Path("f").write_bytes(data := os.urandom(2_500_000))
    fs("-Ddfs.blocksize=1m", "-Ddfs.replication=2", "-Dfs.permissions.umask-mode=027", "-put", "f", folder / "f")
    assert fs("-stat", "%o %r %a", folder / "f") == "1048576 2 640\n"
    hadoop = Path(os.environ["HADOOP_HOME"], "bin/hadoop")
    assert succeeded(subprocess.run([hadoop, "fs", "-cat", folder / "f"], capture_output=True)).stdout == data
    assert folder.read("f") == data


@pytest.mark.parametrize("name", ["a[1]", "a#1", "a?", "a 1", "a%31"])
def test_rm_takes_only_what_it_is_given_and_uses_the_trash(folder, fs, name):
    for each in ("a", "a1", name):
        folder.write(each, each)
    moved = fs("-rm", folder / name).partition(" to trash at: ")[2][:-1]
    assert folder.names() == ["a", "a1"]
    assert "/.Trash/Current/" in moved and fs("-cat", moved) == name
    fs("-mv", moved, folder.path)
    assert fs("-rm", "-skipTrash", folder / name) == f"Deleted {folder / name}\n"
    assert folder.all_files() == ["a", "a1"]


def test_the_namenodes_refusals_take_one_line(folder, sengi, monkeypatch):
    folder.write("f", "line\n")
    assert sengi("fs", "-touchz", folder / "a:b").stderr.endswith("look for a colon in it\n")
    monkeypatch.setenv("HADOOP_USER_NAME", "stranger")
    for words in (("fs", "-rm", folder / "f"), ("run", "wordcount", folder / "f", folder / "out")):
        [line] = sengi(*words).stderr.splitlines()
        assert "Permission denied: user=stranger, access=WRITE" in line


def test_overwriting_spares_the_input_under_another_name(folder):
    source = folder.write("out/part-r-00000", "line\n")
    target = "hdfs://" + folder.system.inner(folder / "out")
    with pytest.raises(JobFailed, match="holds the job's input"):
        Job({"fs.defaultFS": root_of(HDFS)}, input=source, output=target, overwrite=True).run()


def test_an_unreachable_namenode(sengi):
    pytest.importorskip("hdfs_native")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        path = f"hdfs://127.0.0.1:{closed.getsockname()[1]}/f"
        for words in (("fs", "-ls", path), ("run", "wordcount", path, "out"), ("run", "wordcount", __file__, path)):
            [line] = sengi(*words).stderr.splitlines()
            assert "Connection refused; start the NameNode" in line


def test_the_missing_extra():
    program = "import sys; sys.modules['hdfs_native'] = None; from sengi.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "fs", "-ls", "hdfs://127.0.0.1:1/"]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert "pip install '.[hdfs]'" in line


def test_a_conf_dir_that_is_not_there(sengi, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", "nowhere")
    [line] = sengi("fs", "-ls").stderr.splitlines()
    assert line.endswith("correct HADOOP_CONF_DIR")
