"""`csv.reader` over a list or a `StringIO`, in which each line is one well-formed row. Anything else bails out."""

import csv
import io
from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Bail, Record, known, per_task, refuse, replaces, routine
from sengi.compiler.runtime.charsets import of_characters
from sengi.compiler.runtime.functions import Cursor
from sengi.compiler.runtime.lists import List, new_list
from sengi.compiler.runtime.memory import allocate
from sengi.compiler.runtime.strings import replace
from sengi.compiler.runtime.text import Text, find_member, view
from sengi.compiler.words import load8, load64, store64

IS_NATIVE = True

_LINE_ENDS = of_characters("\r\n")


class _Reader(Cursor):
    stands_for: ClassVar[type] = type(csv.reader([]))
    lines: List
    place: int
    """The address of the next line's index."""
    delimiter: Any
    quote: Any

    def __iter__(self) -> Iterator[List]:
        while load64(self.place) < len(self.lines):
            store64(self.place, load64(self.place) + 1)
            yield _row(self.lines.at(load64(self.place) - 1), self.delimiter, self.quote)


class _File(Record):
    stands_for: ClassVar[type] = io.StringIO
    lines: List
    place: int


@replaces("_io.StringIO")
def file_of(text: str, /) -> _File:
    lines = new_list()
    if text:
        lines.push(text)
    return _opened(lines)


def _opened(lines: List) -> _File:
    store64(place := allocate(8), 0)
    return _File(lines, place)


@replaces("_csv.reader")
def reader(source: Any, /, *, delimiter: str = ",", quotechar: str = '"') -> _Reader:
    both = delimiter + quotechar
    if (
        not known(both)
        or not (len(delimiter) == len(quotechar) == 1 and both.isascii())
        or len(set(both + "\r\n\0")) < 5
    ):
        refuse("csv.reader is compiled for a fixed ASCII delimiter and quote")
    file = source if isinstance(source, _File) else _opened(source)
    return _Reader(file.lines, file.place, of_characters(delimiter), of_characters(quotechar))


def _row(line: str, delimiter: Any, quote: Any) -> List:
    text: Any = line.removesuffix("\n")
    fields, at, end = new_list(), text.address, text.end()
    if text.size > per_task(csv.field_size_limit) or find_member(_LINE_ENDS, at, end, True) < end:
        raise Bail
    while text.size and at <= end:
        if at < end and load8(at) == quote.only_byte:
            field, at = _quoted(text, at + 1, quote)
            if at < end and load8(at) != delimiter.only_byte:
                raise Bail
        else:
            field = view(text, at, find_member(delimiter, at, end, True))
            at = field.end()
        fields.push(field)
        at += 1
    return fields


def _quoted(text: Text, start: int, quote: Any) -> tuple[Text, int]:
    """A field, and the address after its closing quote."""
    at, is_doubled = start, False
    while True:
        at = find_member(quote, at, text.end(), True)
        if at == text.end():
            raise Bail
        if at + 1 == text.end() or load8(at + 1) != quote.only_byte:
            break
        at, is_doubled = at + 2, True
    field = view(text, start, at)
    return _undoubled(field, chr(quote.only_byte)) if is_doubled else field, at + 1


@routine
def _undoubled(field: Text, quote: Any) -> Any:
    return replace(field, quote * 2, quote)
