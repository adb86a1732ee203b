"""Compiled code and CPython agree. A case is one program on one record.

For a long run: SENGI_CASES=100000 SENGI_RECORDS=250 pytest -s tests/compiler/test_random_programs.py -k agree
"""

import ctypes
import faulthandler
import mmap
import os
import runpy
import sys
from pathlib import Path

import pytest
from compiler_helpers import both_ways
from job_helpers import SPLIT_SIZE, WORKERS, run, save_lines
from random_programs import Generator

from sengi import JobFailed, memory
from sengi.formats import lines
from sengi.tasks.native import session

RECORDS = int(os.environ.get("SENGI_RECORDS", 100))
FIRST_SEED = int(os.environ.get("SENGI_SEED", 0))
PROGRAMS = int(os.environ.get("SENGI_CASES", 4000)) // RECORDS


def compare(seed, **settings):
    """Returns how many records ran natively and in all. A job that fails, alike both ways, has none."""
    generator = Generator(seed)
    Path(f"job{seed}.py").write_text(source := generator.program(), encoding="utf-8")
    module = runpy.run_path(f"job{seed}.py")
    save_lines("in", generator.records(RECORDS))
    settings = {WORKERS: 1, SPLIT_SIZE: 15 * RECORDS, "sengi.output.text.multiline": seed % 2 == 0} | settings
    if seed % 4:  # then each record's exception is in the output, and the first does not hide the rest
        settings |= {"mapreduce.map.skip.maxrecords": RECORDS, "mapreduce.job.reduces": 1 + seed % 3}
    else:
        settings["mapreduce.job.reduces"] = 0
    try:
        _, counters = both_ways(None, settings, mapper=module["Map"], reducer=module["Reduce"])
    except AssertionError as error:
        error.add_note(f"seed {seed}:\n{source[source.index('class Map') :]}")
        raise
    native = counters.get("Map records compiled", 0)
    return native, native + counters.get("Map records interpreted", 0)


def test_compiled_and_cpython_agree():
    shares = [compare(seed) for seed in range(FIRST_SEED, FIRST_SEED + PROGRAMS)]
    compiled = sum(2 * native > records for native, records in shares)
    native, records = map(sum, zip(*shares, strict=True))
    print(f"{compiled} of {PROGRAMS} programs ran most of their records natively; so did {native} of {records} records")
    assert compiled >= 0.8 * PROGRAMS


def fenced(size, side):
    """What `memory.allocate` gives, but touching a page that may not be read."""
    size += memory.PADDING
    pages = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    whole = mmap.mmap(-1, pages + 2 * mmap.PAGESIZE, mmap.MAP_PRIVATE)
    base = ctypes.addressof(ctypes.c_char.from_buffer(whole))
    for fence in (base, base + mmap.PAGESIZE + pages):
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence), ctypes.c_size_t(mmap.PAGESIZE), 0)
    start = mmap.PAGESIZE + (pages - size if side == "end" else 0)

    class Fenced(ctypes.c_char * size):
        def __setitem__(self, place, data):
            super().__setitem__(place, bytes(data))

        def find(self, *args):
            return self.raw.find(*args)

        def rfind(self, *args):
            return self.raw.rfind(*args)

        def move(self, target, source, count):
            self[target : target + count] = self[source : source + count]

        def close(self):
            pass

    return Fenced.from_buffer(whole, start)


@pytest.mark.skipif(sys.platform != "linux", reason="forked workers inherit the fences")
@pytest.mark.parametrize("side", ["start", "end"])
def test_native_code_stays_inside_its_buffers(side, monkeypatch):
    monkeypatch.setattr(memory, "allocate", lambda size, **_: fenced(size, side))
    monkeypatch.setattr(lines, "CHUNK_SIZE", 32)
    monkeypatch.setattr(session, "room_for", lambda _: 700)
    shares = [compare(seed, **{WORKERS: 2}) for seed in range(FIRST_SEED, FIRST_SEED + PROGRAMS // 2)]
    assert sum(native for native, _ in shares) > RECORDS * PROGRAMS // 8


@pytest.mark.skipif(sys.platform != "linux", reason="forked workers inherit the fences")
def test_the_fences_catch_a_buffer_without_padding(monkeypatch):
    monkeypatch.setattr(
        memory, "allocate", lambda size, **_: fenced(max(1, size) - memory.PADDING * (size == 32), "end")
    )
    monkeypatch.setattr(lines, "CHUNK_SIZE", 32)
    monkeypatch.setattr(session, "room_for", lambda _: faulthandler.disable() or 700)  # in the worker, which will crash
    with pytest.raises(JobFailed, match="SIGSEGV"):
        run({"sengi.compile": "always", WORKERS: 2}, ["a b"], reducers=0)
