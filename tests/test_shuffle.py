"""Sorting, grouping and partitioning, checked against plain loops, in memory and through spills."""

import gzip
import math
import os
import random
import resource
import struct
import sys
from collections import Counter
from functools import cmp_to_key, reduce

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from job_helpers import (
    FRAMEWORK,
    REDUCES,
    SPLIT_SIZE,
    WORKERS,
    collect,
    options,
    parts,
    python,
    run,
    save,
    save_lines,
    succeeded,
    total,
)

from sengi import Descending, Reducer
from sengi.shuffle.keys import default_partition

ONE_MIB = {"sengi.task.memory.mb": 1}


def rank(key):
    kinds = (type(None), int | float, str, bytes, tuple, Descending)
    return next(number for number, kind in enumerate(kinds) if isinstance(key, kind))


def compare(left, right):
    if rank(left) != rank(right) or left is None:
        return rank(left) - rank(right)
    if isinstance(left, Descending):
        return compare(right.value, left.value)
    if isinstance(left, tuple):
        return next(filter(None, map(compare, left, right)), len(left) - len(right))
    return (left > right) - (left < right)


def java_hash(key):
    if isinstance(key, Descending):
        return java_hash(key.value)
    if isinstance(key, str):
        return java_hash(key.encode("utf-8", "surrogatepass"))
    if isinstance(key, bytes | tuple):
        items = map(java_hash, key) if isinstance(key, tuple) else struct.unpack(f"{len(key)}b", key)
        return reduce(lambda so_far, item: 31 * so_far + item, items, 1)
    if isinstance(key, float) and not key.is_integer():
        return struct.unpack("<ii", struct.pack("<d", key))[0]
    return int(key or 0)


EDGES = [0, -0.0, 1, 1.0, True, -1, 0.5, -0.5, 255, 256, -256, 2**53, 2**53 + 1, 2.0**53, 2**63, -(2**63), 2**64, 1e300]
EDGES += [math.inf, -math.inf, "", "\0", "a", "a\0", "a\0b", "\xff", "\ud800", "\uffff", "😀", b"", b"\0", b"\0\xff"]
SCALARS = st.sampled_from([None, *EDGES]) | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
KEYS = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3).map(tuple) | inner.map(Descending), max_leaves=6)
WITH_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


class Located(Reducer):
    def reduce(self, key, values, context):
        context.write(key, (context.conf.get_int("mapreduce.task.partition"), list(values)))


def shuffled(conf, keys, **job):
    """Each key with its partition, and the positions in `keys` at which it stands."""

    def mapper(offset, line, context):
        context.write(keys[int(line)], int(line))

    job |= {"mapper": mapper, "reducer": Located, "output_format": "pairs", "overwrite": True}
    return list(run(conf | {WORKERS: 1, SPLIT_SIZE: 40}, range(len(keys)), **job))


def grouped(keys):
    groups = {}
    for position, key in enumerate(keys):
        groups.setdefault(key, []).append(position)
    return [(key, groups[key]) for key in sorted(groups, key=cmp_to_key(compare))]


def assert_as_a_loop_says(conf, keys, reducers):
    wanted = [(key, (java_hash(key) % 2**31 % reducers, positions)) for key, positions in grouped(keys)]
    assert shuffled(conf, keys, reducers=reducers) == sorted(wanted, key=lambda group: group[1][0])


@WITH_FIXTURES
@given(keys=st.lists(KEYS, max_size=40), reducers=st.integers(1, 7))
def test_any_keys_sort_group_and_partition_as_a_loop_says(keys, reducers, conf):
    assert_as_a_loop_says(conf, keys + keys[::2], reducers)


@pytest.mark.parametrize("reducers", [1, 5])
def test_edge_keys_alone_in_tuples_and_descending(reducers, conf):
    keys = [None, (), *EDGES]
    keys += [form for key in keys for form in ((key,), (key, None), ((key,), 1), Descending(key), (Descending(key), 1))]
    assert_as_a_loop_says(conf, keys, reducers)


@WITH_FIXTURES
@given(keys=st.lists(KEYS, max_size=40))
def test_any_keys_come_out_in_total_order(keys, conf):
    found = shuffled(conf, keys, reducers=3, total_order=True)
    assert [(key, positions) for key, (_, positions) in found] == grouped(keys)


@pytest.mark.parametrize(
    ("key", "hashed"),
    [("", 1), ("a", 128), ("hello", 127791473), ("é", -1017), (-1, -1), (2**32 + 5, 5), (0.1, -1717986918), (None, 0)],
)
def test_hashes_are_hadoops(key, hashed):
    assert default_partition(key, 2**31) == hashed % 2**31


def test_many_keys_spill_and_keep_their_values_in_order(conf):
    draw = random.Random(4)
    keys = [
        draw.choice((str, int, lambda number: (number % 50, str(number))))(draw.randrange(20_000))
        for _ in range(60_000)
    ]

    def mapper(offset, line, context):
        context.write(keys[int(line)], int(line))

    def reducer(key, values, context):
        if key == 0 or key == "1":
            context.counter("Scratch", "files").increment(sum(len(names) for *_, names in os.walk("scratch")))
        context.write(key, list(values))

    keys[:2] = 0, "1"
    settings = conf | ONE_MIB | {WORKERS: 1, "sengi.local.dir": "scratch"}
    result = run(settings, range(len(keys)), mapper=mapper, reducer=reducer, output_format="pairs")
    assert list(result) == grouped(keys)
    assert result.counters["Scratch"]["files"] > 2
    assert os.listdir("scratch") == []


@pytest.mark.parametrize("combiner", [None, Reducer])
@pytest.mark.parametrize("workers", [1, 2])
def test_one_key_with_more_values_than_memory(workers, combiner, conf):
    def mapper(offset, line, context):
        context.write("huge", line)
        if offset % 1000 == 0:
            context.write(str(offset), line)

    lines = [f"{number:099}" for number in range(60_000)]
    settings = conf | ONE_MIB | {WORKERS: workers, SPLIT_SIZE: 1 << 21}
    found = dict(run(settings, lines, mapper=mapper, combiner=combiner, reducer=collect, output_format="pairs"))
    assert found.pop("huge") == lines
    assert found == {str(100 * number): [lines[number]] for number in range(0, len(lines), 10)}


def test_a_key_or_a_value_may_be_larger_than_memory(conf):
    lines = ["b" * (3 << 20), "a", "b" * (3 << 20) + "c"]
    result = run(conf | ONE_MIB, lines, mapper=lambda offset, line, context: context.write(line, line), reducers=1)
    assert [key for key, value in result if key == value] == sorted(lines)


def test_totals_survive_spills_and_a_combiner(conf):
    def mapper(offset, line, context):
        context.write(f"key {int(line) % 25_000}", int(line))

    result = run(conf | ONE_MIB, range(50_000), mapper=mapper, combiner=total, reducer=total, reducers=2)
    assert dict(result) == {f"key {number}": str(2 * number + 25_000) for number in range(25_000)}


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
def test_memory_is_bounded_for_a_gzip_with_one_key(conf):
    with gzip.open("in.gz", "wb", 1) as stream:
        for _ in range(400):
            stream.write((b"x" * 9999 + b"\n") * 100)
    job = f"""\
        import pathlib, re
        from sengi import Job

        def mapper(offset, line, context):
            context.write("all", line)

        def reducer(key, lines, context):
            context.write(key, max(enumerate(lines))[0])

        conf = {conf | {WORKERS: 1, "sengi.task.memory.mb": 16}}
        print(*dict(Job(conf, input="in.gz", output="out", mapper=mapper, reducer=reducer).run()).values())
        print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
        """
    save("job.py", job)
    last, peak_kib = map(int, succeeded(python("job.py")).stdout.split())
    assert last == 39_999
    assert peak_kib < 250_000  # the key's values take 400 MB


@pytest.mark.parametrize("reducers", [0, 1, 2000])
def test_thousands_of_tasks_need_few_open_files(reducers, conf, sengi):
    def limit_open_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    save_lines("in", (f"w{number:04} all" for number in range(2000)))
    settings = options(conf | ONE_MIB | {SPLIT_SIZE: 10, REDUCES: reducers, WORKERS: 2})
    done = succeeded(sengi("run", "wordcount", *settings, "in", "out", preexec_fn=limit_open_files))
    assert f"{FRAMEWORK}\n\t\tMap input records=2000" in done.stderr
    assert len(parts()) == (reducers or 2000)
    alls = ["all\t2000"] if reducers else ["all\t1"] * 2000
    assert sorted("".join(parts()).splitlines()) == alls + [f"w{number:04}\t1" for number in range(2000)]


def test_more_keys_than_the_sort_has_spare_room_for_and_long_common_starts():
    def mapper(offset, line, context):
        for step in range(1000):
            number = (int(line) * 1000 + step) * 7919 % 300_007
            context.write("k" * (number % 3 * 9) + str(number), 1)

    result = run({"sengi.compile": "always", SPLIT_SIZE: 1400, WORKERS: 2}, range(700), mapper=mapper, reducer=total)
    numbers = Counter(number * 7919 % 300_007 for number in range(700_000))
    assert list(result) == sorted(
        ("k" * (number % 3 * 9) + str(number), str(count)) for number, count in numbers.items()
    )


def test_a_large_input_is_shuffled_natively_but_not_compiled_when_the_compiler_is_off(monkeypatch):
    monkeypatch.setattr("sengi.job._SMALLEST_SHUFFLED_NATIVELY", 0)
    written = [("a", 1), ("é", (1.5, None, b"x")), (("a", 2), [2**70]), ("\ud800", True), (None, "v" * 400_000)]
    seen = []

    def mapper(offset, line, context):
        yield from written

    def reducer(key, values, context):
        seen.extend((key, value) for value in values)

    counters = run({"sengi.compile": "off", WORKERS: 1}, ["x"], mapper=mapper, reducer=reducer).counters["Sengi"]
    assert seen == [written[at] for at in (4, 0, 1, 3, 2)]
    assert (counters["Map records compiled"], counters["Reduce groups compiled"]) == (0, 0)


def test_the_native_write_takes_keywords_and_keeps_no_references():
    def mapper(offset, line, context):
        key = line * 3
        references = [sys.getrefcount(key)]
        for number in range(50_000):
            context.write(key, number)
        context.write(value=-1, key=key)
        with pytest.raises(TypeError, match="value"):
            context.write(line)
        for _ in range(50_000):
            context.write("other", 0)
        references.append(sys.getrefcount(key))
        assert references[0] == references[1]

    result = run({"sengi.compile": "always"}, ["ab"], mapper=mapper, reducer=total)
    assert dict(result) == {"ababab": str(sum(range(50_000)) - 1), "other": "0"}
