"""Progress in the log and on a terminal, the verbose log, and what a plain job does not import."""

import gzip
import logging
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from job_helpers import WORKERS, python, run, save, save_lines, succeeded, total, words

from sengi import Command
from sengi.progress import meter, watch

LINES = [f"{number:032x} {hash((number,)):0200}" for number in range(8000)]  # several blocks to map, and to reduce


@pytest.fixture
def readings(monkeypatch, caplog):
    """Gives the (map, reduce) percentages that were logged, with no pause between reports."""
    monkeypatch.setattr(meter, "INTERVAL", 0)
    monkeypatch.setattr(watch, "_SILENCE", 0)
    caplog.set_level(logging.INFO, "sengi")
    return lambda: [(int(one), int(other)) for one, other in re.findall(r"map (\d+)% reduce (\d+)%\n", caplog.text)]


def assert_gradual(seen):
    assert seen == sorted(set(seen))
    assert seen[-1] == (100, 100)
    assert any(0 < mapped < 90 for mapped, _ in seen)
    assert any(0 < reduced < 90 for _, reduced in seen)


@pytest.mark.parametrize("steps", [{"mapper": words, "reducer": total}, {"mapper": Command("cat")}])
def test_progress_is_logged_within_a_single_task(steps, conf, readings):
    run(conf | {WORKERS: 1}, LINES, **steps)
    assert_gradual(readings())


def test_a_compressed_file_is_measured_by_its_stored_bytes(conf, readings):
    Path("in.gz").write_bytes(gzip.compress("\n".join(LINES).encode(), 0))
    run(conf | {WORKERS: 1}, input="in.gz")
    assert_gradual(readings())


@pytest.mark.parametrize("format", ["pairs", "sequencefile"])
def test_a_container_is_measured_too(format, readings):
    first = run({"sengi.compile": "off"}, LINES, output="first", output_format=format)
    before = len(readings())
    run({WORKERS: 1}, input=first)
    assert_gradual(readings()[before:])


def test_the_driver_hears_from_a_worker_in_mid_task(readings, monkeypatch):
    def wait_halfway(offset, line, context):
        for _ in range(6000 if line == LINES[4000] else 0):
            if os.path.exists("heard"):
                return context.write("heard", 1)
            time.sleep(0.01)

    def hear(record):
        if re.match(r"map [1-4]\d%", record.getMessage()):
            Path("heard").touch()
        return True

    monkeypatch.setattr(watch.log, "filters", [hear])
    assert list(run({WORKERS: 2}, LINES, mapper=wait_halfway, reducers=0)) == [("heard", "1")]
    assert readings()[-1] == (100, 0)


def on_terminal(*args):
    """What a job writes to a terminal on its stderr."""
    save_lines("in", LINES)
    save(
        "eager.py",
        """
        from sengi.examples.wordcount import WordCount
        from sengi.progress import meter, watch

        meter.INTERVAL = watch._SILENCE = 0
        WordCount.main(conf={"sengi.local.workers": 1})
        """,
    )
    screen, terminal = os.openpty()
    environment = {"TERM": "xterm", "COLUMNS": "120", "PYTHONUTF8": "1"}
    shown = b""
    with subprocess.Popen([sys.executable, "eager.py", "in", "out", *args], stderr=terminal, env=environment) as job:
        os.close(terminal)
        with suppress(OSError), open(screen, "rb", 0) as stream:  # Linux ends a terminal with an error
            while data := stream.read(1 << 16):
                shown += data
    assert job.returncode == 0
    return shown.decode()


def test_a_terminal_gets_a_bar_with_rate_and_time_left():
    shown = on_terminal()
    text = re.sub(r"\x1b\[[\d;?]*\w", "", shown)
    assert re.search(r"\rmap [1-8]\d% reduce 0% .*━.* [\d.]+ [kMG]B/s \d\d:\d\d left", text)
    assert re.search(r"\rmap 100% reduce [1-9]\d% ", text)
    assert "sengi.progress" not in text
    assert shown.rfind("\x1b[?25h") > shown.rfind("\x1b[?25l"), "the cursor stays hidden"


def test_quiet_draws_no_bar():
    assert on_terminal("-quiet") == ""


def test_a_pipe_gets_plain_lines(sengi):
    save_lines("in", ["x"])
    log = succeeded(sengi("run", "wordcount", "in", "out")).stderr
    assert "INFO sengi.progress: map 100% reduce 100%\n" in log
    assert "\x1b" not in log and "DEBUG" not in log


def test_verbose_logs_settings_splits_and_tasks_but_no_secret(sengi):
    save_lines("in", ["x"])
    log = succeeded(sengi("run", "wordcount", "-verbose", "-Ddb.password=hunter2", "in", "out")).stderr
    assert "Setting db.password=********" in log
    assert f"Split 0: {os.path.abspath('in')}:0+2" in log
    assert re.search(r"s on \S+: reduce partition 0", log)
    assert "hunter2" not in log


def test_as_a_library_sengi_prints_nothing_and_loads_nothing_heavy():
    save_lines("in", ["x"])
    script = "import sengi, sys; sengi.Job(input='in', output='out').run(); print(*sys.modules)"
    done = succeeded(python("-c", script))
    assert done.stderr == ""
    assert {"rich", "jinja2", "json", "logging.handlers", "sengi.report", "sengi.masking"}.isdisjoint(
        done.stdout.split()
    )
