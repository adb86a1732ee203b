"""Running a loop's body once for each distinct word never changes a result."""

import textwrap

import pytest
from compiler_helpers import both_ways, loaded
from job_helpers import REDUCES, SPLIT_SIZE, total
from random_programs import Generator

LINES = [f"The cat {number % 7} é{number % 3} a tac {number * 8 % 40} the" for number in range(300)]
LOOP = "for word in line.split():\n  "

TALLIED = [
    f"{LOOP}context.write(word.lower(), 1)",
    f"{LOOP}yield word.upper(), 3",
    f"{LOOP}if word in STOP:\n    context.counter('c', word).increment(2)\n    continue\n  context.write(word, 1)",
    f"{LOOP}for char in word.strip('T'):\n    context.write((char, context.input_file[-2:]), 1)",
    f"{LOOP}try:\n    context.write(int(word) // 3, 1)\n  except ValueError:\n    context.write(None, 1)",
    f"{LOOP}context.write(hashlib.md5(word.encode()).hexdigest(), 1)",
    "for char in line[: offset % 20]:\n  if char.isalpha():\n    context.write(char.lower(), 1)",
    "context.counter('a', 'b').increment()\nif offset:\n  for char in line:\n    yield char.isalpha() + 0, 1",
]
NOT_TALLIED = [
    f"{LOOP}context.write(word, 1)",
    f"{LOOP}context.write(word[0].lower(), 1)",
    f"{LOOP}context.write(word.lower(), len(word))",
    f"{LOOP}context.write(word.lower(), 0.1)",
    f"{LOOP}context.write((word.lower(), offset % 2), 1)",
    f"{LOOP}context.write(word.lower(), 1)\ncontext.write('lines', 1)",
    f"{LOOP}context.write(word.lower(), 1)\ncontext.counter('last', word).increment()",
    f"{LOOP}if word.isdigit():\n    break\n  context.write(word, 1)",
    f"{LOOP}if word.istitle():\n    last = word\n  context.write(last, 1)",
    f"last = ''\n{LOOP}context.write((last, word.lower()), 1)\n  last = word",
    f"{LOOP}emit(context, word.lower())",
    f"{LOOP}SEEN.append(word)\n  context.write(word.lower(), 1)",
    "try:\n  for word in line.split():\n    context.write(word.index('a'), 1)\nexcept ValueError:\n  pass",
    f"match line.split():\n  case [*_, STOP]:\n    pass\n{LOOP}context.write(word.lower() + STOP, 1)",
]
FAILING = [
    f"{LOOP}context.write(1 // (len(word.strip('2')) or 0), 1)",
    f"{LOOP}context.write(word.split(), 1)",
    f"line[:30].index('5 é')\n{LOOP}context.write(int(word.replace('T', 'x')), 1)",
]
ODD_ITEMS = [
    "for item in [line.split()]:\n  context.write(str(item), 1)",
    "for item in (1, 1.0, True):\n  context.write(str(item), 1)",
    f"{LOOP}context.write(float(len(word.lower())), 1)",
]


def mapper_of(body):
    start = "import hashlib\nSTOP, SEEN = {'a', 'the'}, []\ndef emit(context, word):\n  context.write(word, 1)\n"
    return loaded(f"{start}def mapper(offset, line, context):\n{textwrap.indent(body, '  ')}\n")


def members(key, values, context):
    context.write(key, [repr(value) for value in set(values)])


def distinct(key, values, context):
    context.write(key, sorted(map(repr, set(values))))


@pytest.mark.parametrize("body", TALLIED + NOT_TALLIED)
@pytest.mark.parametrize("combiner", [None, total])
def test_a_loop_is_tallied_only_if_that_cannot_show(body, combiner, tallied):
    outcome, _ = both_ways(
        LINES, {SPLIT_SIZE: 3000, REDUCES: 2}, mapper=mapper_of(body), combiner=combiner, reducer=total
    )
    assert not isinstance(outcome, str)
    assert len(tallied) == (3 if body in TALLIED else 0)


@pytest.mark.parametrize("body", FAILING + ODD_ITEMS)
def test_errors_and_odd_items_are_the_mappers_own(body):
    outcome, _ = both_ways(LINES, mapper=mapper_of(body), reducer=total)
    assert isinstance(outcome, str) == (body in FAILING)


@pytest.mark.parametrize("value", ["int(word) * 64", "word.zfill(3)"])
def test_a_set_gets_its_members_in_the_order_of_the_input(value, tallied):
    lines = [" ".join(str(number * step % 20011) for step in range(30)) for number in range(3000)]
    mapper = mapper_of(f"{LOOP}context.write(int(word) % 5, {value})")
    both_ways(lines, {"sengi.task.memory.mb": 1}, mapper=mapper, reducer=members)
    assert tallied


def test_each_nan_stays_a_member(tallied):
    both_ways(["nan 1 nan 1"], mapper=mapper_of(f"{LOOP}context.write('a', float(word))"), reducer=distinct)
    assert tallied


def test_words_that_seldom_repeat_are_tallied_only_once(tallied):
    both_ways(range(3000), {SPLIT_SIZE: 3000}, mapper=mapper_of(TALLIED[0]), reducer=total)
    assert len(tallied) == 1


def test_random_loops(tallied):
    for seed in range(16):
        source = (generator := Generator(seed)).word_loop()
        reducer = total if seed % 2 else distinct
        both_ways(
            generator.records(60) * 2, {"sengi.output.text.multiline": True}, mapper=loaded(source), reducer=reducer
        )
    assert len(tallied) >= 6
