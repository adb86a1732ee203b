"""The ways to start a job: scripts, modules, notebooks, and workers that are spawned and not forked."""

import os
from pathlib import Path

import pytest
from job_helpers import REDUCES, SPLIT_SIZE, WORKERS, files, options, parts, python, save, save_lines, succeeded

SPAWN = "import multiprocessing; multiprocessing.set_start_method('spawn', force=True)\n"
THREAD = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
STARTS = pytest.mark.parametrize("start", ["", SPAWN], ids=["fork", "spawn"])

TOOL = """\
from dataclasses import dataclass

from sengi import Job, Mapper, Tool


@dataclass
class Length:
    letters: "int"


class Measure(Mapper):
    def map(self, offset, line, context):
        context.write(line[0], Length(len(line)))


def longest(key, lengths, context):
    context.write(key, max(length.letters for length in lengths if isinstance(length, Length)))


class Longest(Tool):
    def run(self, args):
        Job(self.conf, input=args[0], output=args[1], mapper=Measure, reducer=longest).run()


if __name__ == "__main__":
    Longest.main()
"""


@pytest.fixture
def conf_of_two(conf):
    """Settings for two workers, and an input that gives each of them work."""
    save_lines("in", ["ant", "bee", "aphid"])
    return conf | {WORKERS: 2, SPLIT_SIZE: 4}


@STARTS
@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("my jobs [1]/job.py", ["my jobs [1]/job.py"]),
        ("jobs/job.py", ["-m", "sengi", "run", "jobs/job.py"]),
        ("jobs/job.py", ["-m", "sengi", "run", "jobs.job:Longest"]),
        ("long-words.py", ["-m", "sengi", "run", "long-words.py"]),
        ("jobs/random.py", ["-m", "sengi", "run", "jobs/random.py:Longest"]),
    ],
)
def test_a_tool_runs_however_it_is_named(path, command, start, conf_of_two):
    save(path, start + TOOL)
    succeeded(python(*command, *options(conf_of_two), "in", "out"))
    assert parts() == ["a\t5\nb\t3\n"]


@pytest.mark.parametrize("start", ["", SPAWN, THREAD], ids=["fork", "spawn", "threads"])
def test_a_script_with_no_main_guard_runs_once(start, conf_of_two):
    job = f"Job({conf_of_two}, input='in', output='out', mapper=lambda _, line, context: context.write(line, 1))"
    save("script.py", f"{start}from sengi import Job\nprint('started', end=' ')\nprint(*dict({job}.run()))")
    assert succeeded(python("script.py")).stdout == "started ant aphid bee\n"


CELL = """\
from sengi import Job, JobFailed, Mapper

class Split(Mapper):
    def map(self, offset, line, context):
        context.write(line, 6 // (len(line) - SHORTEST))

SHORTEST = 2
print(dict(Job(conf, input="in", output="out", mapper=Split).run()))
SHORTEST = 3
try:
    Job(conf, input="in", output="again", mapper=Split).run()
except JobFailed as error:
    print(error)
"""


@pytest.mark.parametrize("start", ["", THREAD], ids=["fork", "threads"])
@pytest.mark.parametrize("keeps_source", [False, True], ids=["prompt", "notebook"])
def test_a_job_with_no_source_file(keeps_source, start, conf_of_two):
    """A notebook compiles each cell under a name that is no file, and gives its lines to `linecache`."""
    kernel = f"{start}conf = {conf_of_two}; cell = {CELL!r}\n"
    if keeps_source:
        kernel += "import linecache; linecache.cache['<cell>'] = (len(cell), None, cell.splitlines(True), '<cell>')\n"
    shown = succeeded(python("-c", kernel + "exec(compile(cell, '<cell>', 'exec'))")).stdout
    assert shown.startswith("{'ant': '6', 'aphid': '2', 'bee': '6'}\nmapper Split failed")
    assert 'File "<cell>", line 5, in map' in shown
    assert ("6 // (len(line) - SHORTEST)" in shown) == keeps_source


def test_a_job_runs_from_a_thread(conf_of_two):
    job = f"Job({conf_of_two}, input='in', output='out')"
    succeeded(python("-c", f"import threading; from sengi import Job; threading.Thread(target={job}.run).start()"))
    assert parts() == ["0\tant\n4\tbee\n8\taphid\n"]


def test_a_program_may_ignore_sigchld(conf_of_two):
    job = f"Job({conf_of_two}, input='in', output='out')"
    ignore = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"
    succeeded(python("-c", f"{ignore}; from sengi import Job; {job}.run()"))
    assert parts() == ["0\tant\n4\tbee\n8\taphid\n"]


@STARTS
def test_a_package_with_a_relative_import_and_a_side_file(start, conf_of_two):
    save("lists/skip.txt", "bee")
    save("pkg/__init__.py", "")
    save("pkg/text.py", "def shout(word):\n    return word.upper()")
    job = """\
        import pathlib
        from sengi import Job, Mapper, Tool
        from .text import shout

        class Keep(Mapper):
            def setup(self, context):
                self.skipped = pathlib.Path("skipped").read_text().split()

            def map(self, offset, line, context):
                if line not in self.skipped:
                    context.write(shout(line), None)

        class Main(Tool):
            def run(self, args):
                Job(self.conf, input="in", output="out", mapper=Keep).run()

        Main.main()
        """
    save("pkg/job.py", f"        {start}\n{job}")
    succeeded(python("-m", "pkg.job", *options(conf_of_two), "-files", "lists/skip.txt#skipped"))
    assert parts() == ["ANT\nAPHID\n"]


def test_each_worker_may_have_its_own_hash_seed(conf):
    save_lines("in", ["a b c d e f g h"] * 8)
    job = f"""\
        {SPAWN}
        import sys
        from sengi import Job

        def mapper(offset, line, context):
            context.counter("Seeds", str(hash("a"))).increment()
            for word in line.split():
                yield from ((word, 1), (None, 1), ((word, None, b"x"), 1))

        def reducer(key, ones, context):
            context.write(repr(key), sum(ones))

        conf = {conf | {WORKERS: 4, SPLIT_SIZE: 16, REDUCES: 3}}
        result = Job(conf, input="in", output=sys.argv[1], mapper=mapper, reducer=reducer).run()
        print(len(result.counters["Seeds"]), sorted(int(count) for _, count in result))
        """
    save("job.py", job)
    for output, seed, seeds in (("varied", "random", 4), ("fixed", "1", 1)):
        done = succeeded(python("job.py", output, env=os.environ | {"PYTHONHASHSEED": seed}))
        assert done.stdout == f"{seeds} {[8] * 16 + [64]}\n"
    assert files("varied") == files("fixed")


def test_what_cannot_reach_a_spawned_worker_is_explained(conf_of_two):
    job = f"Job({conf_of_two}, input='in', output='out', mapper=lambda *_: lock.locked())"
    done = python("-c", f"{SPAWN}import threading; from sengi import Job; lock = threading.Lock(); {job}.run()")
    assert "Make connections, locks and open files in setup()" in done.stderr
    assert os.listdir() == ["in"]


@STARTS
@pytest.mark.parametrize("workers", [1, 2])
def test_what_a_mapper_prints_goes_to_the_console(workers, start, conf_of_two):
    job = f"""\
        {start}
        import os
        from sengi import Job

        def mapper(offset, line, context):
            print("x\\t1")
            os.write(1, b"library\\t1\\n")
            context.write(line, 1)

        Job({conf_of_two | {WORKERS: workers}}, input="in", output="out", mapper=mapper).run()
        """
    save("job.py", job)
    shown = succeeded(python("job.py")).stdout
    assert (shown.count("x\t1"), shown.count("library\t1")) == (3, 3)
    assert parts() == ["ant\t1\naphid\t1\nbee\t1\n"]


def test_breakpoint_gives_a_prompt_with_one_worker(conf):
    save_lines("in", ["ant"])
    save("job.py", TOOL.replace("        context.write(line[0]", "        breakpoint()\n        context.write(line[0]"))
    arguments = [*options(conf | {WORKERS: 1}), "in", "out"]
    environment = os.environ | {"PYTHONBREAKPOINT": ""}
    done = succeeded(python("job.py", *arguments, input="p line.upper()\ncontinue\n", env=environment))
    assert "(Pdb) 'ANT'" in done.stdout
    assert parts() == ["a\t3\n"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("missing.py", "missing.py is not a file, a module or one of the bundled jobs"),
        ("plain.inner", "plain.inner is not a file, a module"),
        ("plain.py", "plain.py defines no subclass of sengi.Tool"),
        ("two.py", "name one of the tools in two.py: two.py:One, two.py:Two"),
        ("two.py:Three", "name one of the tools in two.py"),
        ("-Da=b", "name the job before its options"),
    ],
)
def test_a_wrong_target_is_explained(target, message, sengi):
    Path("plain.py").touch()
    save("two.py", "from sengi import Tool\nclass One(Tool): pass\nclass Two(Tool): pass")
    done = sengi("run", target)
    assert done.returncode == 2
    assert message in done.stderr
