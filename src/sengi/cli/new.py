"""`sengi new`: a sample project to edit, test, package and run."""

from __future__ import annotations

import keyword
import re
import shlex
import sys
from pathlib import Path
from string import Template

from sengi.console import HELP_FLAGS
from sengi.errors import SengiError, UsageError

_HELP = """\
Usage: sengi new NAME

Makes the folder NAME, with a job, its test, sample input and a pyproject.toml that builds a wheel.

Example:
  sengi new weblog"""

_TEMPLATES = Path(__file__).with_name("sample")
# where a file goes: its template, or "" for an empty file
_FILES = {
    "README.md": "README.md.in",
    "pyproject.toml": "pyproject.toml.in",
    ".gitignore": "gitignore.in",
    "$package/__init__.py": "",
    "$package/job.py": "job.py.in",
    "tests/test_job.py": "test_job.py.in",
    "input/sample.txt": "sample.txt.in",
}
_TAKEN = {"sengi", "tests", "input", "output", "dist", "pytest", *sys.stdlib_module_names, *keyword.kwlist}


def main(argv: list[str]) -> int:
    if any(word in HELP_FLAGS for word in argv):
        print(_HELP)
        return 0
    if len(argv) != 1 or argv[0].startswith("-"):
        raise UsageError("give just the project's name, as in: sengi new weblog")
    folder = Path(argv[0])
    package = _package_for(folder.resolve().name)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} exists and is not an empty folder; choose another name")
        for place, template in _FILES.items():
            path = folder / Template(place).substitute(package=package)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = (_TEMPLATES / template).read_text("utf-8") if template else ""
            path.write_text(Template(text).substitute(package=package), "utf-8")
    except OSError as error:
        raise SengiError(f"cannot make the project {folder}: {error.strerror or error}") from error
    print(f"Made {folder}. Its README.md says how to test and package it. To run it:\n")
    print(f"  cd {shlex.quote(str(folder))}\n  sengi run {package}.job input output")
    return 0


def _package_for(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", name, re.ASCII):
        raise UsageError(f"{name!r} cannot name a project; start with a letter, and use letters, digits, - and _")
    package = re.sub(r"[-_]+", "_", name).lower()
    if package in _TAKEN:
        raise UsageError(f"Python or the project already uses the name {package}; try {name}-job")
    return package
