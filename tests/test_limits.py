"""Input beyond a stated limit is refused by a process that has too little memory and disk to take it in."""

import gzip
import resource
import struct
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from job_helpers import WORKERS, options, run, save, save_lines, total

from sengi.shuffle.base import Partitioning, Workspace
from sengi.shuffle.interpreted import InterpretedCollector

FORMAT = "mapreduce.job.inputformat.class"
MAX_LINE = "mapreduce.input.linerecordreader.line.maxlength"
HUGE = 8 << 30


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)


@pytest.fixture
def refusal(conf, sengi):
    """What a capped command prints as it fails."""

    def refuse(*args):
        done = sengi(*args, *options(conf | {WORKERS: 1}), preexec_fn=cap)
        assert done.returncode == 1, done.stderr
        assert "MemoryError" not in done.stderr
        assert not Path("out").exists()
        return done.stderr

    return refuse


def save_huge(path, start):
    with open(path, "wb") as stream:
        stream.write(start)
        stream.truncate(HUGE)  # the rest takes no room on disk


@pytest.mark.parametrize(
    ("format", "limit"),
    [("text", MAX_LINE), ("jsonl", MAX_LINE), ("csv", MAX_LINE), ("wholefile", "sengi.input.wholefile.maxsize")],
)
def test_one_line_of_several_gigabytes(format, limit, refusal):
    save_huge("in", b"a line that goes on " * 1000)
    assert limit in refusal("run", "wordcount", f"-D{FORMAT}={format}", "in", "out")


def test_such_a_line_in_a_gzip(refusal):
    Path("in.gz").write_bytes(gzip.compress(b"a" * (8 << 20)) * 1024)
    assert MAX_LINE in refusal("run", "wordcount", "in.gz", "out")


def test_a_commands_endless_line(refusal):
    save_lines("in", ["a"])
    assert MAX_LINE in refusal("streaming", "-input", "in", "-output", "out", "-mapper", "cat /dev/zero")


def test_an_xml_record_with_no_end(refusal):
    save_huge("in", b"<p>")
    reader = "StreamXmlRecordReader,begin=<p>,end=</p>"
    assert MAX_LINE in refusal("streaming", "-input", "in", "-output", "out", "-inputreader", reader)


def test_a_sequence_files_record(refusal):
    run({}, [], output="empty", output_format="sequencefile")
    header = Path("empty/part-r-00000").read_bytes()
    save_huge("in", header + struct.pack(">ii", 2**31 - 1, 0))
    assert "sengi.input.sequencefile.maxsize" in refusal("run", "wordcount", f"-D{FORMAT}=sequencefile", "in", "out")


def test_endless_counters(refusal):
    code = """\
        import itertools
        from sengi import Job, Tool

        def mapper(offset, line, context):
            for number in itertools.count():
                context.counter("Numbers", str(number)).increment()

        class Counting(Tool):
            def run(self, args):
                Job(self.conf, input="in", output="out", mapper=mapper).run()
        """
    save("job.py", code)
    save_lines("in", ["a"])
    assert "a task may use 100,000 counters" in refusal("run", "job.py")


def test_a_configuration_files_size_and_entities(refusal):
    save_huge("huge.xml", b"<configuration>")
    assert "limit of 4 MiB" in refusal("run", "wordcount", "-conf", "huge.xml", "in", "out")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    save("laughs.xml", f'<!DOCTYPE c [<!ENTITY e0 "ha">{entities}]><configuration>&e12;</configuration>')
    assert "amplification" in refusal("run", "wordcount", "-conf", "laughs.xml", "in", "out")


def test_an_archives_size_and_paths(refusal):
    save_lines("in", ["a"])
    entry = tarfile.TarInfo("zeros")
    entry.size = HUGE // 2 + 1
    save_huge("huge.tar", entry.tobuf())
    assert "sengi.archive.max.size" in refusal("run", "wordcount", "-archives", "huge.tar", "in", "out")
    with zipfile.ZipFile("outside.zip", "w") as archive:
        archive.writestr("../stray", "x")
    assert "outside its folder" in refusal("run", "wordcount", "-archives", "outside.zip", "in", "out")


COLLIDING = [number * sys.hash_info.modulus for number in range(2000)]


@pytest.mark.parametrize("shape", [lambda number: number, lambda number: ("a", number)], ids=["int", "tuple"])
def test_keys_with_one_hash_are_filed_under_many(shape, conf):
    keys = list(map(shape, COLLIDING))
    assert len(set(map(hash, keys))) == 1
    collector = InterpretedCollector(Partitioning(), Workspace(".", 1 << 30))
    for key in keys:
        collector.write(key, 1)
    collector.flush()
    assert len(set(map(hash, collector._groups))) == len(keys)

    job = {"mapper": lambda *_: [(key, 1) for key in keys], "combiner": total, "reducer": total}
    assert list(run(conf, ["a", "b"], output_format="pairs", **job)) == [(key, 2) for key in keys]
