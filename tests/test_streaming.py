"""Streaming jobs as people run them. What Hadoop itself gives is in conformance/."""

import os
import shlex
import signal
import struct
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from sengi import Job, JobFailed
from sengi.errors import SengiError
from sengi.streaming import Command, streaming_job
from sengi.streaming.options import job_for, parse

PYTHON = shlex.quote(sys.executable)
MANY_LINES = 40_000  # more than a pipe holds
TIMEOUT = "mapreduce.task.timeout"
COMPARATOR = ("-Dmapreduce.job.output.key.comparator.class=KeyFieldBasedComparator",)


@pytest.fixture(autouse=True)
def small_input(in_empty_folder):
    Path("in").write_text("b\t2\na\t1\nb\t3\n")


@pytest.fixture
def large_input():
    Path("in").write_text("".join(f"{number:05}\t{'x' * 70}\n" for number in range(MANY_LINES)))


@pytest.fixture
def stream(conf):
    """Run a job from `in` to `out` in this process, given the rest of its command line."""

    def run(*words):
        settings = [f"-D{name}={value}" for name, value in conf.items()]
        return job_for(*parse([*settings, "-Dsengi.local.workers=1", "-input", "in", "-output", "out", *words])).run()

    return run


def output():
    return b"".join(part.read_bytes() for part in sorted(Path("out").glob("part-*")))


def sh(script):
    return shlex.join(["sh", "-c", script])


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def has_ended(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", Path(pid_file).read_text().strip()], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


class TestFailure:
    def test_it_shows_the_status_the_end_of_stderr_and_the_input(self, sengi):
        mapper = sh("seq 1000 >&2; echo reporter:status:halfway >&2; exit 3")
        done = sengi("streaming", "-input", "in", "-output", "out", "-mapper", mapper)
        message = done.stderr.partition("sengi: ")[2]
        assert done.returncode == 1
        assert f"for {os.path.abspath('in')} exited with status 3" in message
        assert "status: halfway" in message
        assert message.endswith("    999\n    1000\n")
        assert "    500\n" not in message
        assert os.listdir() == ["in"]

    @pytest.mark.parametrize(
        ("role", "place"), [("mapper", "for .*in"), ("combiner", "for .*in"), ("reducer", "for partition 0")]
    )
    def test_a_signal_is_named_in_every_role(self, stream, role, place):
        with pytest.raises(JobFailed, match=rf"{role} `.*` {place} was killed by signal 9"):
            stream(f"-{role}", sh("kill -9 $$"))

    def test_an_input_that_breaks_off_is_blamed_and_not_the_command(self, stream):
        Path("more.gz").write_bytes(b"\x1f\x8b\x08\0")
        with pytest.raises(JobFailed, match=r"cannot read .*more\.gz"):
            stream("-input", "more.gz", "-mapper", "grep a")

    @pytest.mark.parametrize(("source", "target"), [("absent", "out"), ("in", "in")])
    def test_a_job_that_cannot_be_launched_exits_with_5(self, sengi, source, target):
        assert sengi("streaming", "-input", source, "-output", target, "-mapper", "cat").returncode == 5

    def test_a_line_without_end_is_refused(self, stream):
        with pytest.raises(JobFailed, match=r"line of more than 1024 bytes; raise .*maxlength"):
            stream("-Dmapreduce.input.linerecordreader.line.maxlength=1k", "-mapper", "cat /dev/zero")


class TestHang:
    @pytest.mark.parametrize("before", ["", "cat;", "exec >&- 2>&-;"])
    def test_it_meets_the_timeout_and_leaves_no_process(self, stream, large_input, before):
        with pytest.raises(JobFailed, match=f"nothing for 500 ms; .* raise {TIMEOUT}"):
            stream(f"-D{TIMEOUT}=500", "-mapper", sh(f"{before} sleep 100 & echo $! > pid; wait"))
        wait_until(lambda: has_ended("pid"))

    def test_status_lines_keep_a_command_alive(self, stream):
        mapper = sh("for i in $(seq 25); do echo reporter:status:$i >&2; sleep 0.1; done; cat")
        stream(f"-D{TIMEOUT}=2000", "-mapper", mapper)
        assert output() == b"a\t1\nb\t2\nb\t3\n"

    @pytest.mark.parametrize("workers", [1, 2])
    @pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
    def test_ending_sengi_ends_its_commands(self, ending, workers):
        mapper = sh("sleep 100 & echo $! > new; mv new pid; wait")
        words = f"streaming -Dsengi.local.workers={workers} -Dsengi.local.dir=. -input in -output out -mapper".split()
        heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores them
        with subprocess.Popen([sys.executable, "-m", "sengi", *words, mapper], preexec_fn=heed_interrupts) as driver:
            wait_until(Path("pid").exists)
            driver.send_signal(ending)
        wait_until(lambda: has_ended("pid"))
        assert not Path("out").exists()


@pytest.mark.usefixtures("large_input")
class TestPipes:
    @pytest.mark.parametrize("role", ["-mapper", "-reducer"])
    def test_a_flood_on_stderr_reaches_the_console(self, stream, role, capfd):
        stream("-inputformat", "keyvalue", role, sh("yes noise | head -500000 >&2; cat"))
        assert output() == Path("in").read_bytes()
        assert capfd.readouterr().err.count("noise\n") == 500_000

    def test_a_flood_of_counters_is_added_up(self, stream):
        result = stream("-mapper", sh("yes reporter:counter:Odd,seen,2 | head -100000 >&2"))
        assert result.counters["Odd"]["seen"] == 200_000

    @pytest.mark.parametrize("role", ["-mapper", "-reducer"])
    def test_a_command_may_write_before_it_reads(self, stream, role):
        stream(role, sh(f"yes {'y' * 70} | head -{MANY_LINES}; cat"))
        assert output().count(b"\n") == 2 * MANY_LINES

    @pytest.mark.parametrize("role", ["-mapper", "-reducer"])
    def test_a_command_may_stop_reading(self, stream, role):
        counters = stream("-inputformat", "keyvalue", role, "head -1").counters["Map-Reduce Framework"]
        assert output() == b"00000\t" + b"x" * 70 + b"\n"
        assert counters["Map input records"] == MANY_LINES

    def test_one_that_stops_reading_and_fails_is_a_failure(self, stream):
        with pytest.raises(JobFailed, match="status 1"):
            stream("-mapper", "false")


class TestRefusals:
    @pytest.mark.parametrize(
        ("words", "message"),
        [
            (["-mapper", "cat | sort"], r"bare \|.*use sh -c 'cat \| sort'"),
            (["-reducer", "cat > file"], "bare >.*sh -c"),
            (["-mapper", "cat 2>/dev/null"], "bare 2>.*sh -c"),
            (["-mapper", "cat|sort"], "no program .*sh -c"),
            (["-mapper", "grep 'a"], "no closing quotation"),
            (["-mapper", " "], "command is empty"),
            (["-reducer", "com.example.SumReducer"], "runs no Java"),
            (["-partitioner", "com.example.ByYear"], "no partitioner com.example.ByYear"),
            (["-inputformat", "com.example.Odd"], "com.example.Odd.*keyvalue"),
            (["-outputformat", "com.example.Odd"], "com.example.Odd.*sequencefile"),
            (["-inputreader", "com.example.Odd"], "no record reader"),
            (["-inputreader", "StreamXmlRecordReader,begin=<a>"], "both marks"),
            (["-Dmapred.output.key.comparator.class=com.example.Odd"], "only one .* KeyFieldBasedComparator"),
            ([*COMPARATOR, "-Dmapred.text.key.comparator.options=-k2,2g"], "has '-k2,2g'"),
            (["-io", "typedbytes"], "typedbytes.*use -io rawbytes"),
            (["-io", "json"], "must be one of text"),
            (["-reducer", "cat", "-Dstream.num.reduce.output.key.fields=0"], "1 or more"),
            (["-reduce", "cat"], "did you mean -reducer"),
            (["-reducer", "python", "sum.py"], "put quotes around"),
            (["-cmdenv", "NAME"], "NAME=VALUE"),
            (["-file", "absent.py"], "absent.py does not exist"),
        ],
    )
    def test_they_come_before_any_work(self, stream, words, message):
        with pytest.raises(SengiError, match=message):
            stream(*words, "-mapper", "touch started")
        assert os.listdir() == ["in"]

    def test_another_jar_is_refused(self, sengi):
        done = sengi("jar", "wordcount.jar", "WordCount", "in", "out")
        assert done.returncode == 2
        assert "wordcount.jar is not the Hadoop Streaming jar" in done.stderr


class TestScripts:
    def test_perl_runs_through_the_jar_command(self, sengi):
        Path("in").write_text("to be or\nnot to be\n")
        Path("mapper.pl").write_text('#!/usr/bin/env perl\nwhile (<>) { print "$_\\t1\\n" for split }\n')
        Path("reducer.pl").write_text(
            "#!/usr/bin/env perl\nwhile (<>) { ($word, $count) = split; $total{$word} += $count }\n"
            'print "$_\\t$total{$_}\\n" for sort keys %total;\n'
        )
        options = "-input in -output out -mapper mapper.pl -reducer reducer.pl -file mapper.pl -file reducer.pl"
        done = sengi("jar", "/usr/hdp/current/hadoop-mapreduce-client/hadoop-streaming.jar", *options.split())
        assert done.returncode == 0, done.stderr
        assert sorted(os.listdir("out")) == ["_SUCCESS", "part-00000"]
        assert output() == b"be\t2\nnot\t1\nor\t1\nto\t2\n"

    def test_a_bad_import_is_shown(self, stream, large_input):
        Path("map.py").write_text("import no_such_module\n")
        with pytest.raises(JobFailed, match="No module named 'no_such_module'"):
            stream("-mapper", f"{PYTHON} map.py")

    @pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")])
    @pytest.mark.parametrize("mode", [0o644, 0o755])
    def test_it_needs_no_run_bit_and_may_come_from_windows(self, stream, mark, ending, mode):
        Path("map.py").write_text(f"{mark}#!/usr/bin/env python3\nprint(input().upper())\n", "utf-8", newline=ending)
        os.chmod("map.py", mode)
        stream("-mapper", "map.py")
        assert output() == b"B\t2\n"
        assert os.stat("map.py").st_mode & 0o777 == mode

    @pytest.mark.parametrize(
        ("text", "message"),
        [("#!/absent/python\n", "names /absent/python, which does not"), ("import sys\n", "write 'python3 map.py'")],
    )
    def test_an_unusable_first_line_is_named(self, stream, text, message):
        Path("map.py").write_text(text)
        with pytest.raises(JobFailed, match=message):
            stream("-mapper", "map.py")

    def test_a_backslash_that_protects_nothing_stays(self, stream, caplog):
        stream("-mapper", r"printf %s\t%s\n a b")
        assert output() == b"a\tb\n"
        assert not caplog.text

    def test_a_backslash_that_hadoop_would_keep_is_warned_of(self, stream, caplog):
        stream("-mapper", r"echo a\|b")
        assert output() == b"a|b\t\n"
        assert "unlike on Hadoop" in caplog.text

    def test_its_temporary_folder_holds_none_of_the_shuffle(self, stream):
        stream("-mapper", "cat", "-reducer", sh('find "$TMPDIR" -type f; cat'))
        assert output() == b"a\t1\nb\t2\nb\t3\n"

    def test_a_property_too_long_for_the_environment_is_left_out(self, stream):
        stream("-Dlong=" + "x" * 200_000, "-Dshort=x", "-mapper", sh("echo ${long-unset} $short"))
        assert output() == b"unset x\t\n"


class TestRecords:
    def test_rawbytes_carry_any_bytes_through_the_shuffle(self, stream):
        pairs = [(b"z\n", b"\0\r"), (b"", b"\xff\t")]
        frames = [b"".join(struct.pack(">i", len(item)) + item for item in pair) for pair in pairs]
        Path("sent").write_bytes(b"".join(frames))
        stream("-io", "rawbytes", "-mapper", "cat sent", "-reducer", "tee received")
        assert Path("received").read_bytes() == frames[1] + frames[0]
        assert output() == b"\tff 09\n7a 0a\t00 0d\n"

    def test_text_where_rawbytes_belong_is_refused(self, stream):
        with pytest.raises(JobFailed, match="is not rawbytes"):
            stream("-io", "rawbytes", "-mapper", "echo text")

    @pytest.mark.parametrize(
        ("pair", "protocol", "received"),
        [
            ((None, 1e7), "text", b"(null)\t1.0E7\n"),
            ((True, b"\xff"), "text", b"true\t\xff\n"),
            (("a", b"b"), "rawbytes", b"\0\0\0\2\1a\0\0\0\1b"),
        ],
    )
    def test_a_sequencefile_arrives_as_hadoop_sends_it(self, stream, pair, protocol, received):
        Path("in").rename("text")
        Job(input="text", output="in", mapper=lambda *_: [pair], reducers=0, output_format="sequencefile").run()
        stream("-inputformat", "SequenceFileInputFormat", f"-Dstream.map.input={protocol}", "-mapper", sh("cat > got"))
        assert Path("got").read_bytes() == received * 3

    def test_a_sequencefile_is_written_as_text(self, stream):
        result = stream("-outputformat", "SequenceFileOutputFormat", "-mapper", "cat", "-reducer", "cat")
        assert list(result) == [("a", "1"), ("b", "2"), ("b", "3")]

    def test_a_combiner_keeps_the_mappers_key_fields_and_order(self, stream):
        Path("in").write_text("a\t9\tx\na\t10\ty\na\t9\tx\n")
        options = ["-Dstream.num.map.output.key.fields=2", "-Dmapred.text.key.comparator.options=-k2,2nr"]
        stream(*COMPARATOR, *options, "-mapper", "cat", "-combiner", "uniq", "-reducer", "cat")
        assert output() == b"a\t10\ty\na\t9\tx\n"

    @pytest.mark.parametrize(
        ("settings", "warning"),
        [
            ([], "add -D stream.num.map.output.key.fields=2"),
            (["-Dstream.num.map.output.key.fields=2", "-Dstream.map.output.field.separator=,"], "between tabs"),
        ],
    )
    def test_a_key_field_that_cannot_be_seen_is_warned_of(self, stream, caplog, settings, warning):
        stream(*COMPARATOR, "-Dmapred.text.key.comparator.options=-k2,2n", *settings, "-mapper", "cat")
        assert warning in caplog.text

    @pytest.mark.parametrize("size", [1, 7, 1000])
    def test_xml_records_are_read_once_whatever_the_splits(self, stream, size):
        Path("in").write_text("<r><p>one</p> <p>two</p><p/></r>")
        reader = "StreamXmlRecordReader,begin=<p>,end=</p>"
        stream(f"-Dmapred.max.split.size={size}", "-inputreader", reader, "-mapper", "cat")
        assert output() == b"<p>one</p>\t\n<p>two</p>\t\n"

    @pytest.mark.parametrize(
        ("line", "message"),
        [
            ("Sum:a\t1", "TYPE one of LongValueSum"),
            ("LongValueSum:a\t1_0", "LongValueSum:a.*1_0.* is not a whole number"),
            ("DoubleValueSum:a\tinf", "is not a number"),
        ],
    )
    def test_aggregate_names_what_it_cannot_use(self, stream, line, message):
        Path("in").write_text(line)
        with pytest.raises(JobFailed, match=message):
            stream("-mapper", "cat", "-reducer", "aggregate")


class TestFromPython:
    def test_a_command_feeds_bytes_to_a_python_reducer(self, conf):
        def total(key, values, context):
            context.write(key, b"+".join(values))

        mapper = Command(["sh", "-c", "tr b $LETTER"], env={"LETTER": "c"})
        assert dict(Job(conf, input="in", output="out", mapper=mapper, reducer=total).run()) == {"a": "1", "c": "2+3"}

    def test_a_python_mapper_feeds_a_command_in_its_own_key_order(self, conf):
        def mapper(offset, line, context):
            context.write(4 + offset, (line[0], 0.5))

        Job(conf, input="in", output="out", mapper=mapper, reducer=Command("cat")).run()
        assert Path("out/part-r-00000").read_text() == "4\tb\t0.5\n8\ta\t0.5\n12\tb\t0.5\n"

    def test_streaming_job_takes_the_command_lines_names(self, conf):
        job = streaming_job(conf, input="in", output="out", mapper="sed s/^/LongValueSum:/", reducer="aggregate")
        assert dict(job.run()) == {"a": "1", "b": "5"}

    def test_other_jobs_do_not_load_streaming(self):
        script = "import sys, sengi; sengi.Job(input='in', output='out').run(); print('sengi.streaming' in sys.modules)"
        assert subprocess.run([sys.executable, "-c", script], capture_output=True).stdout == b"False\n"
