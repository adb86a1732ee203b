"""A regular expression, as parsed by `re` itself, turned at compile time into steps for a backtracking matcher."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from sengi.compiler.runtime.charsets import CharSet, charset, of_characters, of_runs

UNBOUNDED = 1 << 62

_MOST_STEPS = 200
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_MARKER = 0xF0000


class Step:
    """One state of the matcher. Unless it fails or jumps, it leads to the next.

    text     `text` follows
    run      `least` to `most` of `chars` follow. If `choice` is set, that state tries another number of them
    fewer    the choice of a greedy run: give one character back, and go on from `target`
    more     the choice of a lazy run: take one more
    fork     go on, and if that fails try `choice`
    jump     go to `target`
    mark     note the position as `target`. If `choice` is set, that state restores it
    restore  the choice of a mark
    check    the position is of the kind that `text` names
    done     the pattern has matched
    back     take up the latest choice, or give up
    """

    def __init__(self, op: str, text: str = "", chars: CharSet | None = None, least: int = 1, most: int = 1) -> None:
        self.op, self.text, self.chars, self.least, self.most = op, text, chars or charset([]), least, most
        self.target = self.choice = 0
        self.is_lazy = False


class Regex:
    """`refusal` says why it is not compiled, if it is not."""

    def __init__(self, pattern: re.Pattern[str], to_the_end: bool) -> None:
        self.pattern, self.groups, self.refusal = pattern, pattern.groups, ""
        self._steps: list[Step] = []
        self._optional: set[int] = set()
        tree = _parser.parse(pattern.pattern, pattern.flags)
        self.may_be_empty = not tree.getwidth()[0]
        try:
            if not isinstance(pattern.pattern, str):
                raise NotImplementedError("patterns of bytes are not compiled")
            self._add(tree, pattern.flags, False)
        except NotImplementedError as error:
            self.refusal = str(error)
            return
        self._steps += [Step("check", "END_STRING")] * to_the_end + [Step("done")]
        first = next(step for step in self._steps if step.op != "mark")
        self.is_anchored = first.op == "check" and first.text == "BEGINNING_STRING"
        self.prefix = first.text if first.op == "text" else ""
        self.first_chars = charset(self._first_chars(0, False, set())[0])
        self.run_of = self._as_run()
        is_single = len(self._steps) == 2 and first.op == "run" and first.least == first.most == 1
        self.one_of = first.chars if is_single else self.run_of
        self._add_choices()
        self.choices = tuple(sorted({step.choice for step in self._steps} - {0}))
        self.steps = (*self._steps, Step("back"))
        self.optional = tuple(self._optional)

    def _add(self, items: Sequence[Any], flags: int, is_optional: bool) -> None:
        last_text = None
        for code, argument in items:
            name = str(code)
            if len(self._steps) > _MOST_STEPS:
                raise NotImplementedError("the pattern is too long to compile")
            if name == "LITERAL" and not flags & re.IGNORECASE:
                last_text = last_text or self._step(Step("text"))
                last_text.text += chr(argument)
                continue
            last_text = None
            if name in _ONE_CHARACTER:
                self._step(Step("run", chars=self._chars((code, argument), flags)))
            elif name == "AT":
                self._add_check(str(argument).removeprefix("AT_"), flags)
            elif name == "SUBPATTERN":
                group, added, removed, inner = argument
                self._add_group(group, inner, _compiler._combine_flags(flags, added, removed), is_optional)
            elif name == "BRANCH":
                self._add_branches(argument[1], flags)
            elif name in ("MAX_REPEAT", "MIN_REPEAT"):
                least, most, inner = argument
                most = UNBOUNDED if most == _parser.MAXREPEAT else most
                self._add_repeat(least, most, inner, flags, name == "MIN_REPEAT")
            else:
                raise NotImplementedError("back-references, look-around and possessive patterns are not compiled")

    def _step(self, step: Step) -> Step:
        self._steps.append(step)
        return step

    def _chars(self, item: Any, flags: int) -> CharSet:
        if str(item[0]) == "LITERAL" and not flags & re.IGNORECASE:
            return of_characters(chr(item[1]))
        if (key := (repr(item), flags)) not in _sets:
            state = _parser.State()
            state.flags = flags
            runs = (_parser.MAX_REPEAT, (1, _parser.MAXREPEAT, _parser.SubPattern(state, [item])))
            _sets[key] = of_runs(_compiler.compile(_parser.SubPattern(state, [runs])))
        return _sets[key]

    def _add_check(self, name: str, flags: int) -> None:
        if flags & re.MULTILINE and name in ("BEGINNING", "END"):
            name += "_LINE"
        word = self._chars(_parser.parse(r"\w")[0], flags & ~re.IGNORECASE) if "BOUNDARY" in name else None
        self._step(Step("check", "BEGINNING_STRING" if name == "BEGINNING" else name, word))

    def _add_group(self, group: int | None, inner: Any, flags: int, is_optional: bool) -> None:
        for side in (0, 1):
            if group:
                self._step(Step("mark")).target = 2 * group + side
                self._optional.update([group] if is_optional else [])
            if not side:
                self._add(inner, flags, is_optional)

    def _add_branches(self, branches: Sequence[Any], flags: int) -> None:
        jumps = []
        for branch in branches[:-1]:
            fork = self._step(Step("fork"))
            self._add(branch, flags, True)
            jumps.append(self._step(Step("jump")))
            fork.choice = len(self._steps)
        self._add(branches[-1], flags, True)
        for jump in jumps:
            jump.target = len(self._steps)

    def _add_repeat(self, least: int, most: int, inner: Any, flags: int, is_lazy: bool) -> None:
        if len(inner) == 1 and str(inner[0][0]) in _ONE_CHARACTER:
            self._step(Step("run", "", self._chars(inner[0], flags), least, most)).is_lazy = is_lazy and least != most
            return
        if not inner.getwidth()[0] and (least, most) != (0, 1):
            raise NotImplementedError("repeating a group that may match nothing is not compiled")
        for _ in range(least):
            self._add(inner, flags, True)
        forks = []
        for _ in range(1 if most == UNBOUNDED else most - least):
            start, fork = len(self._steps), self._step(Step("fork"))
            forks.append(self._step(Step("jump")) if is_lazy else fork)
            fork.choice = len(self._steps)
            self._add(inner, flags, True)
            if most == UNBOUNDED:
                self._step(Step("jump")).target = start
        for fork in forks:
            setattr(fork, "target" if is_lazy else "choice", len(self._steps))

    def _first_chars(self, state: int, is_checked: bool, seen: set[Any]) -> tuple[list[tuple[int, int]], set[str]]:
        """The characters that can be consumed first, and whether it can match "always" or "maybe" without any."""
        step = self._steps[state]
        if (state, is_checked) in seen or step.op == "done":
            return [], {"maybe" if is_checked else "always"} if step.op == "done" else set()
        seen.add((state, is_checked))
        if step.op == "text" or (step.op == "check" and step.text.startswith("END")):
            return list(of_characters(step.text[0] if step.op == "text" else "\n").ranges), set()
        ranges = list(step.chars.ranges) if step.op == "run" else []
        ends: set[str] = set()
        following = {"jump": [step.target], "fork": [state + 1, step.choice]}.get(step.op, [state + 1])
        for other in following if step.op != "run" or not step.least else []:
            more, more_ends = self._first_chars(other, is_checked or step.op == "check", seen)
            ranges, ends = ranges + more, ends | more_ends
        return ranges, ends

    def _as_run(self) -> CharSet | None:
        """The characters of a pattern that matches exactly their longest stretches."""
        steps = self._steps[:-1]
        runs = [step for step in steps if step.op == "run"]
        if len(runs) != 1 or (runs[0].least, runs[0].most, runs[0].is_lazy) != (1, UNBOUNDED, False) or self.groups:
            return None
        is_implied = all(
            step.text == "BOUNDARY" and step.op == "check" and step.chars is runs[0].chars
            for step in steps
            if step is not runs[0]
        )
        return runs[0].chars if is_implied else None

    def _add_choices(self) -> None:
        for state, step in enumerate(list(self._steps)):
            choice = None
            if step.op == "run" and step.least != step.most:
                ranges, ends = self._first_chars(state + 1, False, set())
                is_final = "always" in ends or (not ends and not step.chars.overlaps(charset(ranges)))
                choice = Step("more", "", step.chars) if step.is_lazy else None if is_final else Step("fewer")
                if choice:
                    choice.target = state + 1
            elif step.op == "mark" and step.target // 2 in self._optional:
                choice = Step("restore")
                choice.target = step.target
            if choice:
                step.choice = len(self._steps)
                self._steps.append(choice)


_sets: dict[tuple[str, int], CharSet] = {}


@cache
def regex_of(pattern: str | re.Pattern[str], flags: int, to_the_end: bool) -> Regex:
    return Regex(re.compile(pattern, flags), to_the_end)


def group_number(regex: Regex, name: Any) -> int:
    """-1 if there is no such group."""
    number = regex.pattern.groupindex.get(name, name)
    return number if type(number) is int and 0 <= number <= regex.groups else -1


def replacement_pieces(regex: Regex, template: str) -> tuple[str | int, ...]:
    """Texts and group numbers. `re` reads the template, by expanding it for groups that hold markers."""
    markers = [chr(_MARKER + number) for number in range(regex.groups + 1)]
    names = {number: f"?P<{name}>" for name, number in regex.pattern.groupindex.items()}
    groups = "".join(f"({names.get(number, '')}{marker})" for number, marker in enumerate(markers) if number)
    match = re.match(f"{markers[0]}(?={groups})", "".join(markers))
    if not match or set(markers) & set(template):
        raise ValueError
    pieces = re.split(f"([{''.join(markers)}])", match.expand(template))
    return tuple(markers.index(piece) if piece in markers else piece for piece in pieces if piece)


def is_ascii_replacement(pieces: tuple[str | int, ...]) -> bool:
    return all(str(piece).isascii() for piece in pieces)
