"""Mapping several lines as one text never changes a result."""

import random
import textwrap
from pathlib import Path

import pytest
from compiler_helpers import both_ways, loaded
from job_helpers import collect

from sengi import Mapper
from sengi.compiler.paragraphs import takes_paragraphs

START = """
import re, string
WORD, ANY = re.compile(r"\\b[\\w']+\\b"), re.compile(r"[^,]+")
PLAIN, GLUE = str.maketrans("a", " ", string.punctuation), str.maketrans("", "", "\\n")
def mapper(offset, line, context):
"""
WRITE = ":\n  context.write(word, 1)"

TOGETHER = [
    f"for word in line.split(){WRITE}",
    f"'A note.'\ntext = line.strip().lower()\nwords = text.replace('a,', ' ').split()\nfor word in words{WRITE}",
    f"for word in WORD.findall(line.upper()){WRITE}",
    f"for word in re.findall('(a|B)(1*)', line){WRITE}",
    f"line = re.sub(r'[^\\w\\s]', '', line)\nfor word in line.split(){WRITE}",
    f"for word in re.sub('[^a-z]+', ' ', line).split(){WRITE}",
    f"for word in WORD.sub('<\\\\g<0>>', line).translate(PLAIN).split(){WRITE}",
    "for word in line.split():\n  if word == '1':\n    continue\n  size = len(word)\n  yield size, word",
    "for word in line.split():\n  context.counter('a', 'b').increment()\n  yield 2**63 if word == 'ab' else 1, 1",
]
ONE_BY_ONE = [
    f"for word in line.split(' '){WRITE}",
    f"for word in line.split(None, 1){WRITE}",
    f"for word in line{WRITE}",
    f"for word in line[1:].split(){WRITE}",
    f"for word in line.strip('a').split(){WRITE}",
    f"for word in line.replace('\\n', 'x').split(){WRITE}",
    f"for word in line.replace(' a', 'x').strip().split(){WRITE}",
    f"for word in line.replace('', 'x').split(){WRITE}",
    f"for word in line.translate(GLUE).split(){WRITE}",
    f"for word in ANY.findall(line){WRITE}",
    f"for word in re.findall('^a|b$', line){WRITE}",
    f"for word in re.findall('a*', line){WRITE}",
    f"for word in re.findall('[^ ]+', line){WRITE}",
    f"for word in re.findall('a.', line, re.DOTALL){WRITE}",
    f"for word in re.sub('[^a-z ]', '', line).split(){WRITE}",
    f"for word in re.sub('a[^x]b', ' ', line).split(){WRITE}",
    f"for word in re.sub('a', '', line, 1).split(){WRITE}",
    f"WORD = line\nfor word in WORD.lower()[2:].split(){WRITE}",
    f"context.write('lines', 1)\nfor word in line.split(){WRITE}",
    f"for word in line.split(){WRITE}\ncontext.write('lines', 1)",
    f"for word in line.split(){WRITE}\nelse:\n  context.write('lines', 1)",
    f"for word in line.split(){WRITE}\n  break",
    f"for word in line.split(){WRITE}\n  return",
    "for word in line.split():\n  context.write(word, offset)",
    "words = line.split()\nfor word in words:\n  context.write(word, len(words))",
    "last = ''\nfor word in line.split():\n  context.write(word, last)\n  last = word",
]


def save_input(seed=0):
    draw = random.Random(seed)
    sizes = [0, 1, 2, 5, 9, 20, 70] * 30 + [5000]
    lines = ["".join(draw.choices("aaabbB1,'.  \t\x1c", k=draw.choice(sizes))) for _ in range(600)]
    lines[100], lines[300] = "é Σa aΣ", "a\u2003b"
    endings = draw.choices(["\n", "\r\n", "\r"], k=len(lines) - 1)
    Path("in").write_bytes("".join(map(str.__add__, lines, [*endings, ""])).encode())


@pytest.mark.parametrize("body", TOGETHER + ONE_BY_ONE)
def test_lines_are_taken_together_only_if_that_cannot_show(body):
    mapper = loaded(START + textwrap.indent(body, "  "))
    assert takes_paragraphs(mapper) == (body in TOGETHER)
    if body in TOGETHER:
        save_input()
        outcome, counters = both_ways(None, mapper=mapper, reducers=0)
        assert not isinstance(outcome, str)
        assert counters["Map records compiled"] > 500


def test_an_error_names_its_own_line():
    mapper = loaded(f"{START}  for word in line.split():\n    context.write(1 // int(word), 1)")
    outcome, _ = both_ways(["1 2"] * 37 + ["3 0"] + ["4"] * 50, mapper=mapper, reducer=collect)
    assert "line 38" in outcome


@pytest.mark.parametrize("pattern", ["(", "a{99999999999}", "(?a)(?u)a"])
def test_a_bad_pattern_is_the_mappers_error(pattern):
    outcome, _ = both_ways(["a"], mapper=loaded(f"{START}  for word in re.findall({pattern!r}, line): yield word, 1"))
    assert "line 1" in outcome


def test_a_word_may_change_how_later_lines_are_split():
    class Switching(Mapper):
        def setup(self, context):
            self.table = {}

        def map(self, offset, line, context):
            for word in line.translate(self.table).split():
                if word == "glue":
                    self.table = str.maketrans("", "", " \n")
                context.write(word, 1)

    _, counters = both_ways(["a b"] * 37 + ["glue"] + ["c d"] * 50, mapper=Switching, reducers=0)
    assert counters["Map records compiled"] > 80
