"""The functions of `re`, and the methods of its patterns and matches."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.guards import MISSING
from sengi.compiler.primitives import Bail, Record, derive, each, known, method, refuse, replaces
from sengi.compiler.runtime.lists import List, list_of, new_list
from sengi.compiler.runtime.matching import match_at, new_marks, search_from, successive
from sengi.compiler.runtime.memory import allocate, append
from sengi.compiler.runtime.patterns import Regex, group_number, is_ascii_replacement, regex_of, replacement_pieces
from sengi.compiler.runtime.splitting import Runs
from sengi.compiler.runtime.strings import built_from, join, without
from sengi.compiler.runtime.tables import dict_of
from sengi.compiler.runtime.text import (
    HAS_AVX2,
    Text,
    character_before,
    character_size,
    count_characters,
    is_member,
    is_str,
    runs,
    view,
)
from sengi.compiler.words import load64, move

IS_NATIVE = True


def _regex(pattern: Any, flags: Any, to_the_end: bool = False) -> Any:
    if not known(pattern) or not known(flags):
        refuse("a pattern is compiled if it is the same for every record")
    regex = derive(regex_of, pattern, flags, to_the_end)
    if regex is MISSING:
        refuse("the pattern is not valid")
    if regex.refusal:
        refuse(regex.refusal)
    return regex


class Match(Record):
    stands_for: ClassVar[type] = re.Match
    subject: Text
    marks: int
    regex: Regex

    def text_of(self, number: int, default: Any) -> Any:
        start = load64(self.marks + 16 * number)
        if number in self.regex.optional and not start:
            return default
        return view(self.subject, start, load64(self.marks + 16 * number + 8))

    def number_of(self, group: Any) -> int:
        if not known(group):
            refuse("a group is compiled if its number or name is the same for every record")
        if group_number(self.regex, group) < 0:
            raise Bail
        return group_number(self.regex, group)

    def __getitem__(self, group: Any) -> Any:
        return self.text_of(self.number_of(group), None)

    def group(self, *groups: Any) -> Any:
        return each(self.__getitem__, groups) if len(groups) > 1 else self[groups[0] if groups else 0]

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return each(lambda number: self.text_of(number, default), range(1, self.regex.groups + 1))

    def groupdict(self) -> Any:
        return dict_of(each(lambda name: (name, self[name]), tuple(self.regex.pattern.groupindex)))

    def span(self, group: Any = 0, /) -> tuple[int, int]:
        return self.start(group), self.end(group)

    def start(self, group: Any = 0, /) -> int:
        return self.index_of(self.number_of(group), 0)

    def end(self, group: Any = 0, /) -> int:
        return self.index_of(self.number_of(group), 8)

    def index_of(self, number: int, side: int) -> int:
        if number in self.regex.optional and not load64(self.marks + 16 * number):
            return -1
        return count_characters(self.subject.address, load64(self.marks + 16 * number + side), self.subject.narrow)


def _attempt(regex: Regex, text: Text, find: Any) -> Match | None:
    marks = new_marks(regex)
    return Match(text, marks, regex) if find(regex, text, text.address, marks, -1) else None


def _text(string: Any) -> Any:
    if type(string) is not str:
        raise Bail
    return string


@replaces("re.match")
def match(pattern: Any, string: Any, flags: Any = 0) -> Match | None:
    return _attempt(_regex(pattern, flags), _text(string), match_at)


@replaces("re.fullmatch")
def fullmatch(pattern: Any, string: Any, flags: Any = 0) -> Match | None:
    return _attempt(_regex(pattern, flags, True), _text(string), match_at)


@replaces("re.search")
def search(pattern: Any, string: Any, flags: Any = 0) -> Match | None:
    return _attempt(_regex(pattern, flags), _text(string), search_from)


@replaces("re.finditer")
def finditer(pattern: Any, string: Any, flags: Any = 0) -> Iterator[Match]:
    return _matches(_regex(pattern, flags), _text(string))


def _matches(regex: Regex, text: Text) -> Iterator[Match]:
    marks = new_marks(regex)
    for _ in successive(regex, text, marks):
        yield _kept(regex, text, marks)


def _kept(regex: Regex, text: Text, marks: int) -> Match:
    """A match that outlasts the next."""
    move(kept := new_marks(regex), marks, 16 * (regex.groups + 1))
    return Match(text, kept, regex)


class _Lazy(Record):
    stands_for: ClassVar[type] = list
    regex: Regex
    text: Text

    def built(self) -> List:
        return list_of(self)


class _Found(_Lazy):
    def __iter__(self) -> Iterator[Any]:
        found = Match(self.text, new_marks(self.regex), self.regex)
        for _ in successive(self.regex, self.text, found.marks):
            yield found.groups("") if self.regex.groups > 1 else found.text_of(self.regex.groups, "")


@replaces("re.findall")
def findall(pattern: Any, string: Any, flags: Any = 0) -> Any:
    regex = _regex(pattern, flags)
    return Runs(_text(string), regex.run_of) if regex.run_of else _Found(regex, _text(string))


class _BetweenRuns(_Lazy):
    def __iter__(self) -> Iterator[Any]:
        chars, text = self.regex.run_of, self.text
        assert chars
        if not text.size or is_member(chars, text.address, text.narrow):
            yield ""
        yield from runs(chars.others, text)
        if text.size and is_member(chars, character_before(text.end(), text.narrow), text.narrow):
            yield ""


@replaces("re.split")
def split(pattern: Any, string: Any, maxsplit: int = 0, flags: Any = 0) -> Any:
    regex, text = _regex(pattern, flags), _text(string)
    if regex.run_of and known(maxsplit) and not maxsplit:
        return _BetweenRuns(regex, text)
    found, pieces, done = Match(text, new_marks(regex), regex), new_list(), text.address
    for start, end in _at_most(maxsplit, regex, text, found.marks):
        pieces.push(view(text, done, start))
        for group in found.groups():
            pieces.push(group)
        done = end
    pieces.push(view(text, done, text.end()))
    return pieces


def _at_most(count: int, regex: Regex, text: Text, marks: int) -> Iterator[tuple[int, int]]:
    if count < 0:
        raise Bail
    for span in successive(regex, text, marks):
        yield span
        count -= 1
        if not count:
            return


@replaces("re.sub")
def sub(pattern: Any, repl: Any, string: Any, count: int = 0, flags: Any = 0) -> Text:
    regex, text = _regex(pattern, flags), _text(string)
    if type(repl) is not str:
        return _replaced_by_calls(regex, repl, text, count)
    pieces = derive(replacement_pieces, regex, repl) if known(repl) else MISSING
    if pieces is MISSING:
        refuse("a replacement is compiled if it is valid, and the same for every record")
    is_plain = regex.one_of and known(count) and not count and 0 not in pieces
    if HAS_AVX2 and is_plain and not pieces and text.narrow:
        return without(regex.one_of, text)
    found = Match(text, new_marks(regex), regex)
    narrow = text.narrow & derive(is_ascii_replacement, pieces)
    first, done = allocate(0), text.address
    for start, end in _each_member(regex, text) if is_plain else _at_most(count, regex, text, found.marks):
        append(done, start - done)
        for piece in pieces:
            new = piece if is_str(piece) else found.text_of(piece, "")
            append(new.address, new.size)
        done = end
    append(done, text.end() - done)
    return built_from(text, first, narrow)


def _replaced_by_calls(regex: Regex, function: Any, text: Text, count: int) -> Text:
    if type(function) in (type(None), bool, int, float, bytes, tuple, list):
        raise Bail
    marks, pieces, done = new_marks(regex), new_list(), text.address
    for start, end in _at_most(count, regex, text, marks):
        pieces.push(view(text, done, start))
        pieces.push(_text(function(_kept(regex, text, marks))))
        done = end
    pieces.push(view(text, done, text.end()))
    return join("", pieces)  # type: ignore[arg-type]


def _each_member(regex: Any, text: Text) -> Iterator[tuple[int, int]]:
    """The matches of a pattern such as `[^a-z]` or `\\s+`."""
    for run in runs(regex.one_of, text):
        at = run.address
        while at < run.end():
            end = run.end() if regex.run_of else at + character_size(at, text.narrow)
            yield at, end
            at = end


def _register_method(function: Any) -> None:
    """A pattern's methods take no flags, and `sub` and `split` take a count."""
    most = {sub: 3, split: 2}.get(function, 1)

    @method(re.Pattern, name=function.__name__)
    def of_pattern(pattern: Any, /, *args: Any, **named: Any) -> Any:
        if len(args) + len(named) > most:
            refuse("pos and endpos are not compiled")
        return function(pattern, *args, **named)


for _function in (match, fullmatch, search, finditer, findall, split, sub):
    _register_method(_function)
