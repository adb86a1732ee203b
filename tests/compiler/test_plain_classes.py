"""Named tuples and dataclasses are compiled only where they just hold their fields."""

from collections import namedtuple
from dataclasses import InitVar, dataclass, field
from typing import NamedTuple

import pytest
from compiler_helpers import both_ways

LINES = [f"é{number % 7},{number}" for number in range(50)]
Plain = namedtuple("Plain", "name size")


class Typed(NamedTuple):
    name: str
    size: str = ""

    @property
    def is_long(self):
        return len(self.size) > 1

    def label(self, mark):
        return self.name + mark


@dataclass
class Data:
    name: str
    size: str = ""


@dataclass(frozen=True, slots=True)
class Frozen:
    name: str
    size: str


class Swapped(Plain):
    name, size = Plain.size, Plain.name


class Converting(Plain):
    def __new__(cls, name, size):
        return super().__new__(cls, name, int(size))


class Shadowed(Plain):
    @property
    def name(self):
        return "other"


@dataclass
class Finished(Data):
    def __post_init__(self):
        self.size = int(self.size)


class Shouting(Data):
    def __setattr__(self, name, value):
        super().__setattr__(name, value.upper())


@dataclass
class Unstored:
    name: str
    size: InitVar[str] = "never set"


@dataclass
class Keyed:
    name: str
    size: str = field(kw_only=True)


def compiled(kind, lines=LINES):
    def mapper(offset, line, context):
        rows = [kind(*line.split(",")), kind(size="0", name=line)]
        for row in sorted(rows, key=lambda row: row.name):
            context.write(row.name, (row.size, isinstance(row, kind)))

    return both_ways(lines, mapper=mapper)[1].get("Map records compiled")


@pytest.mark.parametrize("kind", [Plain, Typed, Data, Frozen])
def test_plain_classes(kind):
    assert compiled(kind) == len(LINES)
    compiled(kind, [*LINES, "a", "a,b,c"])


@pytest.mark.parametrize("kind", [Swapped, Converting, Shadowed, Finished, Shouting, Unstored, Keyed])
def test_classes_that_do_more(kind):
    assert not compiled(kind)


def test_methods_and_whole_instances():
    def mapper(offset, line, context):
        row, data = Typed(*line.split(",")), Data(line, line)
        context.write(row.label("!"), row.is_long)
        if row.size == "7":
            data.size = "changed"
            context.write(row, (data.size, str(row), row[0], row == ("é0", "7")))

    assert both_ways(LINES, mapper=mapper)[1]["Map records interpreted"] == 1
