"""Files exchanged with real Hadoop, in both directions. Run with `pytest -m hadoop`.

Hadoop's zstd codec is left out: it needs a native library that is not among Hadoop's jars.
"""

import os
import subprocess
from pathlib import Path
from random import Random

import pytest
from format_helpers import CODEC, compressed, read, write
from writable_samples import SAMPLES

from sengi import Job
from sengi.formats.codecs import codec_named
from sengi.formats.sequencefile import KEY_CLASS, VALUE_CLASS

pytestmark = pytest.mark.hadoop

SOURCES = Path(__file__).with_name("hadoop")
CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4"]
LAYOUTS = [("NONE", "deflate"), *((kind, codec) for kind in ("RECORD", "BLOCK") for codec in CODECS)]
CONTENTS = {
    "empty": b"",
    "short": b"one line\n",
    "repetitive": b"again and again\n" * 50_000,
    "random": Random(1).randbytes(700_000),
}
SPLIT_SIZE = 150_000


@pytest.fixture(scope="module")
def hadoop(tmp_path_factory):
    """Call a method of Exchange.java."""
    jars = tmp_path_factory.mktemp("hadoop") / "classpath"
    fetch = ["mvn", "--quiet", "--batch-mode", "dependency:build-classpath", f"-Dmdep.outputFile={jars}"]
    subprocess.run(fetch, check=True, cwd=SOURCES)
    command = ["java", "-cp", jars.read_text(), SOURCES / "Exchange.java"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as java:

        def call(method, source, target, *more):
            print(
                method, os.path.abspath(source), os.path.abspath(target), *more, sep="\t", file=java.stdin, flush=True
            )
            assert java.stdout.readline() == "ok\n"
            return Path(target).read_bytes()

        yield call


def listing(pairs):
    return "".join(f"{key}\t{value}\n" for key, value in pairs).encode()


def many_pairs():
    """Enough for several blocks, with an empty value and one that is longer than a codec's buffer."""
    random = Random(2)
    sizes = [0, 300_000, *(random.randrange(4000) for _ in range(500))]
    return [(number, random.randbytes(size).hex()) for number, size in enumerate(sizes)]


@pytest.mark.parametrize("step", [100, 1 << 20], ids=["small writes", "one write"])
@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("name", CODECS)
def test_we_read_what_hadoop_compressed(hadoop, name, content, step):
    codec = codec_named(name)
    Path("plain").write_bytes(CONTENTS[content])
    assert codec.decompress(hadoop("compress", "plain", "packed" + codec.extension, step)) == CONTENTS[content]


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("name", CODECS)
def test_hadoop_reads_what_we_compressed(hadoop, name, content):
    codec = codec_named(name)
    with codec.writer(open("packed" + codec.extension, "wb")) as stream:
        stream.write(CONTENTS[content])
    assert hadoop("decompress", "packed" + codec.extension, "plain") == CONTENTS[content]


@pytest.mark.parametrize("name", CODECS)
def test_hadoop_reads_a_jobs_compressed_part(hadoop, name, conf):
    Path("in").write_text("".join(f"{number:06}\tx\n" for number in range(80_000)))
    Job({**conf, CODEC: name}, input="in", output="out", input_format="keyvalue").run()
    assert hadoop("decompress", "out/part-r-00000" + codec_named(name).extension, "plain") == Path("in").read_bytes()


@pytest.mark.parametrize("pairs", [[], many_pairs()], ids=["empty", "full"])
@pytest.mark.parametrize(("kind", "codec"), LAYOUTS)
def test_we_read_hadoops_sequence_files(hadoop, kind, codec, pairs):
    Path("listing").write_bytes(listing(pairs))
    hadoop("write", "listing", "theirs", "LongWritable", "Text", kind, codec_named(codec).java_class)
    assert read("sequencefile", "theirs", size=SPLIT_SIZE) == pairs


@pytest.mark.parametrize("pairs", [[], many_pairs()], ids=["empty", "full"])
@pytest.mark.parametrize(("kind", "codec"), LAYOUTS)
def test_hadoop_reads_our_sequence_files(hadoop, kind, codec, pairs):
    write("sequencefile", "ours", pairs, compressed(kind, codec))
    assert hadoop("list", "ours", "listing", SPLIT_SIZE) == listing(pairs)


@pytest.mark.parametrize(("kind", "codec"), LAYOUTS)
@pytest.mark.parametrize("name", SAMPLES)
def test_each_writable_goes_both_ways(hadoop, name, kind, codec):
    pairs = [(value, value) for value, _ in SAMPLES[name]]
    texts = [(text, text) for _, text in SAMPLES[name]]

    write("sequencefile", "ours", pairs, {**compressed(kind, codec), KEY_CLASS: name, VALUE_CLASS: name})
    assert hadoop("list", "ours", "listing", SPLIT_SIZE) == listing(texts)

    hadoop("write", "listing", "theirs", name, name, kind, codec_named(codec).java_class)
    assert repr(read("sequencefile", "theirs")) == repr(pairs)
    assert read("sequencefile-text", "theirs") == texts
