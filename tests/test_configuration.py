"""`Configuration`, and Hadoop's XML files."""

import pickle
from pathlib import Path

import pytest
from job_helpers import REDUCES, save

from sengi import Configuration, ConfigurationError
from sengi.options import parse_generic_options

XINCLUDE = 'xmlns:xi="http://www.w3.org/2001/XInclude"'


def test_values_are_stored_as_text():
    conf = Configuration({"number": 3, "flag": True, "list": ["a", 2], "path": Path("x")})
    assert dict(conf) == {"number": "3", "flag": "true", "list": "a,2", "path": "x"}
    assert pickle.loads(pickle.dumps(conf)) == conf


def test_a_missing_property_and_a_none_say_what_to_do():
    with pytest.raises(KeyError, match="-D colour=VALUE"):
        Configuration()["colour"]
    with pytest.raises(ConfigurationError, match="del conf"):
        Configuration({"colour": None})


@pytest.mark.parametrize("getter", ["get", "get_int", "get_float", "get_bool", "get_list", "get_size"])
def test_every_getter_has_a_default(getter):
    assert getattr(Configuration(), getter)("absent", 7) == 7


@pytest.mark.parametrize(
    ("getter", "text", "value"),
    [
        ("get", " a ", " a "),
        ("get_int", " 010 ", 10),
        ("get_int", "-0x1F", -31),
        ("get_float", "1e3", 1000.0),
        ("get_bool", " TRUE", True),
        ("get_bool", "no", False),
        ("get_list", "a, b\n c,,", ["a", "b", "c"]),
        ("get_list", "", []),
        ("get_size", "2K", 2048),
        ("get_separator", r"\t\x01\001\u00e9\\\d", "\t\x01\x01é\\\\d"),
    ],
)
def test_typed_getters(getter, text, value):
    assert getattr(Configuration({"x": text}), getter)("x", None) == value


@pytest.mark.parametrize(
    ("getter", "text"),
    [
        *(("get_int", text) for text in ("", "1.0", "1_0", "1k", "٣")),
        ("get_float", "1,5"),
        ("get_bool", "maybe"),
        ("get_size", ""),
        ("get_size", "1.5g"),
    ],
)
def test_a_bad_value_is_an_error_and_not_the_default(getter, text):
    with pytest.raises(ConfigurationError, match=f"x is {text!r}, but must be"):
        getattr(Configuration({"x": text}), getter)("x", 1)


def test_a_deprecated_name_is_the_same_setting():
    conf = Configuration({REDUCES: 1})
    conf["mapred.reduce.tasks"] = 2
    assert dict(conf) == {REDUCES: "2"}
    del conf["mapred.reduce.tasks"]
    assert REDUCES not in conf


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("${a}/${b}", "1/1+1"),
        ("${n${a}}", "nested"),
        ("${unknown} ${a}", "${unknown} 1"),
        ("${x}:more", "${x}:more"),
        ("${mapred.reduce.tasks}", "4"),
        ("${env.SET} ${env.UNSET}", "yes ${env.UNSET}"),
        ("${env.EMPTY:-d} <${env.EMPTY-d}> ${env.UNSET-d}", "d <> d"),
    ],
)
def test_references(text, expanded, monkeypatch):
    monkeypatch.setenv("SET", "yes")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.delenv("UNSET", raising=False)
    assert Configuration({"a": 1, "b": "${a}+${a}", "n1": "nested", REDUCES: 4, "x": text})["x"] == expanded


def test_references_expand_on_each_read_and_in_copies_and_defaults():
    conf = Configuration({"base": "old", "path": "${base}/x"})
    copy = conf.copy()
    copy["base"] = "new"
    assert (conf["path"], copy["path"], copy.get("absent", "${base}")) == ("old/x", "new/x", "new")


@pytest.mark.parametrize(
    "values",
    [{"a": "${b}", "b": "${a}"}, {"a": "${0}"} | {str(n): f"${{{n + 1}}}" * 10 for n in range(9)} | {"9": "ha"}],
)
def test_a_cycle_or_an_expansion_bomb_is_an_error(values):
    with pytest.raises(ConfigurationError, match="the references in a never end"):
        Configuration(values)["a"]


def load(*texts, more=()):
    argv = list(more)
    for number, text in enumerate(texts):
        save(f"conf/{number}.xml", f"<configuration {XINCLUDE}>{text}</configuration>")
        argv += ["-conf", f"conf/{number}.xml"]
    return dict(parse_generic_options(argv)[0])


def test_xml_properties_as_elements_attributes_and_inclusions():
    save("conf/more.xml", '<configuration><property name="c" value="é"/></configuration>')
    text = "<property><name> a </name><value> 1 </value></property><property><name>b</name><value/></property>"
    assert load(text + '<xi:include href="more.xml"/>') == {"a": " 1 ", "b": "", "c": "é"}


def test_later_files_win_unless_final_and_d_beats_all():
    first = '<property name="a" value="1"/><property name="mapred.reduce.tasks" value="1" final="true"/>'
    second = f'<property name="a" value="2"/><property name="{REDUCES}" value="2"/>'
    assert load(first, second) == {"a": "2", REDUCES: "1"}
    assert load(first, second, more=["-Da=3", f"-D{REDUCES}=3"]) == {"a": "3", REDUCES: "3"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_xml_as_windows_saves_it_and_by_uri(encoding):
    path = Path("my site.xml").absolute()
    path.write_text('<configuration>\r\n<property name="a" value="é"/></configuration>', encoding)
    assert parse_generic_options(["-conf", path.as_uri()])[0]["a"] == "é"


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BAD_XML = {
    "No such file": None,
    "line 2": "<configuration>\n<property></configuration>",
    "needs <configuration>": "<settings/>",
    "property number 1 needs a <name>": "<configuration><property><value>1</value></property></configuration>",
    "over the limit of 4 MiB": f"<configuration>{' ' * (4 << 20)}</configuration>",
    "amplification": f'<!DOCTYPE c [<!ENTITY e0 "ha">{LAUGHS}]><configuration>&e9;</configuration>',
    "recursive include": f'<configuration {XINCLUDE}><xi:include href="bad.xml"/></configuration>',
}


@pytest.mark.parametrize("message", BAD_XML)
def test_a_bad_file_is_named(message):
    if BAD_XML[message]:
        save("bad.xml", BAD_XML[message])
    with pytest.raises(ConfigurationError, match=f"bad.xml.*{message}"):
        parse_generic_options(["-conf", "bad.xml"])
