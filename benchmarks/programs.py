"""The command lines of Sengi and of each peer."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
SENGI = (sys.executable, "-m", "sengi")


@dataclass(frozen=True)
class Program:
    name: str
    template: tuple[str, ...]
    prints: bool = False  # the answer is on stdout, not in {output}
    prepare: Callable[[Path], None] | None = None  # given the data folder, before any timing

    def command(self, source: Path, output: Path, data: Path) -> list[str]:
        values = {
            "{input}": source,
            "{files}": source / "*" if source.is_dir() else source,
            "{side}": source.parent,
            "{output}": output,
            "{data}": data,
        }
        # Not str.format, since queries have braces of their own.
        return [re.sub(r"\{\w+\}", lambda match: str(values.get(match[0], match[0])), word) for word in self.template]


def sengi_run(job: str, *settings: str, name: str = "sengi", prints: bool = False) -> Program:
    """Run a file in jobs/, or else the bundled job of that name."""
    path = HERE / "jobs" / f"{job}.py"
    options = (f"-D{setting}" for setting in settings)
    return Program(name, (*SENGI, "run", str(path) if path.exists() else job, *options, "{input}", "{output}"), prints)


def sengi_fs(*arguments: str, prints: bool = False) -> Program:
    return Program("sengi", (*SENGI, "fs", *arguments), prints)


def sengi_streaming(mapper: str, reducer: str) -> Program:
    return Program("sengi", (*SENGI, "streaming", *streaming_options(mapper, reducer)))


def hadoop_streaming(mapper: str, reducer: str) -> Program:
    return java("Streaming", *streaming_options(mapper, reducer))


def streaming_options(mapper: str, reducer: str) -> tuple[str, ...]:
    return "-input", "{input}", "-output", "{output}", "-mapper", script(mapper), "-reducer", script(reducer)


def pipeline(mapper: str, reducer: str) -> Program:
    line = f'{script(mapper)} < "$1" | LC_ALL=C sort | {script(reducer)}'
    return Program("pipeline", ("bash", "-o", "pipefail", "-c", line, "pipeline", "{input}"), prints=True)


def script(name: str) -> str:
    interpreter = ["awk", "-f"] if name.endswith(".awk") else [sys.executable]
    return shlex.join([*interpreter, str(HERE / "streaming" / name)])


def sql(engine: str, query: str) -> Program:
    runner = HERE / "peers" / f"run_{engine}.py"
    return Program(engine, (sys.executable, str(runner), queries(engine)[query], "{files}", "{output}"))


@cache
def queries(engine: str) -> dict[str, str]:
    return tomllib.loads((HERE / "peers" / f"{engine}.toml").read_text(encoding="utf-8"))


def hadoop(main_class: str, prints: bool = False) -> Program:
    return java(main_class, "{input}", "{output}", prints=prints)


def java(main_class: str, *arguments: str, prints: bool = False) -> Program:
    classpath = os.pathsep.join(["{data}/hadoop/classes", "{data}/hadoop/jars/*"])
    return Program("hadoop", ("java", "-cp", classpath, main_class, *arguments), prints, build_hadoop_jobs)


@cache
def build_hadoop_jobs(data: Path) -> None:
    sources, jars = HERE / "hadoop", data / "hadoop" / "jars"
    if not jars.exists():
        print("Fetching Hadoop", file=sys.stderr)
        draft = jars.with_name("fetching")
        shutil.copytree(sources, draft, dirs_exist_ok=True)  # so that Maven leaves nothing among the sources
        fetch = ["mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
        subprocess.run(fetch, check=True, cwd=draft, stdout=sys.stderr)
        (draft / "jars").rename(jars)
        shutil.rmtree(draft)
    classes = jars.with_name("classes")
    subprocess.run(["javac", "-proc:none", "-cp", jars / "*", "-d", classes, *sources.glob("*.java")], check=True)


PYSPARK = Program("pyspark", (sys.executable, str(HERE / "peers" / "spark_wordcount.py"), "{input}", "{output}"))
GNU_SORT = Program("sort", ("env", "LC_ALL=C", "sort", "--parallel=2", "-S", "512M", "-o", "{output}", "{input}"))
CAT = Program("cat", ("cat", "{input}"), prints=True)
CP = Program("cp", ("cp", "{input}", "{output}"))
