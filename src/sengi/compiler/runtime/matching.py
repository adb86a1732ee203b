"""The backtracking matcher. Each step of a pattern becomes a piece of code of its own."""

import re
from collections.abc import Iterator
from typing import Any

from sengi.compiler.primitives import Bail, go_to, routine, run_states, stack_space
from sengi.compiler.runtime.memory import allocate
from sengi.compiler.runtime.patterns import UNBOUNDED, Regex, Step
from sengi.compiler.runtime.text import (
    Text,
    address_of_character,
    character_before,
    character_size,
    find_member,
    find_near_member,
    find_text,
    is_at,
    is_member,
    narrow_members,
    view,
)
from sengi.compiler.words import load8, load64, smaller, store64

IS_NATIVE = True

_CHOICE_SIZE, _MOST_CHOICES = 24, 1024
_NEWLINE = 10
_EMPTY_HAS_NON_BOUNDARY = bool(re.match(r"\B", ""))


def new_marks(regex: Regex) -> int:
    """Room for the addresses at which each group starts and ends."""
    return allocate(16 * (regex.groups + 1))


@routine
def match_at(regex: Regex, text: Text, start: int, marks: int, refused_end: int) -> bool:
    """A group that took no part starts at 0."""
    for group in regex.optional:
        store64(marks + 16 * group, 0)
    # A choice is its state, a position and one more word. The first word here is where the next choice goes.
    choices = stack_space(8 + (_CHOICE_SIZE * _MOST_CHOICES if regex.choices else 0))
    store64(choices, choices + 8)
    back = len(regex.steps) - 1

    def offer(state: int, at: int, word: int) -> None:
        top = load64(choices)
        if top == choices + 8 + _CHOICE_SIZE * _MOST_CHOICES:
            raise Bail
        for place, value in ((0, state), (8, at), (16, word)):
            store64(top + place, value)
        store64(choices, top + _CHOICE_SIZE)

    def take(machine: Any, state: int, at: int) -> int:
        step = regex.steps[state]
        if step.op == "back":
            top = load64(choices) - _CHOICE_SIZE
            if not regex.choices or top < choices + 8:
                return -1
            store64(choices, top)
            go_to(machine, load64(top), load64(top + 8), regex.choices)

        def need(condition: bool) -> None:
            if not condition:
                go_to(machine, back, 0)

        if step.op == "done":
            need(at != refused_end)
            return at
        if step.op == "mark":
            if step.choice:
                offer(step.choice, at, load64(marks + 8 * step.target))
            store64(marks + 8 * step.target, at)
        elif step.op == "restore":
            store64(marks + 8 * step.target, load64(load64(choices) + 16))
            need(False)
        elif step.op == "fork":
            offer(step.choice, at, 0)
        else:
            at = _advance(step, state, text, at, load64(choices) + 16, offer, need)
        go_to(machine, step.target if step.op in ("jump", "fewer", "more") else state + 1, at)

    end = run_states(take, len(regex.steps), start)
    store64(marks, start)
    store64(marks + 8, end)
    return bool(end >= 0)


def _advance(step: Any, state: int, text: Text, at: int, noted: int, offer: Any, need: Any) -> int:
    """The position after a step. `noted` is the address of the word of the choice that was last taken up."""
    if step.op == "text":
        need(at + step.text.size <= text.end() and is_at(at, step.text))
        at += step.text.size
    elif step.op == "check":
        need(_holds(step, text, at))
    elif step.op == "fewer":
        at = character_before(at, text.narrow)
        if at > load64(noted):
            offer(state, at, load64(noted))
    elif step.op == "more":
        need(at < load64(noted) and is_member(step.chars, at, text.narrow))
        at += character_size(at, text.narrow)
        offer(state, at, load64(noted))
    elif step.op == "run":
        return _run(step, text, at, offer, need)
    return at


def _run(step: Any, text: Text, at: int, offer: Any, need: Any) -> int:
    end = text.end()
    if step.least == step.most == 1:
        need(at < end and is_member(step.chars, at, text.narrow))
        return at + character_size(at, text.narrow)
    if step.least == step.most <= 16 and text.narrow:
        need(at + step.least <= end and not narrow_members(step.chars.others, at, 16) & (1 << step.least) - 1)
        return at + step.least  # type: ignore[no-any-return]
    limit = end if step.most == UNBOUNDED else address_of_character(view(text, at, end), step.most)
    needed = at
    if step.least:  # the start of the last character that must be there, then its end
        needed = at if step.least == 1 else address_of_character(view(text, at, end), step.least - 1)
        needed += character_size(needed, text.narrow)
    find = find_member if step.most == UNBOUNDED and step.chars.others.only_byte >= 0 else find_near_member
    stop = find(step.chars.others, at, smaller(needed, end) if step.is_lazy else limit, text.narrow)
    need(stop >= needed)
    if step.is_lazy:
        offer(step.choice, stop, limit)
    elif step.choice and stop > needed:
        offer(step.choice, stop, needed)
    return stop


def _holds(step: Step, text: Text, at: int) -> bool:
    is_first, is_last = at == text.address, at == text.end()
    if step.text.startswith("BEGINNING"):
        return is_first or (step.text == "BEGINNING_LINE" and load8(at - 1) == _NEWLINE)
    if step.text.startswith("END"):
        is_near = step.text == "END_LINE" or (step.text == "END" and at + 1 == text.end())
        return is_last or (is_near and load8(at) == _NEWLINE)
    if not text.size:
        return step.text == "NON_BOUNDARY" and _EMPTY_HAS_NON_BOUNDARY
    after_word = not is_first and is_member(step.chars, character_before(at, text.narrow), text.narrow)
    before_word = not is_last and is_member(step.chars, at, text.narrow)
    return (after_word != before_word) == (step.text == "BOUNDARY")


def search_from(regex: Regex, text: Text, at: int, marks: int, refused_end: int) -> bool:
    if regex.is_anchored:
        return at == text.address and match_at(regex, text, at, marks, refused_end)
    while True:
        if regex.prefix:
            at = find_text(regex.prefix, at, text.end())  # type: ignore[arg-type]
            if at < 0:
                return False
        elif not regex.may_be_empty:
            at = find_member(regex.first_chars, at, text.end(), text.narrow)
            if at == text.end():
                return False
        if match_at(regex, text, at, marks, refused_end):
            return True
        if at == text.end():
            return False
        at += character_size(at, text.narrow)


def successive(regex: Regex, text: Text, marks: int) -> Iterator[tuple[int, int]]:
    """Where each match starts and ends. An empty match is not followed by another in the same place."""
    at, refused_end = text.address, -1
    while search_from(regex, text, at, marks, refused_end):
        start, at = load64(marks), load64(marks + 8)
        refused_end = at if start == at else -1
        yield start, at
