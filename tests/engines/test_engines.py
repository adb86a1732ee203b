"""What every engine must do. `python -m clusters NAME -- python -m pytest -m cluster` adds engines to `local`."""

import json
import os
import signal
import subprocess
import tarfile
import time

import psutil
import pytest
from engine_helpers import first_time, prose
from job_helpers import FRAMEWORK, collect, save, succeeded, total, words

from sengi import JobFailed


def counted_words(offset, line, context):
    context.counter("test", "lines").increment()
    words(offset, line, context)


def counted_total(key, values, context):
    context.counter("test", "keys").increment()
    total(key, values, context)


def offsets_by_word(offset, line, context):
    context.write(line.split()[0], (os.path.basename(context.input_file), offset))


def launch(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_word_count(site):
    site.put()
    result, _ = site.check(mapper=counted_words, reducer=counted_total, reducers=3)
    assert result.counters["test"] == {"lines": 2400, "keys": 1200}
    assert sum(int(count) for _, count in result) == 2400 * 8


def test_as_much_is_compiled_as_on_this_machine(site):
    site.put()
    result, wanted = site.check({"sengi.compile": "always"}, mapper=words, reducer=total, reducers=2)
    assert result.counters["Sengi"]["Map records compiled"] == wanted.counters["Sengi"]["Map records compiled"]


def test_values_keep_the_inputs_order_through_spills(site):
    site.put({"a": prose(30_000), "b": prose(10_000, 1)})
    conf = {"sengi.task.memory.mb": 1, "mapreduce.input.fileinputformat.split.maxsize": 400_000}
    site.check(conf, mapper=offsets_by_word, reducer=collect, reducers=2)


def test_a_combiner_gives_the_same_float_totals(site):
    site.put()
    site.check(mapper=lambda offset, line, context: [(line[0], 1 / (offset + 3))], combiner=total, reducer=total)


def test_a_late_float_among_integers(site):
    def mapper(offset, line, context):
        context.write(line[0], 0.5 if line == "last" else 1)

    site.put({"a": prose(3000) + "last\n"})
    site.check({"sengi.compile": "always"}, mapper=mapper, reducer=total)


def test_map_only(site):
    site.put()
    site.check(mapper=counted_words, reducers=0)
    assert len(site.folder.names("out")) > 4


def test_a_partitioner_and_a_secondary_sort(site):
    site.put()
    site.check(
        mapper=lambda offset, line, context: [((line[:6], -offset), offset)],
        reducer=collect,
        group_by=lambda key: key[0],
        partitioner=lambda key, count: len(key[0].encode()) % 2 * 2,  # nothing for partitions 1 and 3
        reducers=4,
    )


def test_total_order_and_compressed_output(site):
    site.put()
    conf = {"mapreduce.output.fileoutputformat.compress": True}
    site.check(conf, mapper=words, reducer=total, reducers=3, total_order=True)


def test_empty_input(site):
    site.put({"empty": ""})
    site.check(mapper=words, reducer=total, reducers=2)
    assert site.folder.files("out") == {"_SUCCESS": b"", "part-r-00000": b"", "part-r-00001": b""}


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_killed_task_changes_nothing(site, phase, tmp_path):
    marker = str(tmp_path / "killed")

    def mapper(offset, line, context):
        counted_words(offset, line, context)
        if phase == "map" and offset > 50_000 and first_time(marker):
            os.kill(os.getpid(), signal.SIGKILL)

    def reducer(key, values, context):
        counted_total(key, values, context)
        if phase == "reduce" and key == "quai7" and first_time(marker):
            os.kill(os.getpid(), signal.SIGKILL)

    site.put()
    site.check(mapper=mapper, reducer=reducer, reducers=2)
    assert os.path.exists(marker)


@pytest.mark.parametrize("phase", ["mapper", "reducer"])
def test_a_failure_shows_the_users_line_and_leaves_nothing(site, phase):
    def broken(key, value, context):
        context.write(key, {}["no such key"])

    site.put()
    with pytest.raises(JobFailed) as caught:
        site.run(**{"mapper": words, "reducer": total, phase: broken})
    assert f'File "{__file__}", line {broken.__code__.co_firstlineno + 1}' in str(caught.value)
    assert '{}["no such key"]' in str(caught.value)
    assert isinstance(caught.value.__cause__, KeyError)
    assert site.left_nothing()


def test_output_is_replaced_only_when_asked(site):
    site.put()
    site.folder.write("out/part-r-00007", "old")
    with pytest.raises(JobFailed, match="already exists"):
        site.run(mapper=words, reducer=total)
    result, _ = site.check(mapper=words, reducer=total, overwrite=True)
    assert result.counters[FRAMEWORK]["Reduce output records"] == 1200


def test_code_and_side_files_reach_the_workers(site):
    save("code/early.py", "def clean(word):\n    return word.upper()\n")
    save("code/late/__init__.py", "")
    save("code/late/marks.py", "MARK = '!'\n")
    save(
        "code/job.py",
        """
        from early import clean
        from sengi import Job, Mapper, Tool

        class Wanted(Mapper):
            def setup(self, context):
                from late import marks
                self.end = marks.MARK + open("pack/inner/end.txt").read()
                self.wanted = open("wanted").read().split()

            def map(self, offset, line, context):
                for word in line.split():
                    if word in self.wanted:
                        context.write(clean(word) + self.end, context.conf["my.property"])

        class Main(Tool):
            def run(self, args):
                Job(self.conf, input=args[0], output=args[1], mapper=Wanted).run()
        """,
    )
    save("list.txt", "b c")
    save("inner/end.txt", "?")
    with tarfile.open("pack.tgz", "w:gz") as archive:
        archive.add("inner")
    site.put({"a": "a b\nc d\n"})
    side = ["-files", "list.txt#wanted", "-archives", "pack.tgz#pack", "-Dmy.property=bananas"]
    done = succeeded(launch(site.command("run", "code/job.py", *side, site.folder / "in", site.folder / "out")))
    assert site.folder.read("out/part-r-00000") == b"B!?\tbananas\nC!?\tbananas\n"
    assert "Map input records=2" in done.stderr
    assert "had no effect" not in done.stderr


def test_streaming(site):
    save("first.sh", "#!/bin/sh\necho reporter:counter:test,tasks,1 >&2\ncut -d' ' -f1\n")
    site.put({"a": "b 1\na 2\n", "b": "b 3\n"})
    paths = ["-input", site.folder / "in", "-output", site.folder / "out"]
    steps = ["-files", "first.sh", "-mapper", "first.sh", "-reducer", "uniq -c"]
    done = succeeded(launch(site.command("streaming", *paths, *steps)))
    assert site.folder.read("out/part-00000").split() == [b"1", b"a", b"2", b"b"]
    assert "tasks=2" in done.stderr


def test_ctrl_c_ends_the_tasks_and_leaves_nothing(site, tmp_path):
    save(
        "slow.py",
        f"""
        import os, time
        from sengi import Job, Tool

        def wait(offset, line, context):
            os.symlink(str(os.getpid()), {str(tmp_path / "started")!r})
            time.sleep(900)

        class Main(Tool):
            def run(self, args):
                Job(self.conf, input=args[0], output=args[1], mapper=wait).run()
        """,
    )
    site.put({"a": "one line\n"})
    command = site.command("run", "slow.py", site.folder / "in", site.folder / "out")
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as driver:
        try:
            wait_until(lambda: os.path.islink("started") or driver.poll() is not None)
            driver.send_signal(signal.SIGINT)
            assert driver.wait(300) in (130, -signal.SIGINT)
        finally:
            driver.kill()
    wait_until(lambda: not is_running(int(os.readlink("started"))))
    assert site.left_nothing()


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def test_bad_records_are_skipped_and_listed(site):
    def mapper(offset, line, context):
        counted_words(offset, line, context)
        if line == "bad":
            raise ValueError("no good")

    site.put({"a": prose(1500) + "bad\n", "b": "bad\n" + prose(900, 1)})
    result = site.run({"mapreduce.map.skip.maxrecords": 2}, mapper=mapper, reducer=total, reducers=2)
    assert result.counters["test"] == {"lines": 2400}
    assert sum(int(count) for _, count in result) == 2400 * 8
    written = site.folder.files("out")
    assert sorted(written) == ["_SUCCESS", "_skipped.jsonl", "part-r-00000", "part-r-00001"]
    assert [json.loads(line)["line"] for line in written["_skipped.jsonl"].splitlines()] == [1501, 1]


def test_a_module_with_a_relative_import_a_side_file_and_a_connection(site):
    save("pkg/__init__.py", "")
    save("pkg/queries.py", "SHOUT = 'select upper(?)'\n")
    save(
        "pkg/job.py",
        """
        import sqlite3, threading
        from sengi import Job, Mapper, Tool
        from .queries import SHOUT

        class Shouting(Mapper):
            def setup(self, context):
                self.lock, self.database, self.end = threading.Lock(), sqlite3.connect(":memory:"), open("end").read()

            def map(self, offset, line, context):
                with self.lock:
                    context.write(self.database.execute(SHOUT, [line]).fetchone()[0], self.end)

        class Main(Tool):
            def run(self, args):
                Job(self.conf, input=args[0], output=args[1], mapper=Shouting).run()

        if __name__ == "__main__":
            Main.main()
        """,
    )
    save("end.txt", "!")
    site.put({"a": "b\na\n"})
    python, flag, _, *words = site.command("-files", "end.txt#end", site.folder / "in", site.folder / "out")
    succeeded(launch([python, flag, "pkg.job", *words]))
    assert site.folder.files("out")["part-r-00000"] == b"A\t!\nB\t!\n"
