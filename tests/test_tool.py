"""`Tool` and the generic options."""

import pytest
from job_helpers import REDUCES, SPLIT_SIZE, WORKERS, options, parts, save_lines

from sengi import Job, Mapper, Reducer, Tool


def status_of(tool, *argv, conf=None):
    with pytest.raises(SystemExit) as caught:
        tool.main(argv, conf)
    return caught.value.code


class Echo(Tool):
    usage = "WORDS..."

    def run(self, args):
        print(dict(self.conf), args)
        return None if args else self.usage_error()


class Fruit:
    def setup(self, context):
        context.counter(type(self).__name__, context.conf["my.property"]).increment()


class FruitMapper(Fruit, Mapper):
    pass


class FruitReducer(Fruit, Reducer):
    pass


class Orchard(Tool):
    def run(self, args):
        job = Job(self.conf, input="in", output="out", mapper=FruitMapper, reducer=FruitReducer, reducers=3)
        counters = job.run().counters
        print(counters["FruitMapper"], counters["FruitReducer"])


@pytest.mark.parametrize("spelling", [["-D", "my.property=bananas"], ["-Dmy.property=bananas"]])
def test_a_property_reaches_the_driver_and_every_setup(spelling, conf, capsys):
    save_lines("in", ["one", "two"])
    assert status_of(Echo, "x", *spelling) == status_of(Orchard, *spelling, conf=conf | {SPLIT_SIZE: 4}) == 0
    assert capsys.readouterr().out == "{'my.property': 'bananas'} ['x']\n{'bananas': 2} {'bananas': 3}\n"


@pytest.mark.parametrize(
    ("argv", "settings", "args"),
    [
        (["in", "-Da=1", "out", "-D", "b=2"], {"a": "1", "b": "2"}, ["in", "out"]),
        (["-Da=1", "-Da=x=y", "-Db=", "-v"], {"a": "x=y", "b": ""}, ["-v"]),
        (["-Da=1", "--", "-Db=2", "--"], {"a": "1"}, ["-Db=2", "--"]),
        ([f"-D{REDUCES}=1", "-Dmapred.reduce.tasks=2", "x"], {REDUCES: "2"}, ["x"]),
        (["-files", "a", "-files", "b#c", "x"], {"mapreduce.job.cache.files": "a,b#c"}, ["x"]),
        (["-fs", "file:///", "x"], {"fs.defaultFS": "file:///"}, ["x"]),
    ],
)
def test_generic_options_are_taken_out_of_the_arguments(argv, settings, args, capsys):
    assert status_of(Echo, *argv) == 0
    assert capsys.readouterr().out == f"{settings} {args}\n"


def test_d_overrides_the_programs_defaults(capsys):
    status_of(Echo, "-Da=given", "x", conf={"a": "default", "b": "default"})
    assert capsys.readouterr().out == "{'a': 'given', 'b': 'default'} ['x']\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ([], "[generic options] WORDS..."),
        (["-D", "colour"], "-D colour must have the form -D NAME=VALUE"),
        (["x", "-conf"], "-conf needs a value"),
        (["-libjars", "a.jar"], "-libjars is for Java jobs"),
    ],
)
def test_a_wrong_command_line_gives_status_2(argv, message, capsys):
    assert status_of(Echo, *argv) == 2
    assert message in capsys.readouterr().err


def test_the_status_is_what_run_returns():
    class Seven(Tool):
        def run(self, args):
            return 7

    assert status_of(Seven) == 7


def test_a_failed_job_gives_status_1_and_no_traceback_of_sengis(conf, sengi):
    done = sengi("run", "wordcount", *options(conf), "nowhere", "out")
    assert (done.returncode, done.stderr) == (1, "sengi: Input path does not exist: nowhere\n")


@pytest.mark.parametrize("job", ["wordcount", "avgwordlength", "imagecounter"])
def test_a_bundled_job_prints_its_usage(job, sengi):
    done = sengi("run", job, "only-one")
    assert done.returncode == 2
    assert done.stderr.startswith(f"Usage: sengi run {job} [generic options]")


def test_a_property_with_no_effect_is_reported(conf, sengi):
    save_lines("in", ["Ab"])
    idle = ["-Dcasesensitive=true", "-Dmapreduce.job.reducers=2", "-Dzebra=1"]
    done = sengi("run", "avgwordlength", *options(conf), *idle, "in", "out")
    assert (done.returncode, parts()) == (0, ["a\t2.0\n"])
    assert [line.partition("WARNING sengi.conf: ")[2] for line in done.stderr.splitlines() if "WARNING" in line] == [
        "-D casesensitive=true had no effect: did you mean caseSensitive?",
        f"-D mapreduce.job.reducers=2 had no effect: did you mean {REDUCES}?",
        "-D zebra=1 had no effect: nothing read it",
    ]


def test_a_property_that_the_driver_overrides_is_reported(conf, sengi):
    save_lines("in", ["x"])
    done = sengi("run", "imagecounter", *options(conf), "-Dmapred.reduce.tasks=5", "in", "out")
    assert f"-D {REDUCES}=5 had no effect: the driver set it to 0" in done.stderr


def test_a_property_that_only_a_worker_or_a_reference_reads_is_not_reported(conf, sengi):
    save_lines("in", ["Ab"])
    used = options(conf | {WORKERS: 2, "caseSensitive": "${strict}", "strict": "true"})
    done = sengi("run", "avgwordlength", *used, "in", "out")
    assert parts() == ["A\t2.0\n"]
    assert "WARNING" not in done.stderr
