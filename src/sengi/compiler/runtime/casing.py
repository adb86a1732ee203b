"""Upper and lower case, tests such as `isalpha`, and `translate`."""

from typing import Any

from sengi.compiler.guards import MISSING
from sengi.compiler.kinds import translations
from sengi.compiler.primitives import constant_address, derive, is_outside, method, refuse, routine
from sengi.compiler.runtime.asking import ask
from sengi.compiler.runtime.charsets import against_case, case_table, hard_to_case, of_characters, passing
from sengi.compiler.runtime.memory import allocate, append, low_bits
from sengi.compiler.runtime.strings import built_from, without
from sengi.compiler.runtime.text import HAS_AVX2, Text, character_size, find_member, is_ascii, is_member, like
from sengi.compiler.vectors import copy_adding, range_mask
from sengi.compiler.words import below, choose, load8, load16, smaller, store8, store16, trailing_zeros

IS_NATIVE = True


@method(str, bytes)
def lower(text: Text) -> Any:
    return _converted(text, "lower", ord("A"), 32)


@method(str, bytes)
def upper(text: Text) -> Any:
    return _converted(text, "upper", ord("a"), -32)


@method(str)
def casefold(text: Text) -> Any:
    return lower(text) if _is_plain(text) else ask(("str",), "casefold", text)


@method(str, bytes)
def capitalize(text: Text) -> Any:
    return _capitalized(text, smaller(text.size, 1)) if _is_plain(text) else ask(("str",), "capitalize", text)


@method(str, bytes)
def title(text: Text) -> Any:
    return _capitalized(text, text.size) if _is_plain(text) else ask(("str",), "title", text)


def _is_plain(text: Text) -> bool:
    return text.narrow or is_ascii(text.address, text.end())


def _capitalized(text: Text, size: int) -> Any:
    """ASCII in lower case, but for the first of each run of letters among its first `size` bytes."""
    result, follows_letter = lower(like(text, text.address, text.size, True)), False
    for at in range(result.address, result.address + size):
        is_letter = below(load8(at) - ord("a"), 26)
        store8(at, load8(at) - choose(is_letter & (not follows_letter), 32, 0))
        follows_letter = is_letter
    return result


def _converted(text: Text, name: str, first: int, step: int) -> Any:
    result, done = like(text, allocate(text.size), text.size, text.narrow), 0
    while True:
        for _ in range(2):  # so that lines of about 64 bytes need no branch that is hard to predict
            copy_adding(result.address + done, text.address + done, first, first + 25, step)
            done += 64
        if done >= text.size:
            break
    return result if text.narrow else _convert_others(text, result, name)


@routine
def _convert_others(text: Text, result: Text, name: str) -> Any:
    if find_member(hard_to_case(name), text.address, text.end(), False) < text.end():
        return ask(("str",), name, text)
    table, done = constant_address(case_table(name)), 0
    while done < text.size:
        leads = range_mask(text.address + done, 0xC0, 0xDF) & low_bits(text.size - done)
        while leads:
            place = done + trailing_zeros(leads)
            pair = load16(text.address + place)
            store16(result.address + place, load16(table + 2 * ((pair & 0x1F) << 6 | pair >> 8 & 0x3F)))
            leads &= leads - 1
        done += 64
    return result


def _has_any(text: Text, chars: Any) -> bool:
    return find_member(chars, text.address, text.end(), text.narrow) < text.end()


def _register_test(name: str, *kinds: type) -> None:
    @method(*kinds, name=name)
    def test(text: Text) -> bool:
        chars = passing(type(text), name)
        if not text.size or not is_member(chars, text.address, text.narrow):
            return False
        return text.size == character_size(text.address, text.narrow) or not _has_any(text, chars.others)


def _register_case_test(name: str) -> None:
    @method(str, bytes, name=name)
    def test(text: Text) -> bool:
        return not _has_any(text, against_case(type(text), name)) and _has_any(text, passing(type(text), name))


for _name in ("isalpha", "isalnum", "isdigit", "isspace"):
    _register_test(_name, str, bytes)
for _name in ("isdecimal", "isnumeric"):
    _register_test(_name, str)
for _name in ("islower", "isupper"):
    _register_case_test(_name)


@method(str)
def translate(text: Text, table: Any, /) -> Text:
    changes = derive(translations, table) if is_outside(table) else MISSING
    if changes is MISSING:
        refuse("translate is compiled for a table from str.maketrans, with at most 32 different replacements")
    changed = of_characters("".join(changes[0]))
    if HAS_AVX2 and changes[1] == ("",) and text.narrow:
        return without(changed, text)
    narrow = text.narrow & "".join(changes[1]).isascii()
    start, done = allocate(0), text.address
    while (at := find_member(changed, done, text.end(), text.narrow)) < text.end():
        append(done, at - done)
        for number in range(len(changes[0])):
            if changes[1][number] and is_member(of_characters(changes[0][number]), at, text.narrow):
                append(changes[1][number].address, changes[1][number].size)
        done = at + character_size(at, text.narrow)
    append(done, text.end() - done)
    return built_from(text, start, narrow)
