"""Prose: invented words with Zipf frequencies, about nine to a line, in several scripts."""

import math
from dataclasses import dataclass
from random import Random as WordRandom

import numpy as np

from benchmarks.data.columns import Blocks, Random, Weighted, concatenate, strings, zipf

VOCABULARY = 100_000
BLOCK_LINES = 20_000


@dataclass(frozen=True)
class Script:
    letters: str  # each repeated in proportion to its frequency
    commonest: str = ""  # real words to put at the top ranks
    length_scale: float = 1.0
    comma: str = ","
    stop: str = "."
    other_mark: str = ";"


LATIN = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
ENGLISH = Script(
    LATIN,
    commonest="the of and to a in that is was he for it with as his on be at by i this had not are but from or have an",
    other_mark="'s",
)
ACCENTED = Script(LATIN + "ééééèêàâçôùüöñ", commonest="de la le et à les des en un du une été où")
CYRILLIC = Script("".join(map(chr, range(0x430, 0x450))))
# Segmented with spaces, so that there are as many distinct keys as in the other scripts.
CHINESE = Script(
    "".join(map(chr, range(0x4E00, 0x5C00))), length_scale=0.3, comma="\uff0c", stop="\u3002", other_mark="\u3001"
)


def vocabulary(random: Random, count: int, script: Script = ENGLISH) -> list[str]:
    """Distinct words, commonest first. As in real text, rarer words are longer."""
    chance = WordRandom(int(random.integers(2**32)))  # quicker than numpy for single draws
    words = dict.fromkeys(script.commonest.split())
    while len(words) < count:
        typical = 2.2 + 0.5 * math.log(len(words) + 1)
        length = max(1, round(typical * script.length_scale * chance.lognormvariate(0, 0.3)))
        words["".join(chance.choices(script.letters, k=length))] = None
    return list(words)


def names(random: Random, count: int) -> list[str]:
    """Distinct words of a length that suits places, products and paths."""
    return vocabulary(random, count + 1000)[-count:]


def prose(script: Script, random: Random) -> Blocks:
    words = vocabulary(random, VOCABULARY, script)
    marks = {"": 87, script.comma: 7, script.stop: 5, script.other_mark: 1}
    # Every form of every word is spelled out once, so that a block of text is a single gather.
    cases = (words, [word.capitalize() for word in words])
    tokens = strings(word + mark + gap for gap in " \n" for case in cases for mark in marks for word in case)
    capital_step = len(marks) * VOCABULARY
    newline_step = len(cases) * capital_step
    ranks, punctuation = zipf(VOCABULARY), Weighted(list(marks.values()))
    stop = list(marks).index(script.stop)

    while True:
        line_ends = random.integers(4, 15, BLOCK_LINES).cumsum()
        mark = punctuation.draw(random, int(line_ends[-1]))
        token = ranks.draw(random, len(mark)) + mark * VOCABULARY
        token[np.flatnonzero(mark[:-1] == stop) + 1] += capital_step
        token[line_ends - 1] += newline_step
        yield concatenate(tokens.take(token))
