"""`sengi new`, and running a wheel."""

import os
import re
import zipfile
from pathlib import Path

import pytest
from job_helpers import parts, python, save, save_lines, succeeded

JOB = """
from pathlib import Path
from sengi import Job, Tool

def tag(offset, line, context):
    context.write(line, Path(__file__).with_name("tag.txt").read_text())

class Tag(Tool):
    def run(self, args):
        Job(self.conf, input="in", output="out", mapper=tag).run()
"""


def wheel(name, files):
    with zipfile.ZipFile(name, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


def test_a_new_project_runs_passes_its_tests_and_runs_as_a_wheel(sengi):
    succeeded(sengi("new", "Web-Log"))
    os.chdir("Web-Log")
    commands = [line.split() for line in re.findall(r"`sengi (run .*?)`", Path("README.md").read_text())]
    assert "3 passed" in succeeded(python("-m", "pytest", "-q", "-p", "no:hypothesispytest")).stdout
    succeeded(python("-m", "hatchling", "build", "-t", "wheel"))
    for command in commands[:-1]:
        succeeded(sengi(*command))
    assert parts("output") == ["boats\t2\ncomes\t1\nfollow\t1\ngulls\t1\nmorning\t1\n"]
    save("web_log/job.py", "raise SystemExit('this is not the wheel')")
    succeeded(sengi(*commands[-1]))
    assert "tide\t3\n" in parts("packaged")[0]


@pytest.mark.parametrize(
    ("name", "message"),
    [("3d", "start with a letter"), ("a$b", "cannot name"), ("json", "try json-job"), ("used", "not an empty folder")],
)
def test_a_bad_name_makes_nothing(name, message, sengi):
    save("used/notes", "mine")
    done = sengi("new", name)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert (os.listdir(), os.listdir("used")) == (["used"], ["notes"])


def test_a_wheels_data_files_can_be_read_and_nothing_is_left(sengi, tmp_path):
    wheel("a.whl", {"tags/__init__.py": "", "tags/job.py": JOB, "tags/tag.txt": "new"})
    save_lines("in", ["x"])
    os.mkdir("tmp")
    succeeded(sengi("run", "a.whl", "tags.job", env=os.environ | {"TMPDIR": str(tmp_path / "tmp")}))
    assert (parts(), os.listdir("tmp")) == (["x\tnew\n"], [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.whl", "MODULE[:Tool]: needy, tags"),
        ("a.whl in out", "MODULE[:Tool]: needy, tags"),
        ("a.whl tags:Other", "name one of the tools in tags: tags:Tag"),
        ("a.whl needy", "needs the module not_installed"),
        ("a.whl cut.whl tags", "both wheels"),
        ("cut.whl tags", "build it again"),
        ("none.whl tags", "does not exist"),
        ("outside.whl tags", "lies outside its folder"),
    ],
)
def test_a_mistake_with_a_wheel_gets_one_line(line, message, sengi):
    wheel("a.whl", {"tags.py": JOB, "needy.py": "import not_installed"})
    wheel("outside.whl", {"../tags.py": JOB})
    Path("cut.whl").write_bytes(Path("a.whl").read_bytes()[:100])
    done = sengi("run", *line.split())
    assert done.returncode and done.stderr.count("\n") == 1
    assert message in done.stderr
