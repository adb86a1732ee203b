"""A mapper that counts in a dict of its own runs natively, and leaves in it what CPython would."""

import runpy
import textwrap
from pathlib import Path

import pytest
from compiler_helpers import both_ways
from job_helpers import SPLIT_SIZE, collect

LINES = [f"The cat {number % 7} é{number % 3} a tac {number * 8 % 40} the" for number in range(300)]
LOOP = "for word in line.split():\n  "
COUNTER, DEFAULTS = "self.t = Counter()", "self.t = defaultdict(int)"
SOURCE = """
from collections import Counter, defaultdict
from sengi import Mapper
class Counting(Mapper):
  def setup(self, context):
    global TABLE
    TABLE = Counter()
    {setup}
  def size(self):
    return len(self.t)
  def map(self, offset, line, context):
{body}
  def cleanup(self, context):
    yield 0, repr([*self.t.items(), *TABLE.items()])
"""

NATIVE = [
    (COUNTER, f"{LOOP}self.t[word] += 1"),
    (DEFAULTS, f"{LOOP}self.t[word[0], len(word)] += offset - 900"),
    (COUNTER, f"{LOOP}TABLE[word] += 2"),
    (COUNTER, "self.t.update(line.lower().split())\ncontext.counter('c', 'lines').increment()"),
    (COUNTER, "self.t.update(int(word) for word in line.split() if word.isdigit())"),
    (COUNTER, f"{LOOP}try:\n    self.t[len(word)] += int(word)\n  except:\n    self.t[None] += 1"),
    ("self.t = {'the': 5, 'z': 0}", f"{LOOP}self.t[word] = self.t.get(word, 0) + 1"),
    ("self.t = {}", f"{LOOP}if word in self.t:\n    self.t[word] += 3\n  else:\n    self.t[word] = 3"),
    ("self.t = {}", f"{LOOP}if word not in self.t:\n    self.t[word] = 1\n  else:\n    self.t[word] += 1"),
]
OTHERS = [
    ("self.t = {}", f"{LOOP}self.t[word] += 1"),
    ("self.t = {}", f"{LOOP}if word in self.t:\n    self.t[word] += 1\n  else:\n    self.t[word] = 0"),
    ("self.t = {}", "self.t.update(word[:2] for word in line.split() if len(word) > 1)"),
    ("self.t = {'the': 0.1}", f"{LOOP}self.t[word] = self.t.get(word, 0) + 1"),
    ("self.t = defaultdict(float)", f"{LOOP}self.t[word] += 1"),
    ("self.t = self.u = Counter()", f"{LOOP}self.t[word] += len(self.u)"),
    ("self.t = Counter(); self.u = [self.t]", f"{LOOP}self.t[word] += len(self.u[0])"),
    (DEFAULTS, f"{LOOP}try:\n    self.t[word] += int(word)\n  except ValueError:\n    pass"),
    (COUNTER, f"{LOOP}self.t[word] += self.size()"),
    (COUNTER, f"{LOOP}self.t[word] += 1\n  if self.t[word] == 9:\n    context.counter('c', word).increment()"),
    (COUNTER, f"{LOOP}self.t[word] += 1\n  TABLE[word[0]] += 1"),
    (COUNTER, f"{LOOP}self.t[word] += 1\ncontext.write(1, 1)"),
    (COUNTER, f"{LOOP}self.t[word] += 0.1 if offset > 3000 else 1"),
    (COUNTER, f"{LOOP}self.t[word] += 0.5"),
    (COUNTER, f"{LOOP}self.t[word] += 2**62"),
    (COUNTER, f"{LOOP}self.t[word.isdigit()] += 1\n  self.t[len(word) / 2] += 1"),
    (COUNTER, f"{LOOP}self.t[word] += 100 // (offset - 26 * (offset > 3000) and 1 - (offset > 5000))"),
    (COUNTER, f"{LOOP}try:\n    self.t[frozenset([word])] += 1\n  except:\n    pass"),
    (COUNTER, f"{LOOP}self.t[line.split()] += 1"),
    (COUNTER, "TABLE = Counter()\nTABLE[line] += 1"),
    (COUNTER, "def add(TABLE):\n  TABLE[line] += 1\nadd(Counter())"),
]


def counters_of(setup, body, settings=None, lines=LINES):
    path = Path(f"counting{abs(hash((setup, body)))}.py").absolute()  # or linecache would give an earlier one's source
    path.write_text(SOURCE.format(setup=setup, body=textwrap.indent(body, "    ")), encoding="utf-8")
    mapper = runpy.run_path(str(path))["Counting"]
    return both_ways(lines, settings or {SPLIT_SIZE: 5000}, mapper=mapper, reducer=collect)[1]


@pytest.mark.parametrize(("setup", "body"), NATIVE)
def test_counting_is_native(setup, body):
    assert counters_of(setup, body)["Map records compiled"] == len(LINES)


@pytest.mark.parametrize(("setup", "body"), OTHERS)
def test_anything_else_gives_cpythons_answer(setup, body):
    counters_of(setup, body)


def test_keys_keep_their_order_through_spills():
    lines = [f"{number * 7919 % 60_001} {number % 11}" for number in range(90_000)]
    counters = counters_of(*NATIVE[0], {"sengi.task.memory.mb": 1}, lines)
    assert counters["Map records compiled"] == len(lines)


def test_short_and_long_keys_keep_their_order():
    lines = [
        f"{number % 7} {number % 89}" + f" long{number} {chr(65 + number // 900)}" * (not number % 900)
        for number in range(20_000)
    ]
    assert counters_of(*NATIVE[0], lines=lines)["Map records compiled"] == len(lines)
