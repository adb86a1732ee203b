import os
import pickle
from datetime import date
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
from format_helpers import CODEC, damage, read_bytes, write, write_and_read_back

from sengi import Descending, Job, JobFailed
from sengi.errors import InputError
from sengi.formats.codecs import CODECS

PAIRS = [
    (None, None),
    (True, 1.0),
    (1 << 80, -0.0),
    ("é\ud800", b"\xff"),
    (("a", (1, None)), [1, "b"]),
    (Descending(3), {"when": date(2024, 2, 29), "share": {Fraction(1, 3)}}),
    ("envelope", (..., b"", None)),
]


@pytest.mark.parametrize("settings", [{}, *({CODEC: codec.name} for codec in CODECS)], ids=str)
def test_types_are_kept(settings):
    assert repr(write_and_read_back("pairs", PAIRS, settings)) == repr(PAIRS)


def test_a_version_1_file_is_still_read():
    data = bytes.fromhex(
        "8953454e47491a0100000000000000000200000045000000000000001b897471280200000075010000006169010000005b02"
        "0000006700000000000004404e73010000006228030000002e731400000080059509000000000000007d948c01639488732e"
        "4e00000000000000000000000000000000"
    )
    assert read_bytes("pairs", data) == [(("a", 1), [2.5, None]), (b"b", {"c": True})]


def test_one_job_hands_pairs_to_the_next(conf):
    Path("in").write_text("a\nb\n")

    def gather(_, line, context):
        items = [line]
        context.write((line, 1), items)
        items.append("too late")

    first = Job(conf, input="in", output="first", mapper=gather, reducers=0, output_format="pairs").run()
    by_result = Job(conf, input=first, output="second", reducers=3, output_format="pairs").run()
    by_path = Job(conf, input="second", output="third", input_format="pairs", output_format="pairs").run()
    assert sorted(by_result) == list(by_path) == [(("a", 1), ["a"]), (("b", 1), ["b"])]


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled_unless_the_job_names_the_format(sengi):
    write("pairs", "in.pairs", [(1, MakesFolder())])
    for format in (None, "csv", "jsonl", "wholefile", "sequencefile", "parquet"):
        with pytest.raises(JobFailed, match=r"in\.pairs is in the pairs format.*only if you trust it"):
            Job(input="in.pairs", output="out", input_format=format).run()
    assert "in.pairs': Is in the pairs format" in sengi("fs", "-text", "in.pairs").stderr
    assert not Path("unpickled").exists()
    Job(input="in.pairs", output="out", input_format="pairs").run()
    assert Path("unpickled").exists()


def test_a_class_that_is_gone_is_named(monkeypatch):
    data = write("pairs", "part", [(1, Fraction(1, 3))])
    monkeypatch.delattr("fractions.Fraction")
    with pytest.raises(InputError, match=r"input, block at byte \d+: .*Fraction"):
        read_bytes("pairs", data)


def test_a_bare_pickle_is_refused():
    with pytest.raises(InputError, match="input is not in the pairs format"):
        read_bytes("pairs", pickle.dumps(PAIRS))


def test_a_file_cut_anywhere_or_joined_to_another_is_refused():
    data = write("pairs", "part", PAIRS)
    for broken in [data + data, *(data[:size] for size in range(len(data)))]:
        with pytest.raises(InputError, match="input"):
            read_bytes("pairs", broken)


@pytest.mark.parametrize("settings", [{}, {CODEC: "lz4"}])
def test_any_damage_is_noticed(settings):
    random, data = Random(1), write("pairs", "part", PAIRS, settings)
    for broken in {damage(data, random) for _ in range(400)} - {data}:
        with pytest.raises(InputError, match="input"):
            read_bytes("pairs", broken)
