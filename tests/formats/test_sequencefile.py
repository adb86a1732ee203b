import os
from pathlib import Path
from random import Random

import pytest
from format_helpers import CODEC, compressed, damage, read, read_bytes, write, write_and_read_back
from hypothesis import given
from hypothesis import strategies as st
from writable_samples import SAMPLES

from sengi import ConfigurationError, Descending, Job, JobFailed, properties
from sengi.errors import InputError
from sengi.formats import sequence_layout
from sengi.formats.codecs import CODECS
from sengi.formats.sequence_layout import MAX_SIZE
from sengi.formats.sequencefile import COMPRESSION_TYPE, KEY_CLASS, VALUE_CLASS
from sengi.formats.writables import decode_vint, decode_vints, encode_vint

PAIRS = [(f"key {number}", number * 1000) for number in range(12)]
LAYOUTS = [("none", "deflate")] + [(kind, c.name) for kind in ("record", "block") for c in CODECS if c.java_class]

each_layout = pytest.mark.parametrize(("kind", "codec"), LAYOUTS)


def test_a_file_laid_out_by_hand():
    sync = bytes(range(16))
    header = b"SEQ\x06\x19org.apache.hadoop.io.Text\x20org.apache.hadoop.io.IntWritable\0\0\0\0\0\1\1k\1v" + sync
    record = bytes.fromhex("00000006 00000002 0161 fffffffe")
    assert read_bytes("sequencefile", header + record + b"\xff" * 4 + sync + record) == [("a", -2)] * 2


@pytest.mark.parametrize(
    ("number", "spelt"), [(127, "7f"), (128, "8f80"), (300, "8e012c"), (-112, "90"), (-113, "8770")]
)
def test_variable_length_integers_are_hadoops(number, spelt):
    assert encode_vint(number).hex() == spelt
    assert decode_vint(bytes.fromhex(spelt)) == number


@given(st.lists(st.integers(-(1 << 63), (1 << 63) - 1)))
def test_variable_length_integers_read_back(numbers):
    assert decode_vints(b"".join(map(encode_vint, numbers))) == numbers


@pytest.mark.parametrize("name", SAMPLES)
def test_each_writable(name):
    pairs = [(value, value) for value, _ in SAMPLES[name]]
    write("sequencefile", "part", pairs, {KEY_CLASS: name, VALUE_CLASS: "org.apache.hadoop.io." + name})
    assert repr(read("sequencefile", "part")) == repr(pairs)
    assert read("sequencefile-text", "part") == [(text, text) for _, text in SAMPLES[name]]


@pytest.mark.parametrize(
    ("value", "name"),
    [("", "Text"), (b"", "Bytes"), (1, "Long"), (1.0, "Double"), (True, "Boolean"), (Descending(1), "Long")],
)
def test_the_first_pair_sets_the_classes(value, name):
    _, key_class, value_class = write("sequencefile", "part", [(None, value)]).split(b"org.apache.hadoop.io.")
    assert key_class.startswith(b"NullWritable")
    assert value_class.startswith(name.encode())


@each_layout
@pytest.mark.parametrize("pairs", [[], PAIRS, [("", None)]], ids=len)
def test_each_layout_reads_back(kind, codec, pairs):
    assert write_and_read_back("sequencefile", pairs, compressed(kind, codec)) == pairs


def test_the_same_pairs_give_the_same_bytes():
    assert write("sequencefile", "one", PAIRS) == write("sequencefile", "two", PAIRS)


def test_a_sequence_file_inside_another_does_not_upset_splits(monkeypatch):
    monkeypatch.setattr(sequence_layout, "_RECORD_BATCH", 50)
    pairs = [(1, write("sequencefile", "inner", PAIRS))] * 3
    write("sequencefile", "outer", pairs)
    assert read("sequencefile", "outer", size=100) == pairs


def test_jobs_name_the_formats_by_hadoops_classes(conf):
    Path("in").write_text("b\na\n")
    package = "org.apache.hadoop.mapreduce.lib"
    settings = {"mapreduce.job.outputformat.class": f"{package}.output.SequenceFileOutputFormat", CODEC: "snappy"}
    assert list(Job(conf | settings, input="in", output="first").run()) == [(0, "b"), (2, "a")]
    assert sorted(os.listdir("first")) == ["_SUCCESS", "part-r-00000"]
    settings = {"mapreduce.job.inputformat.class": f"{package}.input.SequenceFileAsTextInputFormat"}
    assert list(Job(conf | settings, input="first", output="second", output_format="pairs").run()) == [
        ("0", "b"),
        ("2", "a"),
    ]


def test_an_extension_names_the_codec_inside():
    write("sequencefile", "events.snappy", PAIRS, compressed("block", "snappy"))
    assert read("sequencefile", "events.snappy") == PAIRS


@pytest.mark.parametrize(
    ("pairs", "settings", "message"),
    [
        ([("a", (1, 2))], {}, "but not tuple"),
        ([("a", 1), ("b", 1.5)], {}, f"LongWritable cannot hold 1.5.*{VALUE_CLASS}"),
        ([(1 << 31, 1)], {KEY_CLASS: "IntWritable"}, f"IntWritable cannot hold 2147483648.*{KEY_CLASS}"),
        ([(1 << 31, 1)], {KEY_CLASS: "VIntWritable"}, "VIntWritable cannot hold"),
    ],
)
def test_values_that_do_not_fit_fail_the_job(pairs, settings, message):
    Path("in").write_text("a\n")
    with pytest.raises(JobFailed, match=message):
        Job(settings, input="in", output="out", mapper=lambda *_: pairs, output_format="sequencefile").run()


@pytest.mark.parametrize(("name", "value"), [(KEY_CLASS, "MapWritable"), (COMPRESSION_TYPE, "all"), (CODEC, "xz")])
def test_unusable_settings_are_named(name, value):
    with pytest.raises(ConfigurationError, match=name):
        write("sequencefile", "part", [], {name: value})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"io.Text", b"io.Blob", "input holds 'org.apache.hadoop.io.Blob'"),
        (b"Lz4Codec", b"LzoCodec", "input is compressed with '.*LzoCodec'"),
        (b"SEQ", b"seq", "input is not in the sequencefile format"),
        (b"key 3", b"key \xff", rf"input, byte \d+: .*{properties.INPUT_ERRORS}=replace"),
    ],
)
def test_what_cannot_be_read_is_named(old, new, message):
    data = write("sequencefile", "part", PAIRS, compressed("record", "lz4"))
    with pytest.raises(InputError, match=message):
        read_bytes("sequencefile", data.replace(old, new))


def test_text_that_is_not_utf8_can_be_replaced():
    data = write("sequencefile", "part", [(b"\xff", 1)], {KEY_CLASS: "Text"})
    assert read_bytes("sequencefile", data, {properties.INPUT_ERRORS: "replace"}) == [("\ufffd", 1)]


def test_a_sequence_file_is_not_read_as_text(conf):
    write("sequencefile", "in", PAIRS)
    with pytest.raises(JobFailed, match=r'in is in the sequencefile format\. Read it with input_format="sequencefile"'):
        Job(conf, input="in", output="out").run()


@pytest.mark.parametrize("kind", ["none", "record", "block"])
def test_the_size_limit_counts_decompressed_bytes(kind):
    data = write("sequencefile", "part", [(1, bytes(5000))], compressed(kind, "gzip"))
    with pytest.raises(InputError, match=f"input, byte .*raise {MAX_SIZE}"):
        read_bytes("sequencefile", data, {MAX_SIZE: "4k"})


@pytest.mark.parametrize("kind", ["none", "record", "block"])
def test_a_cut_file_is_refused_unless_the_cut_is_between_records(kind):
    data, counts = write("sequencefile", "part", PAIRS, compressed(kind, "deflate")), []
    for size in range(len(data)):
        try:
            pairs = read_bytes("sequencefile", data[:size])
        except InputError as error:
            assert "input" in str(error)
        else:
            assert pairs == PAIRS[: len(pairs)]
            counts.append(len(pairs))
    assert counts == ([0] if kind == "block" else list(range(len(PAIRS))))


@each_layout
def test_damage_gives_only_clean_errors(monkeypatch, kind, codec):
    monkeypatch.setattr(sequence_layout, "_RECORD_BATCH", 100)
    monkeypatch.setattr(sequence_layout, "_BLOCK_BATCH", 100)
    random, data, refused = Random(1), write("sequencefile", "part", PAIRS, compressed(kind, codec)), 0
    for _ in range(200):
        Path("broken").write_bytes(damage(data, random))
        try:
            read("sequencefile", "broken", size=random.choice([150, 1 << 20]))
        except InputError as error:
            assert "broken" in str(error)
            refused += 1
    assert refused > 80


def test_fs_text_prints_records_and_goes_on_after_a_cut_file(sengi):
    Path("cut").write_bytes(
        write("sequencefile", "part.gz", [("é", 1e7), ("b", 0.5)], compressed("block", "gzip"))[:-1]
    )
    done = sengi("fs", "-text", "cut", "part.gz")
    assert (done.returncode, done.stdout) == (1, "é\t1.0E7\nb\t0.5\n")
    assert done.stderr.startswith("text: `cut': damaged or cut short at byte")
