"""A `-D` that had no effect is reported, by Streaming as by a tool."""

import pytest
from job_helpers import REDUCES, WORKERS, options, parts, save_lines, succeeded

CODEC = "mapreduce.output.fileoutputformat.compress.codec"
STREAMING = ("streaming", "-input", "in", "-output", "out")


def warnings_of(done):
    return [line[line.index("-D") :] for line in succeeded(done).stderr.splitlines() if "had no effect" in line]


@pytest.mark.parametrize("workers", [1, 2])
def test_streaming_reports_idle_settings_but_not_those_a_command_may_read(workers, conf, sengi):
    save_lines("in", ["a"])
    idle = {"stream.num.map.output.key.field": 2, "mapreduce.map.memory.mb": 4096, "mapred.reduce.tasks": 3}
    used = conf | {WORKERS: workers, "greeting": "hello", "mapred.job.name": "mine", "mapred.task.timeout": 0}
    done = sengi(*STREAMING, *options(idle | used), "-numReduceTasks", 1, "-mapper", "sh -c 'cat; echo $greeting'")
    assert parts() == ["a\t\nhello\t\n"]
    assert warnings_of(done) == [
        "-D stream.num.map.output.key.field=2 had no effect: did you mean stream.num.map.output.key.fields?",
        "-D mapreduce.map.memory.mb=4096 had no effect: nothing read it",
        f"-D {REDUCES}=3 had no effect: the driver set it to 1",
    ]


@pytest.mark.parametrize("command", [("run", "wordcount", "in", "out"), (*STREAMING, "-mapper", "cat")])
def test_a_codec_named_while_compression_is_off_is_reported(command, conf, sengi):
    save_lines("in", ["a"])
    done = sengi(*command, *options(conf | {CODEC: "gzip", "mapred.output.compress": "false"}))
    assert parts()[0].startswith("a\t")
    assert warnings_of(done) == [f"-D {CODEC}=gzip had no effect: nothing read it"]


def test_a_time_limit_on_python_tasks_is_reported(conf, sengi):
    save_lines("in", ["a"])
    done = sengi("run", "wordcount", *options(conf), "-Dmapreduce.task.timeout=5000", "in", "out")
    assert warnings_of(done) == ["-D mapreduce.task.timeout=5000 had no effect: nothing read it"]
