"""What a function reads from outside itself may change, or not be what it seems."""

import functools
import importlib
import os
import platform
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from compiler_helpers import both_ways, text_of
from job_helpers import SPLIT_SIZE, WORKERS, parts, python, run, save, save_lines, succeeded, total, words

from sengi import Mapper, Reducer
from sengi.compiler import elf, loader

COMPILED, INTERPRETED = "Map records compiled", "Map records interpreted"
LINES = [f"{'abc'[number % 3]} {number}" for number in range(30)]
scale = 1


def test_a_table_mutated_in_map():
    class FirstSight(Mapper):
        def setup(self, context):
            self.seen = set()

        def map(self, offset, line, context):
            name = line.split()[0]
            if name in self.seen:
                context.write(name, "again")
            else:
                self.seen.add(name)
                context.write(name, "first")

    result, counters = both_ways(LINES, mapper=FirstSight, reducers=0)
    assert text_of(result).count("first") == 3
    assert counters[COMPILED] == 27


def test_a_table_mutated_through_another_name():
    class Aliased(Mapper):
        def setup(self, context):
            self.names = ["x"]

        def map(self, offset, line, context):
            names = self.names
            if line.endswith("7"):
                names += [line]
            context.write(names[-1], len(self.names))

    result, counters = both_ways(LINES, mapper=Aliased, reducers=0)
    assert text_of(result).endswith("a 27\t4\n")
    assert counters[COMPILED] == 27


def test_a_defaultdict_grows_when_it_is_read():
    class Growing(Mapper):
        def setup(self, context):
            self.sizes = defaultdict(int, a=5)

        def map(self, offset, line, context):
            context.write(self.sizes[line[0]], len(self.sizes))

    assert text_of(both_ways(LINES, mapper=Growing, reducers=0)[0]).startswith("5\t1\n0\t2\n0\t3\n5\t3\n")


def test_a_header_line_changes_the_mapper():
    class Columns(Mapper):
        column, unit = 0, "none"

        def load_header(self, line):
            _, column, self.unit = line.split()
            self.column = int(column)

        def map(self, offset, line, context):
            if line.startswith("#"):
                self.load_header(line)
            else:
                context.write(self.unit, line.split()[self.column])

    lines = [line for turn in range(12) for line in (*LINES[:5], f"# {turn % 2} unit{turn}")]
    result, counters = both_ways(lines, mapper=Columns, reducers=0)
    assert text_of(result).endswith("unit10\tb\n")
    assert counters[INTERPRETED] == 12


def test_a_mapper_that_waits_for_its_first_line():
    class Named(Mapper):
        names = None

        def map(self, offset, line, context):
            if self.names is None:
                self.names = line.split()
                return
            context.write(self.names[1], line)

    result, counters = both_ways(["x y", *LINES], mapper=Named, reducers=0)
    assert text_of(result).startswith("y\ta 0\n")
    assert counters[COMPILED] == 30


def test_a_count_kept_on_the_mapper():
    class Numbering(Mapper):
        count = 0

        def map(self, offset, line, context):
            self.count += 1
            context.write(self.count, line)

    assert text_of(both_ways(LINES, mapper=Numbering, reducers=0)[0]).endswith("30\tc 29\n")


def test_a_rebound_global(monkeypatch):
    def scaled(offset, line, context):
        global scale
        if line.endswith("9"):
            scale *= 10
        context.write(line[0], scale)

    reset = functools.partial(monkeypatch.setitem, globals(), "scale", 1)
    reset()
    result, counters = both_ways(LINES, reset=reset, mapper=scaled, reducers=0)
    assert text_of(result).endswith("b\t100\nc\t1000\n")
    assert counters[COMPILED] == 27


def test_a_closure_that_differs_between_jobs():
    def mapper_for(factor):
        return lambda offset, line, context: context.write(None, int(line[2:]) * factor)

    for factor in (2, 3, 0.5):
        result, counters = both_ways(["a 4"], mapper=mapper_for(factor), reducer=total)
        assert (text_of(result), counters[COMPILED]) == (f"{4 * factor}\n", 1)


def test_values_that_differ_between_tasks():
    class Tagged(Mapper):
        def setup(self, context):
            self.name = os.path.basename(context.input_file)
            self.files = context.counter("files", self.name)

        def map(self, offset, line, context):
            self.files.increment()
            context.counter("lines", line).increment(2)
            for part in context.input_file.split("/")[-2:]:
                context.write(self.name, part)

    for number in range(12):
        save_lines(f"in/{number}", LINES[:2])
    assert both_ways(None, mapper=Tagged)[1][COMPILED] == 24


def test_shadowed_builtins(monkeypatch):
    def lengths(offset, line, context):
        context.write(line[0], len(line))

    def summed(key, values, context):
        context.write(key, sum(values))

    plain, _ = both_ways(LINES, mapper=lengths, reducer=summed)
    monkeypatch.setitem(globals(), "len", lambda text: 7)
    monkeypatch.setitem(globals(), "sum", lambda values: "-".join(map(str, values)))
    shadowed, counters = both_ways(LINES, mapper=lengths, reducer=summed)
    assert text_of(plain).startswith("a\t36\n")
    assert text_of(shadowed).startswith("a\t7-7-7")
    assert counters[COMPILED] == 30


def test_a_subclass_overrides_a_helper():
    class Base(Mapper):
        def clean(self, word):
            return word.lower()

        def map(self, offset, line, context):
            context.write(self.clean(line), None)

    class Loud(Base):
        def clean(self, word):
            return word.upper()

    class Patched(Base):
        def setup(self, context):
            self.clean = str.title

    for mapper, expected in ((Base, "ab\n"), (Loud, "AB\n"), (Patched, "Ab\n")):
        result, counters = both_ways(["aB"], mapper=mapper)
        assert (text_of(result), counters[COMPILED]) == (expected, 1)


def test_a_decorated_map():
    def twice(function):
        @functools.wraps(function)
        def wrapper(*args, **options):
            function(*args, **options)
            function(*args, **options)

        return wrapper

    class Doubled(Mapper):
        @twice
        def map(self, offset, line, context):
            context.write(line, 1)

    result, counters = both_ways(["a"], mapper=Doubled, reducer=total)
    assert (text_of(result), counters[COMPILED]) == ("a\t2\n", 1)


def test_a_replaced_write():
    class Prefixing(Mapper):
        def map(self, offset, line, context):
            if line == "b":
                write = context.write
                context.write = lambda key, value: write("late " + key, value)
            context.write(line, 1)

    assert text_of(both_ways("abc", mapper=Prefixing)[0]) == "a\t1\nlate b\t1\nlate c\t1\n"


def test_setup_replaces_a_reducer_that_folds():
    class Swapped(Reducer):
        def setup(self, context):
            self.reduce = lambda key, values, context: context.write(key, list(values))

        def reduce(self, key, values, context):
            context.write(key, sum(values))

    assert text_of(both_ways(["a a"], mapper=words, reducer=Swapped)[0]) == "a\t[1, 1]\n"


def test_a_source_file_edited_after_import(monkeypatch):
    source = "def mapper(offset, line, context):\n    context.write(line, 1)\n\n\n"
    source += "def reducer(key, values, context):\n    context.write(key, max(values))\n"
    save("edited_job.py", source)
    monkeypatch.syspath_prepend(os.getcwd())
    module = importlib.import_module("edited_job")
    monkeypatch.delitem(sys.modules, "edited_job")
    save("edited_job.py", source.replace("1", "2").replace("max", "sum"))
    result, counters = both_ways("aa", mapper=module.mapper, reducer=module.reducer)
    assert (text_of(result), counters[COMPILED]) == ("a\t1\n", 0)


def test_when_every_record_bails_native_code_is_given_up():
    def huge(offset, line, context):
        context.write(line[0], int(line[2:]) + 2**62 + 2**62)

    assert both_ways(LINES * 100, {SPLIT_SIZE: 5000}, mapper=huge, reducer=total)[1][INTERPRETED] == 3000


JOB = """
    import sys
    from sengi import Job

    FACTOR = int(sys.argv[1])

    def mapper(offset, line, context):
        context.write(line, len(line) * FACTOR)

    job = Job({"sengi.compile": "always"}, input="in", output="out", mapper=mapper, reducers=0, overwrite=True)
    print(job.run().counters["Sengi"]["Map records compiled"])
    """


@pytest.fixture
def cached_job(monkeypatch):
    """Runs the job in a process of its own, and gives its output."""
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    save("job.py", JOB)
    save_lines("in", ["abc"])

    def run_job(factor=1):
        assert succeeded(python("job.py", str(factor))).stdout == "1\n"
        return parts()[0]

    return run_job


def cache_files():
    return {path: path.stat().st_mtime_ns for path in Path("cache/sengi").iterdir()}


def test_the_cache_is_used_but_never_stale(cached_job):
    assert cached_job() == "abc\t3\n"
    stored = cache_files()
    assert (cached_job(), cache_files()) == ("abc\t3\n", stored)
    assert cached_job(2) == "abc\t6\n"
    save("job.py", JOB.replace(" * ", " + "))
    assert cached_job(2) == "abc\t5\n"


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: b"", lambda data: data.replace(b"\x48", b"1")]
)
def test_a_damaged_cache(cached_job, damage):
    cached_job()
    for path in cache_files():
        path.write_bytes(damage(path.read_bytes()))
    assert cached_job() == "abc\t3\n"


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_the_cache_is_private_or_not_used(cached_job):
    cached_job()
    assert Path("cache/sengi").stat().st_mode & 0o777 == 0o700
    stored = cache_files()
    Path("cache/sengi").chmod(0o777)
    assert (cached_job(2), cache_files()) == ("abc\t6\n", stored)


def test_a_reducer_with_state_is_not_cut_into_sections():
    class Ranking(Reducer):
        rank = 0

        def reduce(self, key, values, context):
            self.rank += 1
            context.write(key, self.rank)

    def listed(key, values, context, seen=[]):  # noqa: B006
        seen.append(1)
        context.write(key, len(seen))

    save_lines("in", (f"{number:060}" for number in range(50_000)))
    for reducer in (Ranking, listed):
        run({WORKERS: 2}, mapper=words, reducer=reducer, overwrite=True)
        assert parts()[0].endswith("49999\t50000\n")


def test_two_threads_that_load_a_kernel_share_it(monkeypatch):
    """Streaming's two sides do so. If one replaced the other's, that would free code which is still in use."""
    monkeypatch.setattr(loader, "_kernels", {})
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(loader.kernel, ["sengi.tasks.native.kernels.lines:index_lines"] * 4))
    assert len(set(loaded)) == 1


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="elsewhere LLVM loads all code")
def test_a_second_run_does_not_import_llvm():
    save_lines("in", ["a b a"])
    command = [
        "-X",
        "importtime",
        "-m",
        "sengi",
        "run",
        "wordcount",
        "-Dsengi.compile=always",
        "-Dsengi.output.overwrite=true",
        "in",
        "out",
    ]
    environment = os.environ | {"XDG_CACHE_HOME": os.path.abspath("cache")}
    imports = ["llvmlite" in succeeded(python(*command, env=environment)).stderr for _ in "12"]
    assert (imports, parts()) == ([True, False], ["a\t2\nb\t1\n"])


def test_llvm_loads_what_sengi_cannot(monkeypatch):
    def mapper(offset, line, context):
        context.write(line.title(), f"{len(line) / 3:.2f} loaded by LLVM")

    monkeypatch.setattr(elf, "_RELATIVE", ())
    assert both_ways(["ab", "é"], mapper=mapper, reducers=0)[1]["Map records compiled"] == 2
