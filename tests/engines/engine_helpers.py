"""Running one job on an engine and on this machine, to compare the two."""

import os
import random
import sys
from pathlib import Path

from job_helpers import FRAMEWORK, SPLIT_SIZE, WORKERS, files, options

from sengi import Job

ENGINE = "mapreduce.framework.name"


def prose(lines, seed=0):
    chance = random.Random(seed)
    vocabulary = [f"{stem}{number}" for stem in ("ferry", "quai", "émile", "港") for number in range(300)]
    return "".join(" ".join(chance.choices(vocabulary, k=8)) + "\n" for _ in range(lines))


def first_time(marker):
    """True in one attempt only. The test clusters run on this machine, so its files can serve for signals."""
    try:
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def promised(counters):
    """The counters that must not depend on the engine."""
    kept = {group: dict(totals) for group, totals in counters.items() if group != "Sengi"}
    kept[FRAMEWORK] = {name: total for name, total in kept[FRAMEWORK].items() if "Combine" not in name}
    return kept


class Site:
    def __init__(self, engine, folder):
        self.engine = engine
        self.folder = folder
        self.conf = {ENGINE: engine, SPLIT_SIZE: 40_000} | ({WORKERS: 2} if engine == "local" else {})

    def put(self, texts=None):
        """Write the input, both for the engine and in the current folder."""
        Path("in").mkdir()
        for name, text in (texts or {"a.txt": prose(1500), "b.txt": prose(900, 1), "empty": ""}).items():
            Path("in", name).write_text(text, encoding="utf-8")
            self.folder.write(f"in/{name}", text)

    def run(self, conf=None, **job):
        return Job(self.conf | (conf or {}), input=self.folder / "in", output=self.folder / "out", **job).run()

    def check(self, conf=None, **job):
        """Run a job on the engine and then in this process, and require the same files and counters."""
        result = self.run(conf, **job)
        here = self.conf | (conf or {}) | {ENGINE: "local", WORKERS: 1}
        wanted = Job(here, input="in", output="wanted", **job).run()
        assert self.folder.files("out") == files("wanted")
        assert promised(result.counters) == promised(wanted.counters)
        assert self.folder.names() == ["in", "out"]
        return result, wanted

    def command(self, *words):
        return [sys.executable, "-m", "sengi", *words, *options(self.conf)]

    def left_nothing(self):
        return all(path.startswith("in/") for path in self.folder.all_files())
