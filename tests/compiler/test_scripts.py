"""A Streaming script whose loop is compiled prints the same, and ends the same, as it does by itself."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from job_helpers import WORKERS, parts, save, save_lines
from random_programs import Generator

from sengi.scripts.launching import compiling_command, lines_compiled
from sengi.streaming import streaming_job

SCRIPTS = int(os.environ.get("SENGI_SCRIPTS", 12))
LINES = "".join(f"{'aé'[number // 300 % 2]}{number // 7}\t{number % 13}\n" for number in range(1000))
INPUT = f"name\tcount\n{LINES}last\t1".encode()

SUMMING = """
    current, total, key = None, 0, None
    for line in sys.stdin:
        key, count = line.strip().split("\\t", 1)
        try:
            count = int(count)
        except ValueError:
            continue
        if current == key:
            total += count
        else:
            if current:
                print("%s\\t%s" % (current, total))
            current, total = key, count
    if current == key:
        print(current, total, line, sep="|", end="")
"""
COMPILED = [
    SUMMING,
    """
    def emit(key, value):
        sys.stdout.write(f"{key}\\t{value}\\n")

    def main(separator="\\t"):
        header, best, mean = next(sys.stdin).split(), ("", -1), 0
        for line in sys.stdin:
            fields = line.split(separator)
            best, mean = max(best, (fields[0], int(fields[1]))), mean * 0.9 + int(fields[1])
            emit(header[0], fields)
            print("reporter:counter:a,b,1", file=sys.stderr)
        emit(best, mean)

    if __name__ == "__main__":
        main()
    """,
    """
    for line in sys.stdin:
        if line.startswith("é50"):
            print("skipped", sys.stdin.readline(), input())
        if line.startswith("a140"):
            break
        print(line[0])
    else:
        print("never")
    for rest in sys.stdin:
        print(rest.upper())
    """,
    """
    seen, width = [], 1
    def note(line):
        global width
        width += 1
        seen.append(line)
    for line in sys.stdin:
        if line.startswith("a9\\t"):
            note(line)
        print(line[:width], len(seen))
    """,
    """
    total = 1
    for line in sys.stdin:
        total = total * 2**40 if line.startswith("a130\\t") else total % 1000 + 1
        print(total, sys.argv[1:], __file__, sys.path[0])
    """,
    """
    for line in sys.stdin:
        print(100 // (line.find("a141") or 0))
    """,
    """
    try:
        for line in sys.stdin:
            key = line.split()[0]
            if key == "a141":
                sys.exit(3)
    finally:
        print(key)
    """,
    """
    for line in sys.stdin:
        if line.startswith("a140"):
            sys.stdout = sys.stderr
        print(line)
    """,
]
NOT_COMPILED = [
    "counts = {}\nfor line in sys.stdin:\n    counts[line[0]] = counts.get(line[0], 0) + 1\nprint(counts)",
    "kept = []\nfor line in sys.stdin:\n    kept = kept[-2:] + [line]\n    print(kept)",
    "def show():\n    print(key)\nfor line in sys.stdin:\n    key = line[:2]\n    show()",
    "for line in sys.stdin:\n    print(line, sys.stdin.read(2))",
    "for line in sys.stdin:\n    key = line[:2]\nprint(globals()['key'])",
    "NONE = key = 'no ne'\nfor line in sys.stdin:\n    key = key[:9]\nprint(key is NONE)",
    "def lines():\n    for line in sys.stdin:\n        yield line\nprint(len(list(lines())))",
    "import io\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, 'utf-16')\nfor line in sys.stdin:\n    print(line)",
    "for line in sys.stdin:\nprint(line)",
]


def compare(source, data=INPUT, **variables):
    """Returns how many lines were compiled."""
    save("script.py", source)
    Path("script.py").write_text("import sys\n" + Path("script.py").read_text(encoding="utf-8"), encoding="utf-8")
    Path("tally").unlink(missing_ok=True)
    plain = [sys.executable, "script.py", "an argument"]
    environment = os.environ | {"PYTHONHASHSEED": "1"} | variables
    expected, actual = (
        subprocess.run(command, input=data, capture_output=True, env=environment, timeout=60)
        for command in (plain, compiling_command(plain, environment, "tally") or plain)
    )
    assert (actual.returncode, actual.stdout) == (expected.returncode, expected.stdout), source
    if b"UnicodeDecodeError" not in expected.stderr:  # whose position is one in a buffer
        assert actual.stderr == expected.stderr, source
    return lines_compiled("tally")


@pytest.mark.parametrize("source", COMPILED + NOT_COMPILED)
def test_a_script_does_what_it_did(source):
    assert (compare(source) > 900) == (source in COMPILED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8:surrogateescape", "utf-8:replace", "latin-1"])
def test_odd_bytes_and_lines(encoding):
    data = b"caf\xe9\t1\n" + INPUT + b"\r\na\rb\t2\n\t3\n" + b"x" * 700_000 + b"\t4\ncaf\xe9\t5\n\xed\xa0\x80\t6\n"
    compiled = compare("for line in sys.stdin:\n    print(len(line), line.upper())", data, PYTHONIOENCODING=encoding)
    assert (compiled > 900) == (encoding.startswith("utf-8:"))


def test_no_input():
    assert compare(SUMMING, b"") == 0


def test_a_neighbour_named_like_a_standard_module_is_the_one_imported():
    save("random.py", "WORD = 'mine'")
    assert compare("import random\nfor line in sys.stdin:\n    print(random.WORD)") == 0


def test_random_scripts():
    shares = []
    for seed in range(SCRIPTS):
        source = (generator := Generator(seed)).script()
        shares.append(compare(source, "\n".join(generator.records(100)).encode()))
    assert sum(share > 50 for share in shares) >= 0.6 * SCRIPTS


@pytest.mark.parametrize(("mode", "lines"), [("always", 5 + 7), ("auto", 0), ("off", 0)])
def test_a_job_of_scripts(mode, lines):
    save_lines("in", ["b", "a c", "b b", "a", "", "c a"])
    save(
        "map.py",
        "#!/usr/bin/env python3\nimport sys\nfor line in sys.stdin:\n  for w in line.split(): print(w, 1, sep='\\t')",
    )
    save("reduce.py", f"    import sys{SUMMING}")
    steps = {"mapper": "map.py", "reducer": shlex.join([sys.executable, "-u", "reduce.py"])}
    result = streaming_job({"sengi.compile": mode, WORKERS: 1}, input="in", output="out", **steps).run()
    assert parts() == ["a\t3\nb\t3\nc|2|c\t1\n"]
    assert result.counters["Sengi"]["Script lines compiled"] == lines
