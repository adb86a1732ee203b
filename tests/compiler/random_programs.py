"""Random jobs in the compiled subset of Python, and awkward records for them."""

import json
import random
import re
import textwrap

PRELUDE = """\
import bisect, csv, functools, heapq, io, itertools, json, math, os, re, statistics, string
from datetime import datetime
from collections import Counter, defaultdict, namedtuple
from urllib.parse import urlparse
from operator import itemgetter
from sengi import Descending, Mapper, Reducer

WORDS = {"a", "the", "é", "200", "", "Straße"}
PRICES = {"a": 1, "the": 20, "é": -3, "x" * 17: 2**40}
PAIRS = {1: ("one", 1.5), 2: ("two", -0.0), 200: ("ok", 3.0)}
USERS = {"a": {"name": "A", "tags": {"the", "é"}}, "1": {"name": "One", "age": 3}, "": {}}
RULES = [(re.compile("a+"), "as"), (re.compile(r"\\d"), "digit")]
Pair = namedtuple("Pair", "left right")
NAMES = ["zero", "one", "два", ""]
NO_PUNCTUATION = str.maketrans("ab", "éX", string.punctuation)


def clip(number, low=-5, high=50):
    if number < low:
        return low
    return high if number > high else number


def pieces(text, size):
    for start in range(0, len(text), size):
        yield text[start : start + size]
"""

# `{s}` stands for any expression of type str, and so on: int, float, bool, list of str, list of int (n), pattern.
GRAMMAR = {
    "s": """
        {s}.lower() | {s}.upper() | {s}.strip() | {s}.lstrip() | {s}.rstrip() | {s}.strip({c}) | {s}.rstrip({c})
        {s}[{k}] | {s}[{i}] | {s}[{k}:] | {s}[:{k}] | {s}[{i}:{i}] | {s}[::-1] | {s}[{k}::2] | ({s} + {s}) | ({s} * {k})
        {l}[{k}] | {l}[{k}] | {l}[0] | {l}[-1] | {l}[{i}] | {c}.join({l}) | "".join(sorted({s})) | {s}.replace({c}, {c})
        {s}.replace({s}, {c}, {k}) | {s}.partition({c})[{z}] | {s}.rpartition({c})[{z}] | {s}.removeprefix({c})
        {s}.removesuffix({c}) | str({i}) | str({f}) | str({b}) | repr({s}) | {s}.title() | {s}.zfill({k}) | chr({i})
        "%s:%d" % ({s}, {i}) | "%05d %.2f" % ({i}, {f}) | "<>-<>".format({s}, {i}) | "<0:.1f> <x!r>".format({f}, x={s})
        format({i}, "03d") | format({s}, "^9") | re.sub({p}, {r}, {s}) | re.sub({p}, "-", {s}, count={z})
        re.search({p}, {s}).group() | re.match({p}, {s})[0] | ({s} if {b} else {s}) | ({s} or {s}) | NAMES[{i}]
        PAIRS[{i}][0] | {s}.translate(NO_PUNCTUATION) | max({l}) | min({l}, key=len) | max({s}, {s}, key=str.lower)
        {s}.encode().upper().decode() | os.path.basename(context.input_file) | self.label | self.tag({s})
        datetime.strptime(word, {t}).strftime({t}) | str({l}) | next(iter({l}), "none") | {s}.casefold()
        {s}.capitalize() | {s}.encode().title().decode()
        json.dumps({a}) | json.dumps(dict(zip({l}, {n})), ensure_ascii=False, separators=(",", ":"))
        re.sub({p}, lambda m: m.group().upper() + str(m.start()), {s}) | {s}.encode("ascii", "ignore").decode("latin-1")
        re.sub({p}, "", {s}) | re.sub({p}, lambda m: {s}, {s}, count={z})
        urlparse({s}).path | Pair({i}, right={s}).right | Pair(*{l}).left
        """,
    "i": """
        len({s}) | len({l}) | int({s}) | int({l}[{k}]) | int({f}) | ({i} + {i}) | ({i} - {i}) | ({i} * {i})
        ({i} // {i}) | ({i} % {i}) | ({i} // {k}) | ({i} % {k}) | (-{i}) | abs({i}) | ({i} ** {z}) | ({i} << {z})
        ({i} >> {k}) | ({i} & {i}) | ({i} ^ {i}) | {s}.find({c}) | {s}.find({s}, {k}) | {s}.rfind({c}, {k}, {i})
        {s}.index({c}) | {s}.count({c}) | {l}.count({s}) | {l}.index({s}) | ord({s}[0]) | sum({n}) | max({n})
        min({n}, default=0) | min({i}, {i}) | round({f}) | math.floor({f}) | math.ceil({f}) | clip({i}) | PRICES[{s}]
        PRICES.get({s}, {i}) | self.lengths.get({s}, 0) | ({b} + {b}) | len(set({l})) | {n}[{k}] | int({s}, 16)
        sum(1 for c in {s} if c.isalpha()) | re.search({p}, {s}).end() | divmod({i}, {i})[1] | len(set({l}) & WORDS)
        datetime.strptime({s}, {t}).weekday() | ({i} if {b} else {i}) | len({s}.encode()) | {i}.bit_length()
        bisect.bisect({n}, {i}) | bisect.bisect_left(NAMES, {s}) | functools.reduce(lambda a, b: a * 2 - b, {n})
        """,
    "f": """
        float({s}) | float({l}[{k}]) | float({i}) | ({i} / {i}) | ({f} + {f}) | ({f} - {i}) | ({f} * {f}) | ({f} / {f})
        ({f} // {f}) | ({f} % {f}) | ({f} % {k}) | (-{f}) | abs({f}) | round({f}, {z}) | math.sqrt({f}) | math.log({f})
        math.sin({f}) | math.exp({f}) | ({f} ** 2) | max({f}, {f}) | sum(n / 10 for n in {n}) * 1.0 | PAIRS[{i}][1]
        sum([{f}, {f}, {i}, {f}])
        """,
    "b": """
        ({s} == {s}) | ({s} != {c}) | ({s} < {s}) | ({s} >= {s}) | ({i} < {i}) | ({i} == {f}) | ({f} <= {f})
        ({k} < {i} <= {i}) | ({c} in {s}) | ({s} in {s}) | ({s} in WORDS) | ({s} not in PRICES) | ({s} in {l})
        ({s} in ("a", "200", "é")) | ({i} in PAIRS) | ({s} in NAMES) | {s}.startswith({c}) | {s}.endswith(({c}, {c}))
        {s}.startswith({s}, {k}) | {s}.isdigit() | {s}.isalpha() | {s}.isalnum() | {s}.isspace() | {s}.islower()
        {s}.isupper() | {s}.isdecimal() | {s}.isnumeric() | {s}.isascii() | (not {s}) | bool({l}) | ({b} and {b})
        ({b} or {b}) | bool(re.search({p}, {s})) | (re.fullmatch({p}, {s}) is None) | math.isnan({f}) | ({l} == {l})
        any(c.isdigit() for c in {s}) | all({l}) | (({s}, {i}) < ({s}, {i})) | isinstance({a}, str)
        set({l}).issubset({l}) | WORDS.isdisjoint({l}) | (set({l}) == set({l})) | (set({s}) < set({s}))
        (WORDS >= set({l})) | (set({n}) != WORDS)
        """,
    "l": """
        {s}.split() | {s}.split() | {s}.split({d}) | {s}.split({d}) | {s}.split({d}, {k}) | {s}.split(None, {k})
        {s}.rsplit({d}, {k}) | {s}.split({s}) | re.findall({q}, {s}) | re.findall({q}, {s}) | re.split({q}, {s})
        re.split({q}, {s}, maxsplit=1) | sorted({l}) | sorted({l}, key=len, reverse=True) | sorted(set({l})) | list({s})
        {l}[{k}:] | {l}[:{k}] | {l}[::-1] | ({l} + {l}) | [w.lower() for w in {l}] | [w for w in {l} if len(w) > {z}]
        [{s}, {s}] | [a + b for a, b in zip({l}, {l})] | list(pieces({s}, 7)) | list(map(str, {n})) | list(set({l}))
        list(filter(None, {l})) | list(reversed({l})) | next(csv.reader([{s}])) | list(dict(zip({l}, {n})))
        [m.group() for m in re.finditer({p}, {s})] | [w * n for n, w in enumerate({l}[:3])] | {s}.rsplit(None, {k})
        sorted(set({l})|WORDS) | sorted(set({l}).intersection({s})) | sorted(set({l}).difference({l}))
        next(csv.reader(io.StringIO({s})), NAMES[:1]) | next(csv.reader([{s} + chr(10)]))
        list(itertools.islice({l}, {k}))
        list(itertools.chain.from_iterable({l})) | [" ".join(g) for g in zip(*[words[i:] for i in range({z} + 1)])]
        """,
    "n": """
        [len(w) for w in {l}] | list(map(int, {l})) | list(range({k}, clip({i}))) | sorted({n}) | [{i}, {i}]
        [ord(c) for c in {s}] | heapq.nlargest(3, {n}) | list({s}.encode())
        """,
    "a": """
        {s} | {s} | {s} | {i} | {i} | {f} | {b} | None | ({s}, {i}) | ({a}, {a}) | {l} | {n} | PRICES.get({s})
        ({s} if {b} else {i}) | re.search({p}, {s}).groups() | re.findall({p}, {s}) | {s}.encode() | {s}.partition({c})
        tuple({n}) | USERS[{s}]["name"] | USERS.get({s}, dict()).get("age") | Counter({l}).most_common({z} + 1)
        ({s} in USERS["a"]["tags"]) | list(itertools.pairwise({l})) | max(enumerate({l}), key=itemgetter(1))
        list(itertools.combinations({l}[:4], 2)) | list(itertools.permutations({n}[:3], 2)) | (tuple({l}) == ("a",))
        list(itertools.chain({l}, {s})) | [name for rule, name in RULES if rule.search({s})] | {l}[0]
        statistics.median({n}) | statistics.mean({n}) | statistics.median({l}) | dict(zip({l}, {n}))
        dict([("k", {a}), ({i}, {a})])
        """,
    "y": "{s} | {s} | {s} | {i} | {i} | ({s}, {i}) | ({s}, {s}) | None | {s}.encode() | ({i}, ({s}, None)) | {b} | {f}"
    " | tuple({l}) | ({f}, {s}) | ({s}, Descending({i})) | Descending(({s}, {f}))",
}
LEAVES = {
    "s": ["line", "line", "line", "word", "word", "word", "text", '"a"', '"é b"'],
    "i": ["number", "number", "offset", "len(word)", "3", "-7", "200", "2**62"],
    "f": ["0.1", "-2.5", "1e300", "number / 4", "len(line) * 0.3"],
    "b": ["(len(word) > 2)", "self.flag", "(number % 2 == 0)"],
    "l": ["words", "line.split()", 'line.split(",")'],
    "n": ["[number, 1, -4]"],
    "a": ["word", "number"],
    "y": ["word", "number"],
    "k": ["0", "1", "1", "2", "3", "-1", "-2", "16", "64"],
    "z": ["0", "1", "2"],
    "c": ['" "', '","', '"a"', '"é"', '"ab"', '"-1"', '"the "', '""', '"\\t"', '"日本"', '".,!"'],
    "d": ['" "', '","', '"\\t"', '"a"', '", "', '"é"'],
    "t": ['"%Y-%m-%d"', '"%Y-%m-%d"', '"%d/%b/%Y:%H:%M:%S%z"', '"%Y%m%d"', '"%A %a %B %Y"'],
    "r": ['""', '" "', '"é"', r'r"[\g<0>]"'],
}
STATEMENTS = """
    context.write({y}, {a})
    context.write({y}, {a})
    context.write(word, {s})
    context.write(word, {i})
    context.write(word, ({f}, {b}))
    context.write({s}, {l})
    text = {s};context.write(text, f"<text>/<number:3d>/<word!r>")
    number = {i};context.write(number, 1)
    if {b}:;    context.write({s}, 1);elif {b}:;    return;else:;    context.counter("c", "else").increment({k})
    context.counter("by", {s}[:2]).increment({i} % 100)
    for item in {l}:;    if not item:;        continue;    if {b}:;        break;    context.write(item, {i})
    for item in {n}:;    number += item;context.write("total", number)
    first, second = {l};context.write(second, first)
    first, *rest = {l};context.write(first, rest)
    fields = {l};if len(fields) > {z}:;    context.write(fields[{z}], fields[-1])
    found = re.search({p}, {s});if found:;    context.write(found.span(), found.groups())
    while len(text) > 3:;    text = text[len(text) // 2 :];context.write(text, None)
    seen = dict();for w in {l}:;    seen[w] = seen.get(w, 0) + 1;for pair in seen.items():;    context.write(*pair)
    by = defaultdict(list);for w in {l}:;    by[len(w)].append(w);for pair in by.items():;    context.write(*pair)
    kept = [];for item in {l}:;    kept.append((len(item), item));kept.sort();context.write(word, kept[:2])
    if line[:1] == chr(123):;    event = json.loads(line);    context.write(event["a"], event.get("b"))
    if line[:1] == chr(123):;    event = json.loads(line);    context.write(("a" in event, len(event)), event["c"][0])
    match {a}:;    case "a" | 1 | None: context.write(1, 1);    case [x, *y] if {b}: context.write(2, (x, y))
    match {l}:;    case [x]: context.write(x, 1);    case ["a" | "the" as x, *_, y]: context.write(x, y)
    heap = [];for w in {l}:;    heapq.heappush(heap, (len(w), w));context.write(heapq.heappop(heap), heap)
    heap = [0, 1.0];for n in {n}:;    context.write(word, heapq.heappushpop(heap, n % 3));context.write(word, heap)
    kept = list({l});kept.insert({k}, {s});kept.remove({s});del kept[{k}];context.write(word, kept)
    by = Counter({l});by.update({s});by.update(dict(zip({l}, {n})));context.write(word, by.most_common())
    by = dict(zip({l}, {n}));by.update(PRICES);context.write(word, by)
    context.output("odd" if {b} else "even").write({a}, {a});context.write(word, {i})
    if {b}:;    raise ValueError("refused")
    """
REDUCERS = """
    for value in values:;    context.write(key, value)
    for value in values:;    context.write(key, value)
    for value in values:;    yield key, (value, 1)
    context.write(key, list(values))
    context.write(key, len(list(values)))
    context.write(key, sum(1 for _ in values))
    context.write(key, next(values))
    context.write(key, sum(values))
    context.write(key, max(values))
    context.write(key, len(set(values)))
    context.write(str(key), ",".join(sorted(map(str, values))))
    items = list(values);context.write(key, (min(items), sum(items) / len(items), max(items)))
    total = count = 0;for value in values:;    total += value;    count += 1;context.write(key, total / count)
    """
CATCHES = ["ValueError", "(KeyError, TypeError)", "IndexError", "LookupError", "ArithmeticError", "AttributeError"]
LAST_CATCHES = [["Exception"]] * 5 + [[""], []]

_ATOMS = [
    *[
        r"a",
        r"b",
        r"é",
        r"the",
        r"1",
        r"\.",
        r",",
        r".",
        r"\w",
        r"\w",
        r"\d",
        r"\s",
        r"\S",
        r"\W",
        r"[a-z]",
        r"[^a-z]",
        r"[^,]",
        r"[\w']",
        r"[а-яё]",
        r"[0-9.]",
        r"\"",
    ],
    " ",
]
_REPEATS = ["", "", "", "+", "+", "*", "?", "{2}", "{1,3}", "+?", "*?"]
_TOKENS = """
    a the The ab é É café Straße İ ǅ ΣΑΣ ǆ日本語 日本 привет ЁЖ 😀 e\u0301 x_y it's A.B -- ... a,b,c ,, 1,2 /a/b.c
    0 1 2 -1 +5 007 200 -200 1_000 1__0 ٣ ２３ ² ½ 0x1f ff 12345678 123456789 1234567890123456 99999999999999999
    9223372036854775807 -9223372036854775808 9223372036854775808 1e3 1.5 -0.0 .5 5. 1e400 nan -inf 0.1 1.2.3
    123456789012345.6 111111111111111111111111111111 2024-02-29 2023-12-31 07/Mar/2004:16:05:49-0800 2023-2-30
    "q,r" "a""b" a"b \0 a\0b \x7f \ufffd
    """.split()  # noqa: SIM905
_GAPS = [" ", " ", " ", " ", ",", ",", "\t", "  ", ", ", "\xa0", "\u2003", "\x1c", "\x85", "\x0b", ""]


def _choices(text):
    return [choice for line in text.strip().splitlines() for choice in line.strip().split(" | ")]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def program(self):
        """The source of a module with the classes `Map` and `Reduce`."""
        statements = [self._guarded(self._statement(STATEMENTS)) for _ in range(self.random.randint(1, 3))]
        reducing = self._statement(REDUCERS)
        reducing = f"try:\n{_indent(reducing)}\nexcept TypeError:\n    context.write(key, 'mixed')"
        return PRELUDE + textwrap.dedent("""

            class Map(Mapper):
                def setup(self, context):
                    self.flag = context.conf.get_bool("flag", True)
                    self.label = "läbel"
                    self.lengths = {name: len(name) for name in NAMES + ["a"]}

                def tag(self, text):
                    return f"{self.label}:{text}"

                def map(self, offset, line, context):
                    words = line.split()
                    word = text = words[0] if words else ""
                    number = len(line) - 9
            MAP


            class Reduce(Reducer):
                def reduce(self, key, values, context):
            REDUCE
            """).replace("REDUCE", _indent(reducing, 2)).replace("MAP", _indent("\n".join(statements), 2))

    def word_loop(self):
        """The source of a module with a function `mapper`, whose loop's body sees only the word."""
        value = self.random.choice(["1", "1", "-3", "{s}", "{a}"])
        statements = [self._guarded(self._statement(f"if {{b}}:;    context.write({{y}}, {value})")) for _ in "12"]
        body = "\n".join(["text, number, words = word, len(word) - 2, [word, 'a']", *statements])
        body = re.sub(r"\bline\b", "word", _without_mapper(body))
        items = self.random.choice(["line.split()", "line.split(',')", "line.lower()", "re.findall(r'\\w+', line)"])
        return f"{PRELUDE}\ndef mapper(offset, line, context):\n    for word in {items}:\n{_indent(body, 2)}\n"

    def look_up(self):
        """The source of a module with a function `mapper`, which goes on from a look-up of part of the record."""
        value = self.random.choice(["1", "size", "size // 5 - 2"])
        statements = [self._guarded(self._statement(f"if {{b}}:;    context.write({{y}}, {value})")) for _ in "12"]
        body = "\n".join(
            ["word = TABLE.get(first, first[:2])", "text, number, words = word, len(word) - 2, [word, 'a']"]
        )
        body += "\n" + re.sub(r"\bline\b", "word", _without_mapper("\n".join(statements)))
        start = "first, size = (line.split() or [''])[0], len(line)"
        table = f"TABLE = dict(zip({_TOKENS[::2]}, {_TOKENS[1::2]}))"
        return f"{PRELUDE}\n{table}\ndef mapper(offset, line, context):\n    {start}\n{_indent(body)}\n"

    def script(self):
        """The source of a Streaming script that carries `number` and `text` from line to line."""
        statements = [self._guarded(self._statement(STATEMENTS)) for _ in range(self.random.randint(1, 3))]
        body = "\n".join(["words = line.split()", "word = words[0] if words else ''", *statements])
        body = re.sub(r"context\.counter(.*)\.increment(.*)", r"print(\1, \2, file=sys.stderr)", _without_mapper(body))
        body = re.sub(r"context\.output\((.*)\)\.write", "print", body)
        body = body.replace("context.write", "print").replace("return", "continue").replace("Descending", "")
        body += "\nnumber, text = number % 1000, text[:70]"
        start = PRELUDE.replace("from sengi import Descending, Mapper, Reducer", "import sys")
        return f"{start}\nnumber, text = 0, ''\nfor line in sys.stdin:\n{_indent(body)}\nprint(number, text)\n"

    def records(self, count):
        return [self._record() for _ in range(count)]

    def _record(self):
        pick, draw = self.random.choice, self.random.random()
        if draw < 0.03:
            return pick(["", " ", "\t"])
        if draw < 0.13:
            return self._json()
        line = "".join(pick(_TOKENS) + pick(_GAPS) for _ in range(pick([0, 0, 1, 1, 2, 3, 6, 14]))) + pick(_TOKENS)
        if draw < 0.35:  # a word, or the whole line, ends near the edge of a vector or of a table's entry
            size = pick([16, 32, 64, 128]) + self.random.randint(-3, 2)
            filler = pick("xxx7é日 ") * size
            room = max(0, size - len(line.encode()))
            return pick([filler.encode()[:size].decode(errors="ignore") + pick(_GAPS) + line, line + "x" * room])
        return line

    def _json(self):
        pick = self.random.choice
        scalars = [*_TOKENS[:30], 1, -20, 2**70, 1.5, 1e-7, None, True, "\n\\", "\ud800", float("nan")]
        event = {name: pick(scalars) for name in self.random.sample(["a", "b", "é", "d"], 3)}
        text = json.dumps(event | {"c": pick([[], [1, "x"], ["y", {"a": 2}], "st"])}, separators=pick([None, ",:"]))
        at = self.random.randrange(len(text))
        return pick(
            [text, text, text, text.replace("\\u00e9", "é"), text[:at] + pick(["", *',"0\\}']) + text[at + 1 :]]
        )

    def _guarded(self, statement):
        caught = [*self.random.sample(CATCHES, self.random.randint(0, 2)), *self.random.choice(LAST_CATCHES)]
        clauses = (f"\nexcept {name}:\n    context.counter('caught', {name!r}).increment()" for name in caught)
        return f"try:\n{_indent(statement)}{''.join(clauses)}" if caught else statement

    def _statement(self, choices):
        template = self.random.choice(choices.strip().splitlines()).strip().replace(";", "\n")
        return self._filled(template, self.random.randint(1, 3))

    def _filled(self, template, depth):
        template = re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace("<", "{ ").replace(">", " }"), template)
        filled = re.sub(r"\{(\w)\}", lambda hole: self._expression(hole[1], depth), template)
        return filled.replace("{ ", "{").replace(" }", "}") if "{ " in template else filled

    def _expression(self, kind, depth):
        if kind in "pq":
            flags = self.random.choice(["", "", "", "", "(?i)", "(?a)"])
            return repr(flags + self._pattern(2, kind == "p"))
        if kind not in GRAMMAR or not depth or self.random.random() < 0.15:
            leaf = self.random.choice(LEAVES[kind])
            return f"({leaf})" if kind in "if" else leaf
        return f"({self._filled(self.random.choice(_choices(GRAMMAR[kind])), depth - (kind not in 'ay'))})"

    def _pattern(self, depth, may_capture):
        pick, parts = self.random.choice, []
        for _ in range(pick([1, 1, 2, 2, 3])):
            draw = self.random.random()
            if draw < 0.12:
                parts.append(pick([r"\b", r"\b", "^", "$", r"\B"]))
            elif draw < 0.35 and depth:
                inner = "|".join(pick(_ATOMS) + self._pattern(depth - 1, may_capture) for _ in range(pick([1, 1, 2])))
                parts.append(f"({pick(['', '', '?:']) if may_capture else '?:'}{inner}){pick(['', '', '?', '{2}'])}")
            else:
                parts.append(pick(_ATOMS) + pick(_REPEATS))
        return "".join(parts)


def _without_mapper(text):
    plain = {"self.flag": "True", "self.lengths": "PRICES", "self.tag": "str", "self.label": "'läbel'"}
    for own, other in (plain | {"offset": "number", "context.input_file": "'/a/b'"}).items():
        text = text.replace(own, other)
    return text


def _indent(text, levels=1):
    return textwrap.indent(text, "    " * levels)
