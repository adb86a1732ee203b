"""What is particular to Ray and Spark: lost machines, wide shuffles, and joining a cluster."""

import os
import socket
import subprocess
import sys

import psutil
import pytest
from engine_helpers import ENGINE, Site, first_time, prose
from job_helpers import SPLIT_SIZE, collect, save, succeeded, total, words
from places import ENGINES, new_folder

from sengi import JobFailed

MAP_TASKS = "sengi.cluster.map.tasks"


def needs(engine):
    return [pytest.mark.cluster, pytest.mark.skipif(engine not in ENGINES, reason=f"needs the {engine} cluster")]


def on(*engines):
    return pytest.mark.parametrize("engine", [pytest.param(engine, marks=needs(engine)) for engine in engines])


@pytest.fixture
def site(engine, tmp_path):
    with new_folder(tmp_path) as folder:
        yield Site(engine, folder)


def own_node():
    """The raylet or the executor that runs this task."""
    return next(process for process in psutil.Process().parents() if process.name() in ("raylet", "java"))


@on("ray", "spark")
@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_lost_node_changes_nothing(site, phase, tmp_path):
    marker, started, driver = str(tmp_path / "killed"), tmp_path / "started", os.getpid()
    started.touch()

    def kill_a_node_that_holds_output():
        if os.getpid() != driver and str(own_node().pid) in started.read_text().split() and first_time(marker):
            own_node().kill()
            psutil.Process().kill()

    def mapper(offset, line, context):
        context.counter("test", "lines").increment()
        context.write(line.split()[0], line * 4)  # enough for Ray to keep it on the node
        if offset == 0 and os.getpid() != driver:
            if phase == "map":
                kill_a_node_that_holds_output()
            with started.open("a") as log:
                log.write(f"{own_node().pid}\n")

    def reducer(key, values, context):
        collect(key, values, context)
        kill_a_node_that_holds_output()

    site.put({str(number): prose(8000, number) for number in range(8)})
    result, _ = site.check({MAP_TASKS: 8, SPLIT_SIZE: 1 << 30}, mapper=mapper, reducer=reducer, reducers=4)
    assert result.counters["test"]["lines"] == 64_000
    assert len(started.read_text().split()) > 8, "no finished map had to run again"


@on("ray", "spark")
def test_a_wide_shuffle(site):
    site.put({"a": prose(3000)})
    conf = {MAP_TASKS: 150, SPLIT_SIZE: 1000}
    site.check(conf, mapper=lambda at, line, context: [(line.split()[0], at)], reducer=collect, reducers=161)


@on("ray", "spark")
def test_a_task_that_always_crashes(site, capsys):
    site.put({"a": "one line\n"})
    with pytest.raises(JobFailed, match="gave up on a task") as caught:
        site.run(mapper=lambda offset, line, context: os._exit(3))
    assert len(str(caught.value).splitlines()) == 2
    assert site.left_nothing()
    assert capsys.readouterr().out == ""


@on("ray", "spark")
def test_an_input_that_workers_cannot_read(site):
    os.mkfifo(site.folder / "in")
    with pytest.raises(JobFailed, match="is a pipe"):
        site.run(mapper=words, reducer=total)


@on("ray")  # the executors of Spark's local-cluster are the driver's children, and see what it sees
def test_files_that_only_the_driver_can_see(site):
    save(
        "steps.py", "def words(offset, line, context):\n    for word in line.split():\n        context.write(word, 1)\n"
    )
    save(
        "job.py",
        """
        import steps
        from sengi import Job, Tool

        def total(key, values, context):
            context.write(key, sum(values))

        class Main(Tool):
            def run(self, args):
                Job(self.conf, input=args[0], output=args[1], mapper=steps.words, reducer=total).run()
        """,
    )

    def run(source):
        script = 'mount -t tmpfs none own && mv *.py own && "$@"; status=$?; mv own/*.py .; exit $status'
        command = site.command("run", "own/job.py", "-Dsengi.compile=always", source, site.folder / "out")
        return subprocess.run(
            ["unshare", "--mount", "sh", "-c", script, "sh", *command], capture_output=True, text=True
        )

    os.mkdir("own")
    site.put({"a": prose(100)})
    assert "cannot see the input" in run("own/job.py").stderr
    assert "Map records compiled=100" in succeeded(run(site.folder / "in")).stderr


@on("ray", "spark")
def test_an_unreachable_cluster(engine, sengi):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        setting = f"sengi.ray.address={address}" if engine == "ray" else f"spark.master=spark://{address}"
        done = sengi("run", "wordcount", f"-D{ENGINE}={engine}", f"-D{setting}", __file__, "out")
    assert f"{address}: Connection refused; start the cluster" in done.stderr.splitlines()[-1]
    assert os.listdir() == []


@on("ray", "spark")
def test_no_cluster_is_started_unasked(engine, sengi):
    environment = {name: value for name, value in os.environ.items() if name not in ("RAY_ADDRESS", "MASTER")}
    done = sengi("run", "wordcount", f"-D{ENGINE}={engine}", __file__, "out", env=environment)
    assert {"ray": "never starts one", "spark": "-D spark.master="}[engine] in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(("extra", "package"), [("ray", "ray"), ("spark", "pyspark"), ("s3", "botocore")])
def test_a_missing_extra(extra, package):
    program = f"import sys; sys.modules[{package!r}] = None; from sengi.cli import main; sys.exit(main())"
    arguments = ["s3://sengi/in"] if extra == "s3" else [f"-D{ENGINE}={extra}", __file__]
    command = [sys.executable, "-c", program, "run", "wordcount", *arguments, "out"]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert f"pip install '.[{extra}]'" in line


@on("spark")
def test_sparks_properties_pass_through(engine, sengi):
    save("in", "line\n")
    save(
        "job.py",
        """
        import os
        from sengi import Job, Tool

        class Main(Tool):
            def run(self, args):
                job = Job(self.conf, input="in", output="out", mapper=lambda *_: [(os.environ["FRUIT"], 1)])
                print(dict(job.run()))
        """,
    )
    settings = [f"-D{ENGINE}=spark", "-Dspark.master=local[1]", "-Dspark.executorEnv.FRUIT=bananas"]
    done = succeeded(sengi("run", "job.py", *settings))
    assert done.stdout == "{'bananas': '1'}\n"
    assert "Spark application local-" in done.stderr
    assert "had no effect" not in done.stderr


@on("spark")
def test_the_programs_own_session_is_used_and_left_running(engine):
    save("in", "b\na\n")
    save(
        "job.py",
        """
        from pyspark.sql import SparkSession
        from sengi import Job

        spark = SparkSession.builder.master("local[1]").getOrCreate()
        conf = {"mapreduce.framework.name": "spark", "spark.master": "local[2]"}
        print(dict(Job(conf, input="in", output="out").run()), spark.sparkContext.parallelize([1, 2]).sum())
        """,
    )
    done = succeeded(subprocess.run([sys.executable, "job.py"], capture_output=True, text=True, timeout=300))
    assert done.stdout == "{'0': 'b', '2': 'a'} 3\n"
    assert "spark.master had no effect" in done.stderr
