import os
from datetime import date
from decimal import Decimal
from pathlib import Path
from random import Random

import pyarrow.parquet
import pytest
from format_helpers import CODEC, damage, read, read_bytes, values, write, write_and_read_back

from sengi import ConfigurationError, Job, JobFailed, SengiError, properties
from sengi.errors import InputError
from sengi.formats import parquet
from sengi.formats.parquet import COLUMNS, ParquetOutput

ROWS = [
    {"city": "Oslo", "day": date(2024, 1, 2), "price": Decimal("1.50"), "tags": ["a"], "at": {"x": 1.5}},
    {"city": None, "day": date(2024, 1, 3), "price": Decimal("2.25"), "tags": [], "at": None},
]


@pytest.fixture
def table():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), "in.snappy", row_group_size=1)
    return "in.snappy"


def test_rows_are_dictionaries(table):
    assert read("parquet", table) == list(enumerate(ROWS))


def test_columns_can_be_chosen(table):
    assert values(read("parquet", table, {COLUMNS: "city"})) == [{"city": "Oslo"}, {"city": None}]
    with pytest.raises(InputError, match=r"no column 'town'.*city, day"):
        read("parquet", table, {COLUMNS: "town"})


def test_a_job_copies_a_table(table, conf):
    copy = Job(conf, input=table, output="out", input_format="parquet", output_format="parquet", reducers=3).run()
    assert list(copy) == list(enumerate(ROWS))
    assert pyarrow.parquet.read_table("out/part-r-00000.parquet").column_names == ["key", *ROWS[0]]


def test_a_mappers_failure_names_the_row(table, conf):
    with pytest.raises(JobFailed, match=r"in\.snappy, row 1 "):
        Job(conf, input=table, output="out", input_format="parquet", mapper=lambda _, r, c: [(r["tags"][0], 1)]).run()


@pytest.mark.parametrize(
    "pairs", [[], [("a", 1), ("b", None)], [((1, b"x"), (2.5, True))], [(None, {"a": [1]}), (None, {"a": [2, 3]})]]
)
def test_output_reads_back(pairs):
    assert write_and_read_back("parquet", pairs) == pairs


def test_a_value_is_captured_when_it_is_written():
    def pairs():
        items = []
        for number in range(2):
            items.append(number)
            yield number, items

    assert write_and_read_back("parquet", pairs()) == [(0, [0]), (1, [0, 1])]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, "SNAPPY"), ({CODEC: "zstd"}, "ZSTD"), ({properties.OUTPUT_COMPRESS: False}, "UNCOMPRESSED")],
)
def test_compression_is_on_the_inside(settings, expected):
    write("parquet", "part", [(1, 2)], settings)
    assert pyarrow.parquet.read_metadata("part").row_group(0).column(0).compression == expected


def test_a_codec_that_parquet_lacks_is_refused():
    with pytest.raises(ConfigurationError, match="bzip2, but Parquet has"):
        write("parquet", "part", [], {CODEC: "bzip2"})


@pytest.mark.parametrize(
    ("first", "later"), [(1, 1.5), (1, "x"), (None, 1), ([{"a": 1}], [{"b": 1}]), (1, 1 << 70), (1.5, "x")], ids=str
)
def test_a_later_value_is_never_changed_to_fit(monkeypatch, first, later):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 1)
    with pytest.raises(SengiError, match=r"Parquet column 'value'.*pyarrow\.schema"):
        write("parquet", "part", [("a", first), ("b", later)])


@pytest.mark.parametrize("pairs", [[], [("a", None), ("b", 1)]])
def test_a_schema_sets_the_types(pairs):
    schema = pyarrow.schema([("key", "string"), ("value", "int8")])
    assert write_and_read_back(ParquetOutput(schema), pairs) == pairs
    assert pyarrow.parquet.read_schema("part") == schema


def test_the_extra_is_named_when_pyarrow_is_missing(monkeypatch):
    monkeypatch.setattr(parquet, "find_spec", lambda name: None)
    with pytest.raises(SengiError, match=r"\[parquet\]"):
        read_bytes("parquet", b"")


def test_a_cut_file_is_refused(table):
    for size in range(0, os.path.getsize(table), 37):
        with pytest.raises(InputError, match="input"):
            read_bytes("parquet", Path(table).read_bytes()[:size])


def test_a_changed_value_is_noticed():
    data = write("parquet", "part", [("a", 1), ("middle", 2), ("z", 3)], {properties.OUTPUT_COMPRESS: False})
    with pytest.raises(InputError, match=r"input, row group 0: .*checksum"):
        read_bytes("parquet", data.replace(b"middle", b"muddle"))


def test_damage_gives_only_clean_errors(table):
    random, data, refused = Random(1), Path(table).read_bytes(), 0
    for _ in range(200):
        try:
            read_bytes("parquet", damage(data, random))
        except InputError as error:
            assert "input" in str(error)
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(("schema", "count"), [(None, 1), (pyarrow.schema({"key": "string", "value": "int64"}), 3)])
def test_a_part_with_no_rows_is_written_only_if_it_has_columns(schema, count, conf):
    Path("in").write_text("b\n")
    job = {"mapper": lambda _, line, context: context.write(line, 1), "output_format": ParquetOutput(schema)}
    assert list(Job(conf, input="in", output="out", reducers=3, **job).run()) == [("b", 1)]
    assert len(list(Path("out").glob("*.parquet"))) == count
    assert pyarrow.parquet.read_table("out").to_pylist() == [{"key": "b", "value": 1}]
