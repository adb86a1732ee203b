"""No split size loses, repeats or reorders a record, in any format that can be split."""

import codecs
import csv
import io
import json
import re
from pathlib import Path
from random import Random

import pyarrow.parquet
import pytest
from format_helpers import CODEC, ENCODING, compressed, in_one_folder, read, records_by_split, values, write
from hypothesis import given
from hypothesis import strategies as st

from sengi import properties
from sengi.formats import lines, pairs, sequence_layout
from sengi.formats.text import TextOutput
from sengi.streaming.xml_records import XmlRecordInput

ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "shift_jis", "utf-16", "utf-32-be"])
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
CHUNK_SIZES = st.sampled_from([4, 7, lines.CHUNK_SIZE])


def at_every_split_size(format, settings=None):
    """The records in the file `in`, once every split size is seen to give the same."""
    whole = read(format, "in", settings)
    for size in range(1, Path("in").stat().st_size + 1):
        assert read(format, "in", settings, size) == whole, f"split size {size}"
    return whole


def save(text, encoding):
    """Write the file `in`, and give the settings that read it. `é` stands for a letter that is not ASCII."""
    Path("in").write_bytes(spelt(text, encoding).encode(encoding))
    return {ENCODING: encoding}


def spelt(text, encoding):
    return text.replace("é", "表") if encoding == "shift_jis" else text  # its second byte is a backslash


@pytest.mark.parametrize("format", ["text", "keyvalue"])
@in_one_folder
@given(st.text("aé\t\n\r", max_size=20), ENCODINGS, CHUNK_SIZES)
def test_lines(monkeypatch, format, text, encoding, chunk_size):
    monkeypatch.setattr(lines, "CHUNK_SIZE", chunk_size)
    found = at_every_split_size(format, save(text, encoding))
    expected = spelt(text, encoding).splitlines()
    if format == "text":
        assert values(found) == expected
    else:
        assert found == [line.partition("\t")[::2] for line in expected]


@in_one_folder
@given(st.text("ab|\n", max_size=20), st.sampled_from(["|", "ab", "aa", "aba", "\n\n"]), CHUNK_SIZES)
def test_lines_with_their_own_delimiter(monkeypatch, text, delimiter, chunk_size):
    monkeypatch.setattr(lines, "CHUNK_SIZE", chunk_size)
    found = at_every_split_size("text", {**save(text, "utf-8"), properties.RECORD_DELIMITER: delimiter})
    *records, last = text.split(delimiter)
    assert values(found) == records + [last] * bool(last)


@in_one_folder
@given(st.text("aé\n\r", max_size=20), st.booleans())
def test_keys_are_byte_offsets(text, marked):
    data = codecs.BOM_UTF8 * marked + text.encode()
    Path("in").write_bytes(data)
    starts = [found.start() for found in re.compile(rb"[^\r\n]*(\r\n?|\n)|[^\r\n]+").finditer(data, 3 * marked)]
    assert [offset for offset, _ in at_every_split_size("text")] == starts


@in_one_folder
@given(st.lists(st.none() | st.integers(0, 99) | st.text("é\n", max_size=2), max_size=5), ENDINGS, ENCODINGS)
def test_json_lines(documents, ending, encoding):
    text = ending.join(json.dumps(document, ensure_ascii=False) for document in documents)
    found = at_every_split_size("jsonl", save(text, encoding))
    assert values(found) == [json.loads(line) for line in spelt(text, encoding).splitlines()]


FIELDS = st.text('é,;"\\\n\r', max_size=3)
DIALECTS = [
    ({}, {}),
    ({"delimiter": ";"}, {"delimiter": ";", "quoting": csv.QUOTE_ALL}),
    ({"escape": "\\"}, {"escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL}),
]


@in_one_folder
@given(st.lists(st.tuples(FIELDS, FIELDS), max_size=3), st.sampled_from(DIALECTS), ENDINGS, ENCODINGS, CHUNK_SIZES)
def test_csv(monkeypatch, rows, dialect, ending, encoding, chunk_size):
    monkeypatch.setattr(lines, "CHUNK_SIZE", chunk_size)
    rows = [("a", "b\nc"), *((spelt(first, encoding), "x" + spelt(second, encoding)) for first, second in rows)]
    text = ""
    for row in rows:
        csv.writer(line := io.StringIO(), **dialect[1]).writerow(row)
        text += line.getvalue().removesuffix("\r\n") + ending
    settings = save(text, encoding) | {f"sengi.input.csv.{name}": mark for name, mark in dialect[0].items()}
    assert values(at_every_split_size("csv", settings)) == [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def test_csv_with_quotes_in_the_middle_of_fields():
    Path("in").write_text('a,b\n5" disk,x\n"one\n""two"",\nthree",6"\n"",""""\n')
    expected = [["a", "b"], ['5" disk', "x"], ['one\n"two",\nthree', '6"'], ["", '"']]
    assert values(at_every_split_size("csv", {"sengi.input.csv.header": False})) == expected
    assert len(records_by_split("csv", "in", size=8)) > 2


@in_one_folder
@given(st.lists(st.tuples(st.text("aé\ufeff", max_size=3), st.text("aé\t", max_size=3)), max_size=4))
def test_written_text(written):
    write("text", "in", written)
    assert at_every_split_size(TextOutput().reader()) == written


@in_one_folder
@given(st.lists(st.sampled_from(["<p></p>", "<p>é\r\n</p>", "<p>p><</p>", "</p>", "<", "\n"]), max_size=5))
def test_xml_records(pieces):
    Path("in").write_bytes("".join(pieces).encode())
    found = at_every_split_size(XmlRecordInput, {"stream.recordreader.begin": "<p>", "stream.recordreader.end": "</p>"})
    assert [key.decode() for key, _ in found] == [piece for piece in pieces if piece.startswith("<p>")]


def some_pairs():
    random = Random(1)
    return [(number, random.choice([b"\xff" * 20, b"", random.randbytes(9)])) for number in range(25)]


@pytest.mark.parametrize("kind", ["none", "record", "block"])
def test_sequence_files(monkeypatch, kind):
    monkeypatch.setattr(sequence_layout, "_RECORD_BATCH", 100)
    monkeypatch.setattr(sequence_layout, "_BLOCK_BATCH", 100)
    monkeypatch.setattr(sequence_layout, "_SEARCH_SIZE", 64)
    write("sequencefile", "in", some_pairs(), compressed(kind, "snappy"))
    assert at_every_split_size("sequencefile") == some_pairs()
    assert at_every_split_size("sequencefile", {sequence_layout.MAX_SIZE: 70 + 30 * (kind == "block")}) == some_pairs()
    assert read("sequencefile-text", "in", size=100) == [(str(key), value.hex(" ")) for key, value in some_pairs()]
    assert sum(map(bool, records_by_split("sequencefile", "in", size=100))) > 3


@pytest.mark.parametrize("settings", [{}, {CODEC: "lz4"}])
def test_pairs(monkeypatch, settings):
    monkeypatch.setattr(pairs, "_BLOCK_SIZE", 50)
    write("pairs", "in", some_pairs(), settings)
    assert at_every_split_size("pairs") == some_pairs()
    assert sum(map(bool, records_by_split("pairs", "in", size=100))) > 3


@in_one_folder
@given(st.integers(0, 30), st.integers(1, 9), st.integers(20, 400), st.booleans())
def test_parquet(count, group_size, split_size, dictionary):
    table = pyarrow.table({"n": pyarrow.array(range(count), "int64")})
    pyarrow.parquet.write_table(table, "in", row_group_size=group_size, use_dictionary=dictionary)
    assert read("parquet", "in", size=split_size) == [(number, {"n": number}) for number in range(count)]
