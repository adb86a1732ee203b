"""HDFS and YARN, with Tez: four real daemons, and a Hadoop home for their clients."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from clusters import ENGINES, ROOTS, hadoop_settings
from clusters._servers import ClusterError, Unavailable, server

JARS = "hadoop-3.4.1"
DRIVER_ONLY = "SENGI_TEST_DRIVER_ONLY"
"""A folder that is empty to the workers, as if it were on another machine."""

# name: main class, and the line of its log that says it is ready
DAEMONS = {
    "namenode": ("org.apache.hadoop.hdfs.server.namenode.NameNode", "NameNode RPC up"),
    "resourcemanager": ("org.apache.hadoop.yarn.server.resourcemanager.ResourceManager", "Transitioned to active"),
    "datanode": ("org.apache.hadoop.hdfs.server.datanode.DataNode", "Successfully sent block report"),
    "nodemanager": ("org.apache.hadoop.yarn.server.nodemanager.NodeManager", "Registered with ResourceManager"),
}

# Maven has Hadoop's classes, but not the scripts that start them.
LAUNCHER = """\
#!/bin/sh
home={home}
case $1 in
jar) main=org.apache.hadoop.util.RunJar ;;
fs) main=org.apache.hadoop.fs.FsShell ;;
*) main=$1 ;;
esac
shift
export JDK_JAVA_OPTIONS={options}
classpath=${{HADOOP_CONF_DIR:-$home/etc/hadoop}}:$home/share/hadoop/common/*${{HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}}
exec {java} $HADOOP_CLIENT_OPTS -cp "$classpath" "$main" "$@"
"""


def fetch(cache: Path) -> None:
    java_home()
    if (cache / JARS).exists():
        return
    if not shutil.which("mvn"):
        raise Unavailable("fetching Hadoop needs Maven; on Debian, run: apt-get install maven")
    print("Fetching Hadoop and Tez", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        shutil.copy(Path(__file__).with_name("hadoop_pom.xml"), Path(scratch, "pom.xml"))
        copy = ["mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=all/common"]
        if subprocess.run(copy, cwd=scratch, stdout=sys.stderr).returncode:
            raise ClusterError("Maven could not fetch Hadoop's jars")
        draft = Path(scratch, "all")
        # As on a real cluster, Tez and Streaming are not on Hadoop's class path.
        for folder, patterns in {"tez": ("tez-*", "hadoop-shim-*"), "tools/lib": ("hadoop-streaming-*",)}.items():
            (draft / folder).mkdir(parents=True)
            for jar in [jar for pattern in patterns for jar in (draft / "common").glob(pattern)]:
                jar.rename(draft / folder / jar.name)
        for jar in list((draft / "common").glob("*-tests.jar")):  # they carry site files of their own
            jar.unlink()
        draft.rename(cache / JARS)


@contextmanager
def start(cache: Path, folder: Path) -> Iterator[dict[str, str]]:
    hadoop = make_home(cache / JARS, folder)
    (hidden := folder / "driver-only").mkdir()
    variables = {"JAVA_HOME": str(java_home()), "HADOOP_CONF_DIR": str(folder / "etc/hadoop")}
    variables["HADOOP_CLIENT_OPTS"] = "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
    formatting = [hadoop, DAEMONS["namenode"][0], "-format"]
    if (done := subprocess.run(formatting, env=os.environ | variables, capture_output=True, text=True)).returncode:
        raise ClusterError(f"HDFS could not be formatted:\n{done.stderr[-3000:]}")
    hiding = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    with ExitStack() as stack:
        for name, (main, sign) in DAEMONS.items():
            command, log = [*(hiding if name == "nodemanager" else []), hadoop, main], folder / f"{name}.log"
            ready = lambda log=log, sign=sign: sign in log.read_text(errors="replace")  # noqa: E731
            stack.enter_context(server(command, log, ready, variables))
        yield {
            # Not HADOOP_CONF_DIR, which would move every bare path of every test to HDFS.
            "HADOOP_HOME": str(folder),
            "HADOOP_CLASSPATH": str(folder / "share/hadoop/tez/*"),
            ENGINES: "yarn,yarn-tez",
            ROOTS: f"{hadoop_settings.NAMENODE}/tmp",
            DRIVER_ONLY: str(hidden),
        }


def make_home(jars: Path, home: Path) -> Path:
    """Lay the folder out like a Hadoop release, and return its `hadoop` command."""
    pages = ("etc/hadoop/webapps/hdfs", "etc/hadoop/webapps/datanode")  # not in the jars, but HDFS insists on them
    for name in ("bin", "share", *pages):
        (home / name).mkdir(parents=True)
    (home / "share/hadoop").symlink_to(jars)
    hadoop_settings.write(home / "etc/hadoop", jars, home / "data")
    # Some addresses come from the machine's name, whatever the settings say.
    (hosts := home / "etc/hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    options = (
        f"--add-opens=java.base/java.lang=ALL-UNNAMED -Djava.net.preferIPv4Stack=true -Djdk.net.hosts.file={hosts}"
    )
    words = {"home": home, "java": java_home() / "bin/java", "options": options}
    (hadoop := home / "bin/hadoop").write_text(LAUNCHER.format_map({k: shlex.quote(str(v)) for k, v in words.items()}))
    hadoop.chmod(0o755)
    return hadoop


def java_home() -> Path:
    on_path = shutil.which("java")
    candidates = [os.environ.get("JAVA_HOME"), on_path and Path(on_path).resolve().parents[1]]
    for home in map(Path, filter(None, [*candidates, *sorted(Path("/usr/lib/jvm").glob("*"))])):
        release = home / "release"
        if release.exists() and re.search(r'JAVA_VERSION="(11|17|21)\b', release.read_text()):
            return home
    raise Unavailable("Hadoop 3.4 needs Java 11, 17 or 21; install one, or name it in JAVA_HOME")
