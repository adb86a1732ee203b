import gzip
import zipfile
from pathlib import Path

import pytest
from format_helpers import ENCODING, in_one_folder, read, read_bytes, values, write, write_and_read_back
from hypothesis import given
from hypothesis import strategies as st

from sengi import ConfigurationError, Descending, Input, Job, JobFailed
from sengi.errors import InputError
from sengi.formats.csv import CsvInput

ROWS = [{"name": "Zoë", "city": "Oslo"}, {"name": "Li", "city": "St Ives"}]


def reading(**settings):
    return {f"sengi.input.csv.{name}": value for name, value in settings.items()}


def writing(**settings):
    return {f"sengi.output.csv.{name}": value for name, value in settings.items()}


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("name,city\nZoë,Oslo\nLi,St Ives", {}),
        ("\ufeffname,city\r\nZoë,Oslo\r\nLi,St Ives\r\n", {}),
        ('\ufeff"name","city"\r"Zoë","Oslo"\r"Li","St Ives"\r', {}),
        ("\nname,city\n\nZoë,Oslo\n,\n  \nLi,St Ives\n,\n", {}),
        ("sep=;\nname;city\nZoë;Oslo\nLi;St Ives\n", reading(delimiter=";")),
        ("name\tcity\nZoë\tOslo\nLi\tSt Ives\n", reading(delimiter="tab")),
        ("name\1city\nZoë\1Oslo\nLi\1St Ives\n", reading(delimiter=r"\001", quote="none")),
        ("name,city\n'Zoë',Oslo\nLi,'St Ives'\n", reading(quote="'")),
        ("name city\nZoë Oslo\nLi St\\ Ives\n", reading(delimiter="space", escape="\\")),
        ('name, city\nZoë, Oslo\nLi, "St Ives"\n', reading(skipinitialspace=True)),
        ("Staff\n\nname,city\nZoë,Oslo\nLi,St Ives\n", reading(skiprows=1)),
    ],
)
def test_dialects(text, settings):
    assert values(read_bytes("csv", text.encode(), settings)) == ROWS


def test_a_spreadsheets_unicode_text():
    data = "name\tcity\r\nZoë\tOslo\r\nLi\tSt Ives\r\n".encode("utf-16")
    assert values(read_bytes("csv", data, {ENCODING: "utf-16", **reading(delimiter="tab")})) == ROWS


def test_keys_are_offsets_and_quoted_line_ends_are_kept():
    data = b'a,b\r\n"1\r\n""2""",3\r\n4,5\r\n'
    assert read_bytes("csv", data) == [(5, {"a": '1\r\n"2"', "b": "3"}), (19, {"a": "4", "b": "5"})]


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\n\n", b"a,b\n"])
def test_a_file_may_have_no_rows(data):
    assert read_bytes("csv", data) == []


def test_a_field_may_be_long():
    assert values(read_bytes("csv", b"a\n" + b"x" * 300_000)) == [{"a": "x" * 300_000}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a;b\n1;2\n", r"line 1: 'a;b' is all one column.*delimiter=';'"),
        (b'"a";"b"\n', r"line 1: .*delimiter=';'"),
        (b"a,a\n1,2\n", "line 1: 2 columns are named 'a'"),
        (b"Title\na,b\n", "line 2: 2 fields, but line 1 has 1.*skiprows"),
        (b'a,b\n"1\n1",2\n3\n', "line 4: 1 field, but line 1 has 2"),
        (b'a,b\n1,2\n3,"cut sho', "line 3: a quoted field does not end"),
        (b"a,b\n1,2\nZo\xeb,3\n", "line 3: .* is not utf-8.*latin-1"),
    ],
)
def test_errors_name_the_line_and_the_cure(data, message):
    with pytest.raises(InputError, match=f"input, {message}"):
        read_bytes("csv", data)


def test_a_workbook_is_refused():
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        archive.writestr("sheet", "")
    with pytest.raises(InputError, match=r"in\.xlsx is a zip archive or a workbook"):
        read("csv", "in.xlsx")


@pytest.mark.parametrize("settings", [{"delimiter": "::"}, {"delimiter": '"'}, {"quote": r"\n"}, {"skiprows": -1}])
def test_unusable_settings_are_named(settings):
    with pytest.raises(ConfigurationError, match=next(iter(reading(**settings)))):
        read_bytes("csv", b"", reading(**settings))


def test_each_file_has_its_own_header(conf):
    Path("a.csv").write_text("city,sold\nOslo,2\n")
    Path("b.csv.gz").write_bytes(gzip.compress(b'sold,city\n3,Oslo\n4,"Paris, TX"\n'))
    Job(
        conf,
        input=["a.csv", "b.csv.gz"],
        output="out",
        mapper=lambda _, row, context: context.write(row["city"], int(row["sold"])),
        reducer=lambda city, counts, context: context.write(None, {"city": city, "sold": sum(counts)}),
        input_format="csv",
        output_format="csv",
    ).run()
    assert Path("out/part-r-00000.csv").read_bytes() == b'city,sold\nOslo,5\n"Paris, TX",4\n'


def test_a_mappers_failure_names_the_line(conf):
    Path("in").write_text('a,b\n"x\ny",1\nz,two\n')
    with pytest.raises(JobFailed, match="in, line 4"):
        Job(conf, input="in", output="out", input_format="csv", mapper=lambda _, row, c: [(int(row["b"]), 1)]).run()


@pytest.mark.parametrize(
    ("pairs", "settings", "expected"),
    [
        ([("a", 1.5), (b"\xff", "x\ry")], {}, b'key,value\na,1.5\n\xff,"x\ry"\n'),
        ([((1, Descending(2)), (None, "x"))], {}, b"key_1,key_2,value_1,value_2\n1,2,,x\n"),
        ([(1, {"a": 2, "b": 3}), (4, {"b": 5})], {}, b"key,a,b\n1,2,3\n4,,5\n"),
        ([(None, ["a", "b"])], writing(header=False, delimiter="tab"), b"a\tb\n"),
    ],
)
def test_columns_that_are_written(pairs, settings, expected):
    assert write("csv", "part", pairs, settings) == expected


def test_a_late_column_is_refused():
    with pytest.raises(ValueError, match=r"adds \['b'\]"):
        write("csv", "part", [(None, {"a": 1}), (None, {"b": 2})])


def test_a_field_that_needs_quotes_is_refused_without_them():
    with pytest.raises(ValueError, match=r"sengi\.output\.csv\.escape"):
        write("csv", "part", [("a,b", 1)], writing(quote="none"))


TEXT = st.text('a ,;"\\\r\n\0é', max_size=4)


@in_one_folder
@given(
    st.lists(st.tuples(TEXT, st.tuples(TEXT, TEXT)), max_size=4),
    st.sampled_from([{}, writing(escape="\\"), writing(quote="none", escape="\\"), writing(delimiter=";")]),
)
def test_output_reads_back(pairs, settings):
    assert write_and_read_back("csv", pairs, settings) == pairs


def test_each_input_may_have_its_own_settings(conf):
    Path("a.csv").write_text("name,size\nZoë,1\n", encoding="utf-8")
    Path("b.csv").write_text("name;size\nZoë;2\n", encoding="cp1252")
    inputs = [Input("a.csv", format="csv"), Input("b.csv", format=CsvInput(delimiter=";", encoding="cp1252"))]
    result = Job(conf, input=inputs, output="out", mapper=lambda _, row, context: [(row["name"], row["size"])]).run()
    assert list(result) == [("Zoë", "1"), ("Zoë", "2")]
    with pytest.raises(ConfigurationError, match="no setting sep; use one of delimiter"):
        CsvInput(sep=";")
