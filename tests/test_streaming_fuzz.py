"""Streaming's parsers give an answer or one of Sengi's own errors, whatever they are given."""

import io
import re
import shlex
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sengi import Configuration, Job
from sengi.errors import ConfigurationError, InputError, SengiError
from sengi.formats.base import Split
from sengi.options import parse_generic_options
from sengi.shuffle import keys
from sengi.streaming.keyfields import COMPARATOR_OPTIONS, PARTITIONER_OPTIONS, KeyFields, partitioned_by
from sengi.streaming.options import job_for, parse
from sengi.streaming.programs import split_command
from sengi.streaming.rawbytes import RawBytesOutput, read_pairs
from sengi.streaming.xml_records import XmlRecordInput

many = settings(max_examples=500)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


def framed(pairs):
    return b"".join(RawBytesOutput(bytes_are_text=False).encode(*pair) for pair in pairs)


@many
@given(st.lists(st.tuples(st.binary(), st.binary())))
def test_rawbytes_come_back_as_they_went(pairs):
    assert list(read_pairs(io.BytesIO(framed(pairs)), 1 << 20, "it")) == pairs


@many
@given(st.lists(st.sampled_from([b"\0\0\0\0", b"\0\0\0\1", b"\0"]) | st.binary(max_size=4)).map(b"".join))
def test_rawbytes_are_read_whole_or_refused(data):
    try:
        pairs = list(read_pairs(io.BytesIO(data), 100, "the output"))
    except InputError as error:
        assert str(error).startswith("the output")
    else:
        assert framed(pairs) == data


SPECS = st.from_regex(r"(-k[0-3](\.[0-3])?[nr]?(,[0-3](\.[0-3])?[nr]?)? ){1,2}", fullmatch=True)


@many
@given(
    SPECS | made_of("-k", "-", " ", "1", "0", "9" * 12, ".", ",", "n", "r", "٣") | st.text(),
    made_of("\t", "a", "-", "1", ".", "é").map(str.encode) | st.binary(),
)
def test_key_specs_work_on_any_key_or_are_refused(options, key):
    conf = Configuration({COMPARATOR_OPTIONS: options, PARTITIONER_OPTIONS: options})
    try:
        order, partitioner = KeyFields.of(conf, COMPARATOR_OPTIONS).order(), partitioned_by(conf).partitioner(False)
    except ConfigurationError as error:
        assert COMPARATOR_OPTIONS in str(error)
    else:
        assert keys.decode(keys.encode(order(key)))[-1] == key
        assert partitioner(key, 7) in range(7)


@many
@given(st.lists(st.from_regex(r"-?[019]{1,22}(\.[019]{0,3})?", fullmatch=True), max_size=8), st.booleans())
def test_numeric_keys_sort_by_value(numbers, is_reversed):
    order = KeyFields.of(
        Configuration({COMPARATOR_OPTIONS: "-nr" if is_reversed else "-n"}), COMPARATOR_OPTIONS
    ).order()
    ordered = sorted(numbers, key=lambda number: keys.encode(order(number.encode())))
    assert list(map(Decimal, ordered)) == sorted(map(Decimal, numbers), reverse=is_reversed)


@many
@given(st.lists(st.text()))
def test_quoted_words_come_back_as_they_were(words):
    assert split_command(shlex.join(words)) == words


OPTIONS = (
    "-input -output -mapper -combiner -reducer -numReduceTasks -file -files -cmdenv -jobconf -cacheFile -partitioner "
    "-inputformat -outputformat -inputreader -io -lazyOutput -jt -libjars -D -conf -dfs --"
)
VALUES = (
    "cat NONE aggregate 0 2 a=b rawbytes typedbytes FieldSelectionMapReduce KeyFieldBasedPartitioner NLineInputFormat "
    "StreamXmlRecordReader StreamXmlRecordReader,begin=(,end=),slowmatch=true mapred.reduce.tasks=x a=${a}${b} "
    "map.output.key.value.fields.spec=1-:x stream.map.output.field.separator="
)
ARGUMENTS = st.sampled_from(VALUES.split()) | made_of(*"a '\"\\|>,=#-\0\udcff") | st.text(max_size=5)


@many
@given(st.lists(st.tuples(st.sampled_from(OPTIONS.split()), ARGUMENTS) | st.tuples(ARGUMENTS), max_size=4))
def test_a_command_line_gives_a_job_or_a_message(groups):
    try:
        job = job_for(*parse(["-input", "in", "-output", "out", *(word for group in groups for word in group)]))
    except SengiError as error:
        assert str(error)
    else:
        assert isinstance(job, Job)
        assert job.output == "out"


@many
@given(made_of("<p>", "</p>", "<", "p>", "x", "\n").map(str.encode))
def test_xml_records_are_those_that_a_pattern_finds(data):
    format = XmlRecordInput()
    format.configure(Configuration({"stream.recordreader.begin": "<p>", "stream.recordreader.end": "</p>"}))
    records = format.read(io.BytesIO(data), Split("in.xml", 0, len(data), len(data)))
    wanted = re.findall(rb"(?s)<p>.*?(?:</p>|\Z)", data)
    if all(record.endswith(b"</p>") for record in wanted):
        assert [key for key, _ in records] == wanted
    else:
        with pytest.raises(InputError, match=r"in\.xml: the record at byte \d+ has no end mark"):
            list(records)


GENERIC = st.sampled_from(["-D", "-conf", "-fs", "-files", "-archives", "-libjars", "--", "-Da=1", "-Db=${a}k"])


@many
@given(st.lists(GENERIC | made_of("-D", "a", "=", "${", "}", "env.", ":-", "\\", "u", "0x", "1", "k", ",", "\0", "é")))
def test_generic_options_and_their_values_parse_or_give_a_message(words):
    try:
        conf, rest = parse_generic_options(words)
        for name in conf:
            for getter in (conf.get_list, conf.get_separator, conf.get_size, conf.get_float, conf.get_bool):
                with suppress(ConfigurationError):
                    getter(name, "")
    except SengiError as error:
        assert str(error)
    else:
        assert set(rest) <= set(words)
