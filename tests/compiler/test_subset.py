"""What the docs say is compiled, is; and `sengi explain` says why the rest is not."""

import itertools
import json
import random
import runpy
from pathlib import Path

import pytest
from compiler_helpers import both_ways
from job_helpers import REDUCES, WORKERS, collect, save, save_lines, succeeded, total, words

from sengi.examples import avgwordlength, imagecounter, wordcount

TEXTS = [
    "The cat's 2 hats",
    "Ça, où est l'été",
    "Привет, МИР ёж",
    "中文 文本，没有空格",
    "e\u0301 हिन्दी \u2003x",
    "😀 a😀b",
]


@pytest.mark.parametrize("mapper", [wordcount.WordMapper, avgwordlength.LetterMapper, imagecounter.ImageMapper])
def test_the_bundled_jobs_are_compiled_in_any_script(mapper):
    _, counters = both_ways([*TEXTS, '1 "GET /É.JPG HTTP/1.1" 200'], mapper=mapper, reducer=total)
    assert (counters["Map records interpreted"], counters["Reduce groups interpreted"]) == (0, 0)


@pytest.mark.parametrize(
    "expression",
    [
        "(len(line), line[1], line[-1], line[2:5], line.find(' '), line.rfind(' '))",
        "(line.lower(), line.upper(), line.strip(), line.split(), line.isalpha(), line.islower())",
        "(re.findall(r'\\w+', line), re.split(r'\\W+', line), re.sub(r'[^\\w\\s]', '', line))",
        "[match.span() for match in re.finditer(r'(?i)\\b[a-zа-я]\\w*', line)]",
        "sorted(set(line.split()))",
        "(str(re.findall(r'\\w.', line)), re.sub(r'\\d', '-', line))",
        "''.join(sorted(line))",
        "f'{line[:3]:>5}|{len(line) / 7:.2f}|{line!r}'",
    ],
)
def test_every_character_is_treated_as_cpython_treats_it(expression):
    save("job.py", f"import re\ndef mapper(offset, line, context):\n    context.write(offset, {expression})\n")
    codes = [
        code for code in (*range(0x3100), *range(0xFB00, 0x10500), *range(0x1D7C0, 0x1D800)) if code not in (10, 13)
    ]
    lines = [*TEXTS, *(f"{chr(code)}a {chr(code)}" for code in codes)]
    _, counters = both_ways(lines, mapper=runpy.run_path(str(Path("job.py").absolute()))["mapper"], reducers=0)
    assert counters["Map records compiled"] > len(TEXTS)


@pytest.mark.parametrize("format", ["text", "jsonl"])
def test_json_gives_the_results_and_errors_of_json_loads(format):
    def mapper(key, record, context):
        event = json.loads(record) if isinstance(record, str) else record
        context.write(event["k"], (event.get("v"), event["n"]["m"][1]))

    sound = r'{"k": "é\u00e9\ud83d\ude00", "v": -1.5e3, "n": {"m": [[], true]}, "k": "last", "w": null}'
    lines = [
        sound,
        *(sound[:at] + other + sound[at + 1 :] for at in range(len(sound)) for other in ("", " ", "0", '"')),
    ]
    settings = {"mapreduce.map.skip.maxrecords": len(lines)}
    _, counters = both_ways(lines, settings, mapper=mapper, input_format=format)
    assert counters["Map records compiled"] > 20


@pytest.mark.parametrize(
    "sound",
    [
        r' {"k": "é\u00e9", "v": -1.5e3, "n": {"m": [[], true], "": {}}, "k": "last", "w": null} ',
        r'{"\u006b":7,"n":{"m":"ab"}}',
        '[1, "x"]',
        "12",
    ],
)
def test_json_that_nearly_fits_the_pattern_of_earlier_lines(sound):
    def mapper(offset, line, context):
        try:
            event = json.loads(line)
            if not isinstance(event, dict):
                context.write("other", event if isinstance(event, int) else event[-1])
            else:
                context.write(event["k"], (event.get("v"), event["n"]["m"][1], len(event), "" in event["n"]))
        except (ValueError, LookupError, TypeError):
            context.write("wrong", line)

    others = ("", " ", "0", '"', "\\", "{}", "null", '"x"', "}", "\t")
    changed = [
        sound[:at] + other + sound[at + gone :] for at in range(len(sound)) for other in others for gone in (0, 1)
    ]
    changed += [sound[:at] for at in range(len(sound))]
    lines = [sound] * 40 + [line for one in changed for line in (one, *[sound] * 11)]
    _, counters = both_ways(lines, mapper=mapper, reducers=0)
    assert counters["Map records compiled"] > 0.9 * len(lines)


def test_lines_end_in_any_way_and_may_be_invalid():
    endings = [b"\n", b"\r\n", b"\r", b"\n\r", b"\xff\n", b"\xc3\xa9\r\r\n", b"\xed\xa0\x80\n"]
    Path("in").write_bytes(b"".join(b"x" * size + ending for size in range(130) for ending in endings) + b"last")
    for settings in ({"sengi.input.errors": "replace"}, {"sengi.input.encoding": "latin-1"}, {}):
        both_ways(None, settings, reducers=0)


def test_a_group_too_large_for_native_code_is_streamed():
    def mapper(offset, line, context):
        context.write("hot" if offset % 7 else line, line * 5)

    def reducer(key, values, context):
        context.write(key, sum(len(value) for value in values))

    settings = {"sengi.task.memory.mb": 1, REDUCES: 2}
    _, counters = both_ways(range(60_000), settings, mapper=mapper, reducer=reducer)
    assert counters["Reduce groups interpreted"] == 1


def test_a_reducer_meets_types_that_the_first_groups_lacked():
    def mapper(offset, line, context):
        number = int(line)
        context.write(number if number < 500 else (line, -number), number if number < 300 else (line, 0.5))

    _, counters = both_ways(range(1000), mapper=mapper, reducer=collect)
    assert counters["Reduce groups interpreted"] < 5


def test_sections_of_one_reducer_join_up():
    both_ways(
        (f"{number * 7919 % 50021:050} a" for number in range(60_000)), {WORKERS: 3}, mapper=words, reducer=collect
    )


JOB = """
    import hashlib
    from sengi import Job, Tool

    def digests(offset, line, context):
        context.write(hashlib.md5(line.encode()).hexdigest(), 1)

    def mostly(offset, line, context):
        if line == "é": print(line)
        context.write(line, 1)

    def total(key, values, context):
        context.write(key, sum(values))

    class Main(Tool):
        def run(self, args):
            Job(self.conf, input="in", output="out", mapper=globals()[args[0]], reducer=total).run()
            raise SystemExit("the driver went on")
    """


def test_explain_shows_the_line_and_the_reason(sengi):
    save("job.py", JOB)
    save_lines("in", ["a", "é", "b"])
    lines = succeeded(sengi("explain", "job.py", "digests")).stdout.splitlines()
    assert lines[0] == "mapper digests: not compiled (0 of 3 records tried ran natively)"
    assert lines[1].endswith("job.py:6: _hashlib.openssl_md5 is not compiled")
    assert lines[2].index("hashlib.md5(line.encode())") == lines[3].index("^" * 26)
    assert lines[4] == "reducer total: compiled (3 of 3 groups tried ran natively); folded on the map side: sum"
    lines = succeeded(sengi("explain", "job.py", "mostly")).stdout.splitlines()
    assert lines[0] == "mapper mostly: compiled (2 of 3 records tried ran natively)"
    assert lines[3].index("print") == lines[4].index("^")
    assert not Path("out").exists()


def test_explain_takes_a_plain_script(sengi):
    save("job.py", "import sys, sengi\nsengi.Job(input=sys.argv[1], output='out', reducers=0).run()\n")
    save_lines("in", ["a"])
    assert succeeded(sengi("explain", "job.py", "in")).stdout.startswith("mapper Mapper: compiled (1 of 1 records")


def test_sorting_numbers_however_they_are_spread():
    def mapper(offset, line, context):
        context.write(sorted([int(word) for word in line.split()]), sorted([float(word) for word in line.split()]))

    draws = random.Random(1)
    spreads = [range(10**6), range(5), [7], [0, 1, 2**62, -(2**62)], range(2**60, 2**60 + 999), ["0", "-0", "1"]]
    lines = [" ".join(map(str, draws.choices(spread, k=count))) for spread in spreads for count in (15, 16, 17, 400)]
    assert not both_ways(lines, mapper=mapper, reducers=0)[1]["Map records interpreted"]


def test_every_short_spelling_of_a_number():
    def mapper(offset, line, context):
        for kind in (int, float):
            try:
                context.write(line, kind(line))
            except ValueError:
                context.write(line, "no")

    lines = ["".join(chars) for size in range(5) for chars in itertools.product("09.-+/:é", repeat=size)]
    lines += [f"{'987654321'[:size][:at]}.{'987654321'[at:size]}" for size in range(6, 10) for at in range(size + 1)]
    lines += [f"{tenths / 10:{sign}}" for tenths in range(-1100, 1100) for sign in ("", "+07")]
    draw = random.Random(1)
    for size in range(4, 11):
        digits = [str(draw.randrange(10**size)).zfill(size) for _ in range(20)] + ["9" * size, "1".ljust(size, "0")]
        lines += [sign + one for one in digits for sign in ("", "-", "+")]
        lines += [f"{sign}{one[:at]}.{one[at:]}" for one in digits for sign in ("", "-") for at in range(size + 1)]
    assert not both_ways([*lines, "99999999", "-99999999", "999999999"], mapper=mapper, reducers=0)[1][
        "Map records interpreted"
    ]
