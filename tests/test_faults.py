"""Workers that die, drivers that are stopped, jobs that race, and disks and inputs that fail."""

import errno
import faulthandler
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from job_helpers import (
    SPLIT_SIZE,
    WORKERS,
    failure_of,
    files,
    options,
    parts,
    python,
    run,
    save,
    save_lines,
    succeeded,
    total,
)

from sengi import JobFailed, SengiError
from sengi.engines import flushing


def crash():
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.abort()


def first_time():
    try:
        Path("tried").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


@pytest.mark.parametrize("die", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: os._exit(0), crash])
@pytest.mark.parametrize(("phase", "reducers"), [("map", 0), ("map", 2), ("reduce", 2)])
def test_a_dead_workers_tasks_run_again_and_count_once(phase, reducers, die, conf, caplog):
    def step(role, key, context):
        context.counter("Calls", role).increment()
        context.output(role).write(key, "x" * 1000)  # enough to reach the file before the worker dies
        if role == phase and key == "250" and first_time():
            die()

    def mapper(offset, line, context):
        step("map", line, context)
        context.write(line, 1)

    def reducer(key, values, context):
        step("reduce", key, context)
        context.write(key, sum(values))

    settings, job = conf | {WORKERS: 2, SPLIT_SIZE: 600}, {"mapper": mapper, "reducer": reducer, "reducers": reducers}
    retried = run(settings, range(300), **job)
    assert caplog.text.count("so its tasks run again") == 1
    clean = run(settings, output="clean", **job)
    assert retried.counters["Calls"]["map"] == 300
    assert retried.counters == clean.counters
    assert files("out") == files("clean")


@pytest.mark.parametrize(("settings", "attempts"), [({}, 4), ({"mapred.map.max.attempts": 2}, 2)])
def test_a_task_that_always_dies_fails_the_job(settings, attempts, conf):
    def mapper(offset, line, context):
        Path("attempts", str(os.getpid())).touch()
        os.kill(os.getpid(), signal.SIGKILL)

    os.mkdir("attempts")
    error = failure_of(conf | settings | {WORKERS: 2}, ["a"], mapper=mapper)
    assert f"killed by SIGKILL on attempt {attempts} of {attempts}" in str(error)
    assert len(os.listdir("attempts")) == attempts


def test_an_exception_is_not_retried_and_ends_the_other_workers(conf):
    def mapper(offset, line, context):
        Path("workers", str(os.getpid())).touch()
        if line == "slow":
            time.sleep(600)
        wait_until(lambda: len(os.listdir("workers")) == 2)
        raise ValueError(line)

    os.mkdir("workers")
    save_lines("in/a", ["fail"])
    save_lines("in/b", ["slow"])
    assert "ValueError: fail" in str(failure_of(conf | {WORKERS: 2}, mapper=mapper))
    assert [is_running(pid) for pid in os.listdir("workers")] == [False, False]


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def is_running(pid):
    try:
        os.kill(int(pid), 0)
        return not Path("/proc").exists() or Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


WAITING_JOB = """\
import os, pathlib, signal, time
from sengi import Job, Tool

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has it ignored in background jobs


def wait(role, context):
    if context.conf.get("wait.in") == role:
        try:
            pathlib.Path("waiting", str(os.getpid())).touch()
            while not os.path.exists("go"):
                time.sleep(0.01)
        except BaseException:
            if not context.conf.get_bool("careless", False):
                raise


def mapper(offset, line, context):
    wait("map", context)
    context.write(line, context.conf.get("owner", "anyone"))


def reducer(key, values, context):
    context.write(key, next(values))
    wait("reduce", context)


class Waiting(Tool):
    def run(self, args):
        Job(self.conf, input="in", output="results/out", mapper=mapper, reducer=reducer, reducers=2).run()


Waiting.main()
"""


@pytest.fixture
def start(conf):
    """Start a job whose tasks wait for the file `go`, and return once `waiters` processes in all are waiting."""
    save("job.py", WAITING_JOB)
    save_lines("in/1", ["a"])
    save_lines("in/2", ["b"])
    for folder in ("waiting", "results", "scratch"):
        os.mkdir(folder)
    started = []

    def start_job(settings, waiters):
        command = [sys.executable, "job.py", *options(conf | {"sengi.local.dir": "scratch"} | settings)]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True))
        wait_until(lambda: len(os.listdir("waiting")) >= waiters or started[-1].poll() is not None)
        return started[-1]

    yield start_job
    for process in started:
        process.kill()
        process.communicate(timeout=60)


def end_of(process):
    errors = process.communicate(timeout=60)[1]
    return process.returncode, errors


@pytest.mark.parametrize(("phase", "workers"), [("map", 1), ("map", 2), ("reduce", 2)])
@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        pytest.param(os.killpg, signal.SIGINT, 130, id="ctrl-c"),
        pytest.param(os.kill, signal.SIGTERM, -signal.SIGTERM, id="sigterm"),
        pytest.param(os.kill, signal.SIGKILL, -signal.SIGKILL, id="kill-9"),
    ],
)
def test_a_stopped_driver_leaves_nothing_in_the_way(send, number, status, phase, workers, start):
    settings = {"wait.in": phase, WORKERS: workers}
    driver = start(settings, workers)
    send(driver.pid, number)
    found, errors = end_of(driver)
    assert found == status
    assert "Traceback" not in errors
    wait_until(lambda: not any(map(is_running, os.listdir("waiting"))))
    assert not os.path.exists("results/out")
    if number != signal.SIGKILL:
        assert os.listdir("results") == os.listdir("scratch") == []

    Path("go").touch()
    assert end_of(start(settings, 0))[0] == 0
    assert parts("results/out") == ["a\tanyone\n", "b\tanyone\n"]
    assert (os.listdir("results"), os.listdir("scratch")) == (["out"], [])


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_mapper_cannot_swallow_the_signal(number, status, start):
    os.remove("in/2")
    driver = start({"wait.in": "map", WORKERS: 1, "careless": "true"}, 1)
    driver.send_signal(number)
    assert end_of(driver)[0] == status
    assert os.listdir("results") == []


def test_a_programs_own_signal_handlers_are_left_alone(conf):
    code = f"""\
        import os, signal
        from sengi import Job

        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: print("mine"))
        Job({conf | {WORKERS: 1}}, input="in", output="out", mapper=lambda *_: os.kill(os.getpid(), 15)).run()
        print(signal.getsignal(signal.SIGINT).__name__)
        """
    save("job.py", code)
    save_lines("in", ["a"])
    assert succeeded(python("job.py")).stdout == "mine\ndefault_int_handler\n"


def test_of_two_jobs_racing_for_one_output_exactly_one_wins(start):
    rivals = {
        owner: start({"wait.in": "reduce", WORKERS: 1, "owner": owner}, waiters)
        for waiters, owner in enumerate(("ann", "bob"), 1)
    }
    Path("go").touch()
    (won, _, winner), (lost, errors, _) = sorted((*end_of(process), owner) for owner, process in rivals.items())
    assert (won, lost) == (0, 1)
    assert "already exists" in errors
    assert parts("results/out") == [f"a\t{winner}\n", f"b\t{winner}\n"]
    assert os.listdir("results") == ["out"]


def test_scratch_is_private(start):
    start({"wait.in": "map", WORKERS: 1}, 1)
    assert [folder.stat().st_mode & 0o777 for folder in Path("scratch").iterdir()] == [0o700]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("reducers", "messages"), [(1, ["the spill folder {}/scratch/", "sengi.local.dir"]), (0, ["cannot write {}/"])]
)
def test_a_full_disk_is_named_even_if_the_mapper_hides_errors(reducers, messages, workers, conf):
    """A limit on the size of files stands in for a full disk."""
    code = f"""\
        import contextlib, resource
        from sengi import Job

        def mapper(offset, line, context):
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
            with contextlib.suppress(Exception):
                context.write(offset, line)

        conf = {conf | {WORKERS: workers, "sengi.local.dir": "scratch", "sengi.task.memory.mb": 1}}
        Job(conf, input="in", output="out", mapper=mapper, reducers={reducers}).run()
        """
    save("job.py", code)
    save_lines("in", ["x" * 1000] * 3000)
    last_line = python("job.py").stderr.splitlines()[-1]
    assert last_line.startswith("sengi.errors.JobFailed")
    assert all(message.format(os.getcwd()) in last_line for message in messages)
    assert (sorted(os.listdir()), os.listdir("scratch")) == (["in", "job.py", "scratch"], [])


def test_an_unusable_spill_folder_is_named_with_its_setting(conf):
    error = failure_of(conf | {"sengi.local.dir": "in/scratch"}, ["a"])
    assert f"cannot use the spill folder {os.path.abspath('in/scratch')}" in str(error)


def test_a_read_only_folder_is_named(conf, monkeypatch):
    def mkdir(path, mode=0o777):  # permissions alone would not stop root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "mkdir", mkdir)
    Path("in").touch()
    assert str(failure_of(conf)) == f"cannot write the output {os.path.abspath('out')}: Permission denied"


@pytest.mark.parametrize("victim", ["in/1", "in/3"], ids=["already-read", "unread"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(os.remove, id="removed"),
        pytest.param(lambda path: os.truncate(path, 2), id="cut"),
        pytest.param(lambda path: save_lines(path, ["a", "b", "c"]), id="longer"),
        pytest.param(lambda path: save_lines(path, ["c", "d"]), id="rewritten"),
    ],
)
def test_an_input_that_changes_in_mid_job_is_named(change, victim, conf):
    def mapper(offset, line, context):
        if line == "now":
            change(victim)
        context.write(line, 1)

    for path, lines in {"in/1": ["a", "b"], "in/2": ["now"], "in/3": ["a", "b"]}.items():
        save_lines(path, lines)
        os.utime(path, (0, 0))
    with pytest.raises(JobFailed, match=victim):
        run(conf | {WORKERS: 1}, mapper=mapper, reducer=total)
    assert os.listdir() == ["in"]


def test_a_pipe_is_read_though_it_changes(conf, sengi):
    succeeded(sengi("run", "wordcount", *options(conf | {WORKERS: 1}), "/dev/stdin", "out", input="a b a\n"))
    assert parts() == ["a\t2\nb\t1\n"]


@pytest.mark.parametrize(
    ("format", "message"),
    [
        ("jsonl", "fifo, the line at byte 4: Expecting"),
        ("csv", "fifo is a pipe, but the format csv reads its input twice"),
        ("nline", "fifo is a pipe, but the format nline reads its input twice"),
    ],
)
def test_a_pipe_is_never_opened_twice(format, message, conf, sengi):
    os.mkfifo("fifo")
    with subprocess.Popen(["sh", "-c", """printf '"a"\\n{\\n' > fifo"""]):
        done = sengi("run", "wordcount", *options(conf), f"-Dmapreduce.job.inputformat.class={format}", "fifo", "out")
    assert done.returncode == 1
    assert message in done.stderr


def test_a_task_that_read_a_pipe_is_not_run_again_on_the_rest(conf):
    code = f"""\
        import os
        from sengi import Job

        Job({conf | {WORKERS: 2}}, input="/dev/stdin", output="out", mapper=lambda *_: os._exit(9)).run()
        """
    save("job.py", code)
    assert python("job.py", input="a\n").returncode == 9
    assert not os.path.exists("out")


@pytest.mark.skipif(sys.platform != "linux", reason="the flush is made in a forked child")
def test_a_write_error_that_an_early_flush_meets_fails_the_job(monkeypatch):
    def mapper(offset, line, context):
        context.write(line, "x" * 100)

    def fail_in_a_child(descriptor, driver=os.getpid()):  # noqa: B008
        if os.getpid() != driver:
            raise OSError(errno.EIO, "")

    monkeypatch.setattr(flushing, "_SMALLEST", 0)
    monkeypatch.setattr(flushing, "can_fork", lambda: True)
    monkeypatch.setattr(os, "fsync", fail_in_a_child)
    with pytest.raises(SengiError, match=r"cannot write .*part-r-00000: Input/output error"):
        run({WORKERS: 2}, range(40_000), mapper=mapper)
    assert not os.path.exists("out")
