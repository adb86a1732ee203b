"""What the bundled jobs take for a word."""

import os
import re
import sys
import unicodedata

import pytest
from job_helpers import options, parts, save_lines, succeeded

from sengi.examples.words import WORD

CAFE = unicodedata.normalize("NFD", "café")
WORDS = [CAFE, "हिन्दी", "தமிழ்", "น้ำ", "שָׁלוֹם", "می\u200cروم", "\U0001e922\U0001e944\U0001e924"]


@pytest.mark.parametrize("locale", [{}, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}])
def test_wordcount_keeps_marks_in_their_words(locale, conf, sengi):
    save_lines("in", ["। ".join(WORDS), "\u2764\ufe0f " + ",".join(WORDS)])
    succeeded(sengi("run", "wordcount", *options(conf), "in", "out", env=os.environ | locale))
    assert parts() == ["".join(f"{word}\t2\n" for word in sorted(WORDS))]


def test_avgwordlength_does_too(conf, sengi):
    save_lines("in", [f"{CAFE}s, हिन्दी है"])
    succeeded(sengi("run", "avgwordlength", *options(conf), "in", "out"))
    assert parts() == ["c\t6.0\nह\t4.0\n"]


def test_the_class_agrees_with_pythons_unicode_tables():
    characters = "".join(map(chr, range(sys.maxunicode + 1)))
    plain = set(re.findall(r"\w", characters))
    added = set("".join(WORD.findall(characters))) - plain
    marks = {each for each in characters if unicodedata.category(each).startswith("M")}
    assert re.sub("[\u20d0-\u20ff\ufe00-\ufe0f\U0001bd00-\U0001dfff]", "", "".join(marks - added)) == ""
    assert {each for each in added - marks if each <= "\uffff" and unicodedata.category(each) != "Cn"} == {"\u200c"}
