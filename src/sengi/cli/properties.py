"""`sengi properties`: what `-D` can set. The list is `properties.txt`, which a test holds to the docs."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from sengi.console import HELP_FLAGS
from sengi.errors import UsageError
from sengi.properties import current_name

_HELP = """\
Usage: sengi properties [WORD...]

Lists the properties with their defaults. Given words, it lists those that mention all of them.
A name that Hadoop has deprecated finds its successor.

Examples:
  sengi properties csv
  sengi properties mapred.reduce.tasks"""


class Property(NamedTuple):
    topic: str
    name: str
    default: str
    meaning: str


def main(argv: list[str]) -> int:
    if any(word in HELP_FLAGS for word in argv):
        print(_HELP)
        return 0
    words = [current_name(word).lower() for word in argv]
    found = [entry for entry in catalogue() if all(word in " ".join(entry).lower() for word in words)]
    if not found:
        raise UsageError(f"no property mentions {' and '.join(argv)}; `sengi properties` lists them all")
    for index, (topic, name, default, meaning) in enumerate(found):
        if not index or topic != found[index - 1].topic:
            print(f"\n{topic}" if index else topic)
        print(f"  {name} = {default or '(not set)'}\n      {meaning}")
    return 0


def catalogue() -> list[Property]:
    """A paragraph of the file is a topic, then a line of `name | default | meaning` for each property."""
    paragraphs = Path(__file__).with_suffix(".txt").read_text("utf-8").split("\n\n")
    return [
        Property(topic, *map(str.strip, line.split("|", 2)))
        for topic, *lines in map(str.splitlines, paragraphs)
        for line in lines
    ]
