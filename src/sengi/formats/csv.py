"""Comma-separated values, and their relatives."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain, dropwhile, islice, tee
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.context import Write
from sengi.errors import ConfigurationError, InputError
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split, read_twice
from sengi.formats.csv_dialect import Dialect
from sengi.formats.csv_lines import CsvLines
from sengi.formats.decoding import Decoder
from sengi.formats.lines import Chunk
from sengi.formats.rows import to_pairs, to_row
from sengi.formats.text import undecodable
from sengi.storage import FileStatus

INPUT_PREFIX = "sengi.input.csv."
OUTPUT_PREFIX = "sengi.output.csv."
SKIP_ROWS = INPUT_PREFIX + "skiprows"

_MAX_FIELD = 1 << 24  # characters; also how far a quote that is never closed can run
_DELIMITERS = {"\t": "tab", ";": "';'", "|": "'|'", ",": ",", "\x01": r"'\001'"}  # as typed in a shell

_Row = tuple[int, list[str]]


class CsvInput(InputFormat):
    """The key is the row's byte offset. The value is a dictionary of strings, or a list if there is no header."""

    dialect = Dialect()
    skip_rows = 0
    _settings: Mapping[str, object] = {}
    _checks_encoding = False

    def __init__(self, **settings: object) -> None:
        """`settings` are properties for this input alone, as in `delimiter=";"` or `encoding="cp1252"`."""
        names = {name: INPUT_PREFIX + name for name in Dialect._fields}
        names |= {"skiprows": SKIP_ROWS, "encoding": properties.INPUT_ENCODING, "errors": properties.INPUT_ERRORS}
        if unknown := sorted(settings.keys() - names.keys()):
            raise ConfigurationError(f"CsvInput has no setting {unknown[0]}; use one of {', '.join(names)}")
        self._settings = {names[name]: value for name, value in settings.items()}

    def configure(self, conf: Configuration) -> None:
        conf = conf.copy()
        conf.update(self._settings)
        self.dialect = self.dialect.configured(conf, INPUT_PREFIX)
        self.skip_rows = conf.get_int(SKIP_ROWS, self.skip_rows)
        if self.skip_rows < 0:
            raise ConfigurationError(f"{SKIP_ROWS} is {self.skip_rows}, but must be 0 or more")
        self._decoder = Decoder()
        self._decoder.configure(conf)
        if conf.get_int(properties.SKIP_RECORDS, 0) and self._decoder.errors == "strict":
            self._decoder.errors, self._checks_encoding = "surrogateescape", True  # row by row, so as to skip only some
        self.splittable = self._decoder.splittable and self.dialect.can_follow_quotes

    def splits(self, file: FileStatus, size: int) -> list[Split]:
        """Text's splits, joined where one ends inside quotes. Only reading the file from its start can tell."""
        *others, last = super().splits(file, size)
        splits, start, in_quotes = [], 0, False
        for split in others:
            for chunk in self._decoder.chunks(split):
                in_quotes = self.dialect.ends_in_quotes(self._decoder.decode(split, chunk), in_quotes)
            if not in_quotes:
                splits.append(split._replace(start=start, length=split.end - start))
                start = split.end
        return [*splits, last._replace(start=start, length=last.end - start)]

    def records(self, split: Split) -> Iterator[Pair]:
        if first := self._first_row(split):
            if split.is_pipe:
                raise read_twice(split.path, "csv")
            yield from self._records(split, first, self._decoder.chunks(split))

    def by_line(self, split: Split) -> CsvLines | None:
        is_plain = self.dialect.can_follow_quotes and not self.skips and type(self).records is CsvInput.records
        first = self._first_row(split) if is_plain and not split.is_pipe else None
        return CsvLines(self._decoder, self.dialect, first, partial(self._records, split, first)) if first else None

    def _records(self, split: Split, first: _Row, chunks: Iterable[Chunk]) -> Iterator[Pair]:
        start, names = first
        header, width = self.dialect.header, len(names)
        start += header
        rows: Iterator[_Row] = dropwhile(lambda row: row[0] < start, self._rows(split, chunks))
        if self._checks_encoding:
            if header and (problem := self._encoding_problem(names)):
                raise self._error(split, first[0], problem)
            rows = self._well_encoded(split, rows)
        for offset, fields in self.skips.follow(rows) if self.skips else rows:
            if not (fields and fields[0].strip()) and self._is_blank(fields):
                continue
            if len(fields) != width:
                self.refuse(split, offset, fields, self._wrong_width(split, len(fields), first))
                continue
            yield offset, dict(zip(names, fields)) if header else fields  # noqa: B905 (any keyword slows zip down)

    def locate(self, split: Split, number: int, key: Any) -> str:
        return self.line_at(split, key)

    def line_numbers(self, split: Split, offsets: Iterator[int]) -> Iterator[int]:
        return self._decoder.line_numbers(split, offsets)

    def _well_encoded(self, split: Split, rows: Iterator[_Row]) -> Iterator[_Row]:
        for offset, fields in rows:
            if problem := self._encoding_problem(fields):
                shown = [self._bytes(field).decode(self._decoder.encoding, "backslashreplace") for field in fields]
                self.refuse(split, offset, shown, problem)
            else:
                yield offset, fields

    def _encoding_problem(self, fields: list[str]) -> str:
        try:
            self._bytes("\n".join(fields)).decode(self._decoder.encoding)
        except UnicodeDecodeError as error:
            return undecodable(error)
        return ""

    def _bytes(self, text: str) -> bytes:
        return text.encode(self._decoder.encoding, "surrogateescape")

    def _is_blank(self, fields: list[str]) -> bool:
        return not "".join(fields).strip()  # spreadsheets save an empty row as a run of delimiters

    def _first_row(self, split: Split) -> _Row | None:
        """The file's header if it has one, or else the row that sets the number of fields."""
        whole = split._replace(start=0, length=split.file_size)
        for offset, fields in islice(self._rows(whole, self._decoder.chunks(whole)), self.skip_rows, None):
            is_excel_hint = self.dialect.delimiter.join(fields) == "sep=" + self.dialect.delimiter
            if not is_excel_hint and not self._is_blank(fields):
                self._check_first_row(split, offset, fields)
                return offset, fields
        return None

    def _check_first_row(self, split: Split, offset: int, fields: list[str]) -> None:
        if len(fields) == 1 and (advice := self._other_delimiter(fields[0])):
            raise self._error(split, offset, f"{fields[0][:100]!r} is all one column. {advice}")
        name, count = Counter(fields).most_common(1)[0]
        if self.dialect.header and count > 1:
            problem = (
                f"{count} columns are named {name!r}. Rename them, pass over a title with -D {SKIP_ROWS}=N, "
                f"or read rows as lists with -D {INPUT_PREFIX}header=false"
            )
            raise self._error(split, offset, problem)

    def _rows(self, split: Split, chunks: Iterable[Chunk]) -> Iterator[_Row]:
        """Every row, with the offset of its first line."""
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD))
        lines, ahead = tee(chain.from_iterable(self._lines(split, chunk) for chunk in chunks))
        reader = csv.reader(map(itemgetter(1), ahead), **self.dialect.options())
        for number, (offset, line) in enumerate(lines):
            if number == reader.line_num:  # otherwise the line was part of the row before
                try:
                    yield offset, next(reader)
                except csv.Error as error:
                    raise self._bad_quotes(split, offset, line, error) from None

    def _lines(self, split: Split, chunk: Chunk) -> Iterator[tuple[int, str]]:
        lines = io.StringIO(self._decoder.decode(split, chunk), newline="")
        sizes = map(len, chunk.buffer[chunk.start : chunk.end].splitlines(keepends=True))
        return zip(accumulate(sizes, initial=chunk.offset + chunk.start), lines, strict=False)

    def _other_delimiter(self, text: str) -> str:
        """Advice, if `text` looks divided by some other delimiter."""
        likeliest = max((mark for mark in _DELIMITERS if mark != self.dialect.delimiter), key=text.count)
        if likeliest not in text:
            return ""
        return (
            f"If {likeliest!r} divides the fields, use -D {INPUT_PREFIX}delimiter={_DELIMITERS[likeliest]} "
            f"or, for this input alone, sengi.formats.csv.CsvInput(delimiter={likeliest!r})"
        )

    def _bad_quotes(self, split: Split, offset: int, line: str, error: csv.Error) -> InputError:
        advice = self._other_delimiter(line) or (
            f"Close the quote, and double any inside the field; or set -D {INPUT_PREFIX}escape='\\' "
            f"or -D {INPUT_PREFIX}quote=none, if the file is written that way"
        )
        return self._error(split, offset, f"a quoted field does not end as it should ({error}). {advice}")

    def _wrong_width(self, split: Split, width: int, first: _Row) -> str:
        return (
            f"{width} field{'s' * (width > 1)}, but {self.line_at(split, first[0])} has {len(first[1])}. "
            f"Quote any field that holds {self.dialect.delimiter!r}, pass over a title with -D {SKIP_ROWS}=N, "
            f"or name the file's dialect with -D {INPUT_PREFIX}delimiter, .quote, .escape or .skipinitialspace"
        )

    def _error(self, split: Split, offset: int, problem: str) -> InputError:
        return InputError(f"{split.path}, {self.line_at(split, offset)}: {problem}")


class CsvOutput(OutputFormat):
    """A row for each pair. A part's first pair sets its columns."""

    extension = ".csv"
    dialect = Dialect()

    def configure(self, conf: Configuration) -> None:
        super().configure(conf)
        self.dialect = self.dialect.configured(conf, OUTPUT_PREFIX)

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Write]:
        def put(line: str) -> None:
            stream.write((line[:-2] + "\n").encode("utf-8", "surrogateescape"))

        # Rows end in LF, but the writer is left to end them in CRLF, or it would not quote a field that holds a CR.
        put_row = csv.writer(SimpleNamespace(write=put), **self.dialect.options()).writerow
        names: list[str] = []

        def write(key: Any, value: Any) -> None:
            if not (row := to_row(key, tuple(value) if type(value) is list else value)):
                return
            if not names:
                names.extend(row)
                if self.dialect.header:
                    put_row(names)
            fields = row.values() if list(row) == names else _arranged(row, names)
            if not _AS_THEY_ARE.issuperset(map(type, fields)):
                fields = [item.decode("utf-8", "surrogateescape") if type(item) is bytes else item for item in fields]
            try:
                put_row(fields)
            except csv.Error:
                raise ValueError(
                    f"{row!r:.100} cannot be written without quotes; set {OUTPUT_PREFIX}quote or {OUTPUT_PREFIX}escape"
                ) from None

        yield write

    def reader(self) -> InputFormat:
        return _WrittenCsv(self.dialect)


_AS_THEY_ARE = frozenset((str, int, float))


def _arranged(row: dict[str, Any], names: list[str]) -> Any:
    if extra := [name for name in row if name not in names]:
        raise ValueError(
            f"the CSV part's first pair gave it the columns {names}, and this one adds {extra}. "
            'Give every pair the same columns, with "" where there is nothing, or use output_format="jsonl"'
        )
    return [row.get(name) for name in names]


class _WrittenCsv(CsvInput):
    """Reads parts back as pairs of strings. Their dialect is known, and a row of empty fields is a pair like any."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        super().configure(Configuration({properties.INPUT_ERRORS: "surrogateescape"}))

    def configure(self, conf: Configuration) -> None:
        """The next job's settings describe its other inputs."""

    def records(self, split: Split) -> Iterator[Pair]:
        rows = map(itemgetter(1), super().records(split))
        return to_pairs(rows) if self.dialect.header else ((None, row) for row in rows)

    def locate(self, split: Split, number: int, key: Any) -> str:
        return InputFormat.locate(self, split, number, key)

    def _is_blank(self, fields: list[str]) -> bool:
        return not fields

    def _other_delimiter(self, text: str) -> str:
        return ""
