"""Buckets and packed blocks, which are for millions of keys, here with their thresholds lowered."""

import hashlib
import random

import pytest
from compiler_helpers import both_ways
from job_helpers import REDUCES, SPLIT_SIZE, collect, total
from test_random_programs import fenced

from sengi import memory
from sengi.shuffle.native import buckets, packing, spill, store

KEYS = {
    "words": lambda draw: "".join(draw.choices("ab\0é", k=draw.randrange(12))),
    "addresses": lambda draw: draw.choice(["https://example.com/"] * 50 + ["", "z"]) + str(draw.randrange(9999)),
    "high bytes": lambda draw: b"k" + bytes(draw.choices(b"\xff\xff\xff\xfe\0", k=draw.randrange(20))),
    "numbers": lambda draw: draw.randrange(-(9**5), 9**5) // draw.choice([1, 1, 99]),
    "mixed": lambda draw: draw.choice([(draw.randrange(99), str(draw.randrange(99))), draw.random(), None]),
    "long": lambda draw: str(draw.randrange(9999)) + "x" * draw.choice([0] * 50 + [23, 33, 250, 3000]),
}


@pytest.fixture
def used(monkeypatch):
    """The names of what was used."""
    names = set()
    monkeypatch.setattr(store, "_MANY_KEYS", 500)
    monkeypatch.setattr(spill, "_FEWEST_PACKED_KEYS", 0)
    for kind, name in ((buckets.Buckets, "contents"), (packing.Packer, "unpack")):
        whole = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *args, name=name, whole=whole: names.add(name) or whole(*args))
    return names


def shuffle(keys, settings=None, value=lambda number: number % 3, **job):
    def mapper(offset, line, context):
        context.write(keys[int(line)], value(int(line)))

    settings = {"sengi.task.memory.mb": 1, SPLIT_SIZE: 120_000} | (settings or {})
    outcome, _ = both_ways(range(len(keys)), settings, mapper=mapper, output_format="pairs", **job)
    assert not isinstance(outcome, str)


def drawn(kind, count=50_000):
    draw = random.Random(kind)
    return [KEYS[kind](draw) for _ in range(count)]


@pytest.mark.parametrize("kind", KEYS)
def test_values_keep_their_order(kind, used):
    shuffle(drawn(kind), value=lambda number: number, reducer=collect)
    assert used == {"contents", "unpack"}


@pytest.mark.parametrize("kind", ["words", "numbers"])
@pytest.mark.parametrize("combiner", [None, total])
@pytest.mark.parametrize("split_size", [20_000, 120_000])
def test_totals_and_counters(kind, combiner, split_size, used):
    shuffle(drawn(kind), {SPLIT_SIZE: split_size}, reducer=total, combiner=combiner)
    assert used == {"contents", "unpack"}


@pytest.mark.parametrize("job", [{}, {"total_order": True}])
def test_several_partitions(job, used):
    shuffle(drawn("words"), {REDUCES: 3}, reducer=collect, **job)
    assert used == {"contents", "unpack"}


@pytest.mark.parametrize("late", [0.5, 0.1, "x" * 2_000_000])
def test_a_late_value_that_is_inexact_or_larger_than_memory(late, used):
    reducer = collect if type(late) is str else total
    shuffle(drawn("numbers"), value=lambda number: late if number == 45_000 else 1.5, reducer=reducer)
    assert "contents" in used


@pytest.mark.parametrize("values", [["a", "x" * 2_000_000, "bb"], ["x" * 20_000] * 300])
def test_one_batch_may_bring_a_bucket_more_than_the_memory(values, used, monkeypatch):
    def mapper(offset, line, context):
        for value in values if line == "9000" else ["v"]:
            context.write("a long key " * 2 + str(int(line) * 7919 % 20_011), [hashlib.md5().name, value])

    monkeypatch.setattr(memory, "allocate", lambda size, **_: fenced(size, "end"))
    outcome, _ = both_ways(range(10_000), {"sengi.task.memory.mb": 1}, mapper=mapper, reducer=collect)
    assert not isinstance(outcome, str) and "contents" in used


def test_keys_that_come_in_order_all_land_in_one_bucket(used):
    shuffle(list(range(50_000)), reducer=collect)
    assert "contents" in used


@pytest.mark.parametrize("side", ["start", "end"])
def test_nothing_outside_the_buffers_is_touched(side, used, monkeypatch):
    monkeypatch.setattr(memory, "allocate", lambda size, **_: fenced(size, side))
    shuffle(drawn("long", 20_000), reducer=collect)
    assert used == {"contents", "unpack"}
