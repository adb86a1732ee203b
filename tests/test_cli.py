"""Help, usage mistakes, the log's level, and the listing of properties."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest
from job_helpers import REDUCES, python, save, save_lines, succeeded

from sengi import properties
from sengi.cli.properties import catalogue

DOCS = Path(__file__).parent.parent / "docs"


@pytest.mark.parametrize("flag", ["--help", "-h"])
@pytest.mark.parametrize("command", ["", "new", "run", "explain", "streaming", "jar", "fs", "properties"])
def test_every_command_has_help_with_an_example(command, flag, sengi):
    done = succeeded(sengi(*command.split(), flag))
    assert done.stdout.startswith(f"Usage: sengi {command}")
    assert re.search(rf"\nExamples?:\n  sengi {command}", done.stdout)


def test_help_takes_a_command(sengi):
    assert sengi("help", "run").stdout == sengi("run", "--help").stdout != ""


def test_the_version_is_the_packages(sengi):
    assert sengi("--version").stdout == f"sengi {version('sengi')}\n"


def test_a_tools_help_has_its_docstring_and_runs_nothing(sengi):
    save_lines("in", ["x"])
    text = succeeded(sengi("run", "wordcount", "in", "out", "--help")).stdout
    assert text.startswith("Usage: sengi run wordcount [generic options] [-D tokenizer=whitespace] INPUT OUTPUT\n")
    assert "Count how often each word occurs." in text
    assert "-report FILE" in text
    assert not Path("out").exists()


def test_a_tool_with_argparse_keeps_its_own_options():
    save(
        "own.py",
        """
        import argparse
        from sengi import Tool

        class Own(Tool):
            def run(self, args):
                parser = argparse.ArgumentParser()
                parser.add_argument("--verbose", action="store_true", help="chatter")
                print(parser.parse_args(args))

        Own.main()
        """,
    )
    assert "chatter" in python("own.py", "--help").stdout
    assert python("own.py", "--verbose").stdout == "Namespace(verbose=True)\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu", "did you mean run?"),
        ("zebra", "use one of new, run"),
        ("job.py in out", "sengi run JOB"),
        ("-quiet run wordcount", "options follow the command"),
        ("run", "name a job"),
        ("run nowhere.py", "is not a file, a module"),
        ("run wordcount in", "INPUT OUTPUT  (--help says more)"),
        ("run wordcount --quiet in out", "write -quiet with one dash"),
        ("run wordcount in out -report", "-report needs a value"),
        ("run wordcount -Dsengi.log.level=loud in out", "must be one of info, warning, debug"),
        ("streaming", "give -input and -output"),
        ("jar", "name the jar"),
        ("new", "sengi new weblog"),
        ("properties zebra", "no property mentions zebra"),
    ],
)
def test_a_usage_mistake_gets_one_line(line, message, sengi):
    done = sengi(*line.split())
    assert done.returncode in (1, 2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


def test_a_plain_script_is_not_run_on_sengis_own_arguments(sengi):
    save("plain.py", "import sys, sengi\nsengi.Job(input=sys.argv[3], output=sys.argv[1]).run()")
    save_lines("in", ["x"])
    done = sengi("run", "plain.py", "in", "out")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "run it with python" in done.stderr
    assert not Path("run").exists()


def test_a_plain_scripts_traceback_leaves_out_the_engine():
    save("plain.py", "import sengi\nsengi.Job(input='in', output='out', mapper=lambda *_: 1 / 0).run()")
    save_lines("in", ["x"])
    log = python("plain.py").stderr
    assert "ZeroDivisionError" in log
    assert "engines" not in log


@pytest.mark.parametrize("line", ["run wordcount in out", "streaming -input in -output out -mapper cat"])
def test_quiet_logs_nothing_of_a_good_job(line, sengi):
    save_lines("in", ["x"])
    assert succeeded(sengi(*line.split(), "-quiet")).stderr == ""
    assert Path("out/_SUCCESS").exists()


def test_quiet_keeps_warnings(sengi):
    save_lines("in", ["x"])
    [line] = sengi("run", "wordcount", "-quiet", "-Dzebra=1", "in", "out").stderr.splitlines()
    assert line.endswith("-D zebra=1 had no effect: nothing read it")


def test_properties_are_listed_with_their_defaults(sengi):
    assert succeeded(sengi("properties")).stdout.count(" = ") >= len(catalogue())
    assert sengi("properties", "mapred.reduce.tasks").stdout.splitlines()[:2] == ["Running", f"  {REDUCES} = 1"]


def test_the_listing_has_every_setting_in_properties_py():
    set_by_sengi = {properties.TASK_PARTITION, properties.TASK_IS_MAP, properties.MAP_INPUT_FILE}
    names = {value for label, value in vars(properties).items() if label.isupper() and isinstance(value, str)}
    assert names - set_by_sengi - {entry.name for entry in catalogue()} == set()


def test_the_listing_agrees_with_the_tables_in_the_docs():
    defaults = {entry.name: entry.default for entry in catalogue()}
    pages = "\n".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    tables = re.findall(r"(?m)^\| \w+ \| Default \| Meaning \|\n((?:\|.*\n)+)", pages)
    rows = re.findall(r"(?m)^\| (`\w+\.[^|]+) \|([^|]*)\|", "".join(tables))
    assert len(rows) > 40
    for names, shown in rows:
        for name in re.findall(r"`([\w.-]+)`", names):
            assert name in defaults, "add it to src/sengi/cli/properties.txt"
            assert defaults[name] in shown.replace("`", "") or not shown.strip(), name
