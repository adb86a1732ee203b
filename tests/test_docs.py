"""Run the examples in the docs, and check the reference against the code.

A block after "Save this as `NAME`:" becomes that file. In a `console` block, each line after "$ " is run, and must
print the lines that follow it.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from job_helpers import options, save, succeeded

import sengi
from sengi import properties
from sengi.shuffle.keys import default_partition

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^(?:Save this as `([^`]+)`:\n\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


EXAMPLES = {recipe.partition("\n")[0]: recipe for recipe in page("docs/cookbook.md").split("\n## ")[1:]}
EXAMPLES |= {"tutorial": page("docs/tutorial.md"), "readme": page("README.md"), "faults": page("docs/faults.md")}
EXAMPLES |= {name: page(f"docs/{name}.md") for name in ("testing", "watching", "from-mrjob")}


@pytest.mark.parametrize("title", EXAMPLES)
def test_an_example_prints_what_the_page_shows(title, conf):
    [option] = options(conf)
    prelude = f'sengi() {{ command sengi "$@" {option}; }}; python() {{ command python "$@" {option}; }}; '
    commands = 0
    for name, language, text in BLOCK.findall(EXAMPLES[title]):
        if name:
            save(name, text)
        for step in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else []:
            command, _, shown = step.partition("\n")
            environment = os.environ | {"LC_COLLATE": "C", "LC_ALL": ""}
            done = subprocess.run(["bash", "-c", prelude + command], capture_output=True, text=True, env=environment)
            assert succeeded(done).stdout == shown, command
            commands += 1
    assert commands


def test_the_reference_has_every_public_name():
    assert [name for name in sengi.__all__ if f"`{name}" not in page("docs/reference.md")] == []


def test_the_docs_have_every_shared_property():
    docs = "".join(map(page, (ROOT / "docs").glob("*.md")))
    names = [value for label, value in vars(properties).items() if label.isupper() and isinstance(value, str)]
    assert [name for name in names if f"`{name}" not in docs] == []


def test_the_references_hashes_are_the_real_ones():
    examples = re.findall(r"`([^`]+)` gives (-?\d+) \|", page("docs/reference.md"))
    assert len(examples) == 6
    for key, hashed in examples:
        assert default_partition(eval(key, {"Descending": sengi.Descending}), 2**31) == int(hashed) % 2**31
