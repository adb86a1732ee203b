"""What is particular to YARN and Tez. The tests without a `site` need no Java."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tarfile
import time
import venv
from pathlib import Path
from urllib.request import urlopen

import pytest
from engine_helpers import ENGINE, Site, first_time, prose
from job_helpers import SPLIT_SIZE, options, save, succeeded, total, words
from places import ENGINES, ROOTS, new_folder

import sengi as package
from sengi import Job, JobFailed
from sengi.engines.hadoop import wire

HDFS = next((root for root in ROOTS if root.startswith("hdfs://")), "")
NEEDS_CLUSTER = [pytest.mark.cluster, pytest.mark.skipif("yarn" not in ENGINES, reason="needs the hadoop cluster")]
TWO_ATTEMPTS = {"mapreduce.map.maxattempts": 2}  # MapReduce tells its client nothing of the last
only_yarn = pytest.mark.parametrize("site", [pytest.param("yarn", marks=NEEDS_CLUSTER)], indirect=True)

WORD_COUNT = """
    from sengi import Job, Tool

    def words(offset, line, context):
        for word in line.split():
            context.write(word, 1)

    def total(word, counts, context):
        context.write(word, sum(counts))

    class Main(Tool):
        def run(self, args):
            Job(self.conf, input=args[0], output=args[1], mapper=words, reducer=total).run()
    """


@pytest.fixture(params=[pytest.param(engine, marks=NEEDS_CLUSTER) for engine in ("yarn", "yarn-tez")])
def site(request):
    with new_folder(HDFS) as folder:
        yield Site(request.param, folder)


@pytest.fixture
def driver_only():
    """A folder that the NodeManager and its containers cannot see into."""
    with new_folder(os.environ["SENGI_TEST_DRIVER_ONLY"]) as folder:
        yield Path(folder.path)


def launch(site, job, *words, **variables):
    command = site.command("run", job, *words, site.folder / "in", site.folder / "out")
    return subprocess.run(command, capture_output=True, text=True, timeout=600, env=os.environ | variables)


def application(log):
    """What the ResourceManager says of the application that a log names."""
    [name] = set(re.findall(r"Submitted application (\S+)", log))
    with urlopen(f"http://localhost:8088/ws/v1/cluster/apps/{name}") as answer:
        return json.load(answer)["app"]


def own_site_files(**changes):
    """A copy of the cluster's site files, with some properties added to each."""
    shutil.copytree(Path(os.environ["HADOOP_HOME"], "etc/hadoop"), "conf")
    for name, settings in changes.items():
        path = Path("conf", f"{name}-site.xml")
        added = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
        path.write_text(path.read_text().replace("</configuration>", added + "</configuration>"))
    return os.path.abspath("conf")


def test_one_property_moves_a_job_to_the_cluster(site, driver_only, sengi):
    """With bare paths, in a queue, and from a file that no worker can read."""
    save(job := driver_only / "job.py", WORD_COUNT)
    site.put()
    settings = [*options(site.conf), "-Dmapreduce.job.queuename=nightly", "-Dsengi.compile=always"]
    paths = [site.folder.system.inner(site.folder / name) for name in ("in", "out")]
    command = [sys.executable, "-m", "sengi", "run", job, *settings, *paths]
    variables = os.environ | {"HADOOP_CONF_DIR": own_site_files()}
    log = succeeded(subprocess.run(command, capture_output=True, text=True, timeout=600, env=variables)).stderr
    here = succeeded(sengi("run", job, *settings, f"-D{ENGINE}=local", "in", "wanted")).stderr
    assert site.folder.read("out/part-r-00000") == Path("wanted/part-r-00000").read_bytes()
    counted = r"Map (?:input records|records compiled)=\d+"
    assert re.findall(counted, log) == re.findall(counted, here) != []
    report = application(log)
    assert report["applicationType"] == {"yarn": "MAPREDUCE", "yarn-tez": "TEZ"}[site.engine]
    assert report["queue"] == "root.nightly"
    assert "had no effect" not in log


def test_hadoop_leaves_the_records_alone(site):
    """Each of these settings would garble the Streaming job that carries Sengi's."""
    site.put({"a": "b 1;a 2;b 3"})
    conf = {"textinputformat.record.delimiter": ";", "mapreduce.output.textoutputformat.separator": "="}
    site.check(conf | {"mapreduce.output.basename": "counts", SPLIT_SIZE: 4}, mapper=words, reducer=total, reducers=2)


def test_a_folder_with_no_files(site):
    site.put({})
    site.folder.system.make_folder(site.folder / "in")
    site.run(mapper=words, reducer=total, reducers=2)
    assert site.folder.names("out") == ["_SUCCESS", "part-r-00000", "part-r-00001"]


@only_yarn
def test_a_speculative_attempt_counts_once(site, tmp_path):
    """Tez cannot be made to speculate: it takes a task that has read its line of the manifest for finished."""
    marker = str(tmp_path / "straggler")

    def mapper(offset, line, context):
        context.counter("test", "lines").increment()
        context.write(line, offset)
        if context.input_file.endswith("0") and offset and first_time(marker):
            time.sleep(240)  # so only a second attempt, beside this one, can end the job

    site.put({str(number): prose(20, number) for number in range(3)})
    conf = {"sengi.cluster.map.tasks": 3, "mapreduce.map.speculative": True}
    started = time.monotonic()
    result, _ = site.check(conf, mapper=mapper)
    assert os.path.exists(marker) and time.monotonic() - started < 240
    assert result.counters["test"]["lines"] == 60


def test_a_quiet_task_outlives_the_timeout_and_may_print(site):
    def mapper(offset, line, context):
        print("among the records, this would be garbage", flush=True)
        time.sleep(20)
        context.write(line, 1)

    site.put({"a": "line\n"})
    conf = TWO_ATTEMPTS | {"mapreduce.task.timeout": 15_000, "mapreduce.task.timeout.check-interval-ms": 1000}
    assert list(site.run(conf, mapper=mapper, reducer=total)) == [("line", "1")]


@only_yarn
def test_an_os_error_is_tried_again_and_any_other_is_not(site, tmp_path):
    def mapper(offset, line, context):
        if first_time(tmp_path / "first"):
            raise ConnectionResetError("for a moment")
        if first_time(tmp_path / "second"):
            raise ValueError("for good")

    site.put({"a": "line\n"})
    with pytest.raises(JobFailed, match="ValueError: for good"):
        site.run(mapper=mapper)


def test_an_os_error_that_lasts_shows_its_traceback(site):
    site.put({"a": "line\n"})
    with pytest.raises(JobFailed, match=r"FileNotFoundError.*nowhere") as caught:
        site.run(TWO_ATTEMPTS, mapper=lambda offset, line, context: os.stat("nowhere"))
    assert __file__ in str(caught.value)


def test_a_task_that_always_crashes(site):
    site.put({"a": "line\n"})
    with pytest.raises(JobFailed, match="a worker ended with status 3") as caught:
        site.run(TWO_ATTEMPTS, mapper=lambda offset, line, context: os._exit(3))
    assert "yarn logs -applicationId application_" in str(caught.value)
    assert site.left_nothing()


def test_ctrl_c_kills_the_application(site):
    site.put()
    command = site.command("run", "wordcount", site.folder / "in", site.folder / "out")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as driver:
        line = next(line for line in driver.stderr if "Submitted application" in line)
        driver.send_signal(signal.SIGINT)
        assert "interrupted" in driver.stderr.read()
    assert application(line)["finalStatus"] == "KILLED"
    assert site.left_nothing()


def test_credentials_reach_no_log_or_environment(site):
    save(
        "job.py",
        """
        from sengi import Job, Tool

        def environment(offset, line, context):
            context.write(context.conf["fs.s3a.secret.key"] == "from-" + "command", open("/proc/self/environ").read())

        class Main(Tool):
            def run(self, args):
                Job(self.conf, input=args[0], output=args[1], mapper=environment, output_format="jsonl").run()
        """,
    )
    site.put({"a": "line\n"})
    conf = own_site_files(core={"fs.azure.account.key.a": "from-site"})
    done = succeeded(launch(site, "job.py", "-verbose", "-Dfs.s3a.secret.key=from-command", HADOOP_CONF_DIR=conf))
    [output] = [data.decode() for data in site.folder.files("out").values() if data]
    assert "true" in output and "CONTAINER_ID=" in output
    logs = Path(os.environ["HADOOP_HOME"], "data/logs", application(done.stderr)["id"]).glob("*/*")
    texts = {path: path.read_text(errors="replace") for path in logs} | {"output": output, "driver": done.stderr}
    assert len(texts) > 6
    for name, text in texts.items():
        assert "from-command" not in text, name
        assert "from-site" not in text or "history.txt" in str(name), name  # Tez's record of any job's site files


@only_yarn
def test_tasks_act_for_the_user_who_submitted(site):
    system = site.folder.system
    for path in (f"{system.root}/user/someone", site.folder.path):
        system.make_folder(path)
        system.set_attributes(path, system.status(path)._replace(owner="someone"))
    site.put({"a": "line\n"})
    staging = "-Dyarn.app.mapreduce.am.staging-dir=/user/someone/staging"
    succeeded(launch(site, "wordcount", staging, HADOOP_USER_NAME="someone"))
    assert system.status(site.folder / "out/part-r-00000").owner == "someone"
    assert system.children(f"{system.root}/user/someone/.sengi") == []


def test_a_packed_environment(site, driver_only):
    venv.create(folder := driver_only / "env")
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (packages / "rest.pth").write_text(sysconfig.get_path("purelib"))  # which keeps the archive small
    shutil.copytree(Path(package.__file__).parent, packages / "sengi")
    with tarfile.open(driver_only / "env.tgz", "w:gz") as archive:
        archive.add(folder, ".")

    def mapper(offset, line, context):
        context.write(package.__file__, shutil.which("python"))

    site.put({"a": "line\n"})
    [paths] = site.run({"sengi.hadoop.environment": driver_only / "env.tgz"}, mapper=mapper)
    assert all(f"/{wire.ENVIRONMENT}/" in path for path in paths), paths


@pytest.mark.parametrize(
    ("python", "cause"), [("nowhere/python", "no Python at"), ("bare/bin/python", "could not run")]
)
def test_workers_without_python_or_sengi(site, python, cause):
    venv.create("bare")
    site.put({"a": "line\n"})
    with pytest.raises(JobFailed, match=f"{cause}.*sengi.hadoop.environment"):
        site.run(TWO_ATTEMPTS | {"sengi.hadoop.python": os.path.abspath(python)})


@only_yarn
@pytest.mark.parametrize("role", ["input", "output"])
def test_a_local_path_that_workers_cannot_see(site, driver_only, role):
    site.put({"a": "line\n"})
    save(driver_only / "input", "line\n")
    with pytest.raises(JobFailed, match=f"cannot see the {role}.*use hdfs://"):
        Job(site.conf, **{"input": site.folder / "in", "output": site.folder / "out", role: driver_only / role}).run()


def test_a_queue_that_does_not_exist(site):
    site.put({"a": "line\n"})
    with pytest.raises(JobFailed, match="unknown queue: weekly") as caught:
        site.run({"mapreduce.job.queuename": "weekly"})
    assert len(str(caught.value).splitlines()) <= 2


def test_an_unreachable_resource_manager(site):
    site.put({"a": "line\n"})
    with socket.socket() as closed, pytest.raises(JobFailed, match=r"cannot reach YARN at localhost.*; start the"):
        closed.bind(("127.0.0.1", 0))
        site.run({"yarn.resourcemanager.address": f"localhost:{closed.getsockname()[1]}"})
    assert site.left_nothing()


@only_yarn
def test_a_client_without_tez(site, monkeypatch):
    monkeypatch.delenv("HADOOP_CLASSPATH")
    site.put({"a": "line\n"})
    with pytest.raises(JobFailed, match="put its jars in HADOOP_CLASSPATH"):
        site.run({ENGINE: "yarn-tez"})


def test_no_hadoop_client(sengi, tmp_path):
    done = sengi("run", "wordcount", f"-D{ENGINE}=yarn", __file__, "out", env={"PATH": str(tmp_path)})
    assert done.stderr.endswith("needs Hadoop's client; set HADOOP_HOME, or put hadoop on the PATH\n")
    assert os.listdir() == []


@pytest.mark.parametrize("reducers", [1, 2, 31, 1000, wire.MOST_PARTITIONS])
def test_keys_hash_to_their_partitions(reducers):
    for partition in {0, reducers // 3, reducers - 1}:
        hashed = 1
        for byte in wire.key_for(partition, reducers):
            hashed = 31 * hashed + byte
        assert hashed % reducers == partition
