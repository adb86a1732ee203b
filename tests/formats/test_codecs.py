import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import zlib
from pathlib import Path
from random import Random

import pyarrow
import pytest
from format_helpers import CODEC, damage, read_bytes, values

from sengi import ConfigurationError, Job, JobFailed
from sengi.errors import InputError
from sengi.formats.codecs import CODECS, DamagedData, codec_named

TEXT = b"".join(b"line %d\n" % number for number in range(200))
LIBRARIES = {
    "deflate": (zlib.compress, zlib.decompress),
    "gzip": (gzip.compress, gzip.decompress),
    "bzip2": (bz2.compress, bz2.decompress),
    "xz": (lzma.compress, lzma.decompress),
    "zstd": (
        lambda data: pyarrow.compress(data, "zstd", asbytes=True),
        lambda data: pyarrow.input_stream(pyarrow.py_buffer(data), "zstd").read(),
    ),
}

each_codec = pytest.mark.parametrize("codec", CODECS, ids=lambda codec: codec.name)


@each_codec
def test_one_job_reads_what_another_compressed(codec, conf):
    Path("in").write_text("b\t1\na\t2\n")
    Job({**conf, CODEC: codec.name}, input="in", output="first", input_format="keyvalue", reducers=3).run()
    assert sorted(os.listdir("first")) == ["_SUCCESS", *(f"part-r-0000{n}{codec.extension}" for n in range(3))]
    assert list(Job(conf, input="first", output="second", input_format="keyvalue").run()) == [("a", "2"), ("b", "1")]


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_usual_library_agrees(name):
    codec, (compress, decompress) = codec_named(name), LIBRARIES[name]
    assert decompress(codec.compress(TEXT)) == TEXT
    assert codec.decompress(compress(TEXT)) == TEXT


@pytest.mark.parametrize(("name", "algorithm"), [("snappy", "snappy"), ("lz4", "lz4_raw")])
def test_a_block_may_have_several_chunks(name, algorithm):
    chunks = [pyarrow.compress(part, algorithm, asbytes=True) for part in (TEXT[:500], TEXT[500:])]
    block = len(TEXT).to_bytes(4) + b"".join(len(chunk).to_bytes(4) + chunk for chunk in chunks)
    assert codec_named(name).decompress(block) == TEXT


@each_codec
def test_joined_files_are_read_through(codec):
    parts = [TEXT, b"", Random(1).randbytes(300_000), bytes(700_000)]
    assert codec.reader(io.BytesIO(b"".join(map(codec.compress, parts)))).read() == b"".join(parts)


@each_codec
def test_extension_may_be_in_capitals(codec):
    assert values(read_bytes("text", codec.compress(b"a\n"), name="IN" + codec.extension.upper())) == ["a"]


@each_codec
def test_decompression_comes_in_bounded_pieces(codec):
    assert max(map(len, codec.decoder(io.BytesIO(codec.compress(bytes(3 << 20)))))) <= 1 << 18


@each_codec
def test_a_file_cut_anywhere_is_refused(codec):
    data = codec.compress(TEXT)
    for size in range(1, len(data)):
        with pytest.raises(DamagedData):
            codec.decompress(data[:size])


@each_codec
def test_a_cut_file_fails_the_job_by_name(codec, conf):
    name = "cut" + codec.extension
    Path(name).write_bytes(codec.compress(TEXT)[:-3])
    with pytest.raises(JobFailed, match=f"{name}: the {codec.name} data ends too early"):
        Job(conf, input=name, output="out").run()
    assert not Path("out").exists()


@each_codec
def test_plain_text_under_a_codecs_name_is_refused(codec):
    with pytest.raises(InputError, match=f"plain{codec.extension}: .*{codec.name}"):
        read_bytes("text", TEXT, name="plain" + codec.extension)


@each_codec
def test_damage_gives_only_clean_errors(codec):
    random, data, refused = Random(2), codec.compress(TEXT), 0
    for _ in range(500):
        try:
            content = codec.decompress(damage(data, random))
        except DamagedData:
            refused += 1
        else:
            assert content == TEXT or codec.name in ("snappy", "lz4")  # Hadoop's framing has no checksum
    assert refused > 100


def test_the_lz4_tools_own_framing_is_named():
    with pytest.raises(InputError, match=r"in\.lz4: .*framing of the command-line tool"):
        read_bytes("text", pyarrow.compress(TEXT, "lz4", asbytes=True), name="in.lz4")


@pytest.mark.parametrize("name", ["gzip", "bzip2", "zstd", "xz"])
def test_compressed_data_without_its_extension_is_refused(name):
    codec = codec_named(name)
    with pytest.raises(InputError, match=f"input holds compressed data.*add {codec.extension}"):
        read_bytes("text", codec.compress(TEXT), {"sengi.input.encoding": "latin-1"})


@pytest.mark.parametrize(
    ("java_class", "name"),
    [("ZStandardCodec", "zstd"), ("SnappyCodec", "snappy"), ("Lz4Codec", "lz4"), ("DeflateCodec", "deflate")],
)
def test_hadoops_class_names(java_class, name):
    assert codec_named("org.apache.hadoop.io.compress." + java_class).name == name


def test_an_unknown_codec_lists_the_known():
    Path("in").touch()
    with pytest.raises(ConfigurationError, match=r"'lzo'; use one of .*zstd"):
        Job({CODEC: "lzo"}, input="in", output="out").plan()


def test_a_text_job_loads_no_other_formats_library():
    Path("in").write_text("a\n")
    script = "import sys, sengi; sengi.Job(input='in', output='out').run(); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "sengi.formats.text" in modules
    assert not {"cramjam", "csv", "isal", "pyarrow", "sengi.formats.containers", "sengi.formats.jsonl"} & modules
