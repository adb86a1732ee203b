"""Hadoop Streaming's command line."""

from __future__ import annotations

import logging
import os
import pathlib
import re
import shlex
from collections.abc import Sequence

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import UsageError
from sengi.formats.registry import InputFormatLike
from sengi.job import Job
from sengi.options import parse_generic_options
from sengi.streaming.job import streaming_job
from sengi.streaming.programs import split_command

log = logging.getLogger("sengi.streaming")

_LISTS = ("input", "file", "cmdenv", "jobconf", "cacheFile", "cacheArchive")
_ROLES = ("mapper", "combiner", "reducer")
_SINGLES = (
    *("output", *_ROLES, "numReduceTasks", "partitioner", "io"),
    *("inputformat", "outputformat", "inputreader", "libjars", "jt", "mapdebug", "reducedebug"),
)
_FLAGS = ("lazyOutput", "background", "debug", "help", "info")
_WITHOUT_EFFECT = ("libjars", "mapdebug", "reducedebug", "background")
_OLD_GENERIC = {"-dfs": "-fs", "-additionalconfspec": "-conf"}

Options = dict[str, list[str]]


def parse(argv: Sequence[str]) -> tuple[Configuration, Options]:
    """The generic options as settings, and the values of each Streaming option that was given."""
    conf, words = parse_generic_options([_OLD_GENERIC.get(word, word) for word in argv], leave=("-libjars", "-jt"))
    options: Options = {}
    words.reverse()
    while words:
        word = words.pop()
        name = word.removeprefix("-").removeprefix("-")
        if name == word or name not in (*_LISTS, *_SINGLES, *_FLAGS):
            raise UsageError(_unknown(word))
        values = options.setdefault(name, [])
        if name in _FLAGS:
            continue
        if not words or words[-1].startswith("-"):
            raise UsageError(f"{word} needs a value")
        values.append(words.pop())
        while name in _LISTS and words and not words[-1].startswith("-"):
            values.append(words.pop())
    return conf, options


def job_for(conf: Configuration, options: Options) -> Job:
    if missing := [f"-{name}" for name in ("input", "output") if name not in options]:
        raise UsageError(f"give {' and '.join(missing)}; `sengi streaming -help` lists the options")
    single = {name: values[0] for name, values in options.items() if name in _SINGLES}
    if single.get("jt", "local") != "local":
        raise UsageError(f"-jt can only be local; choose where the job runs with -D {properties.FRAMEWORK}")
    for name, values in options.items():
        if name in _WITHOUT_EFFECT:
            log.warning("-%s has no effect in Sengi", name)
        elif name in _SINGLES and len(set(values)) > 1:
            log.warning("-%s is given more than once; as on Hadoop, only the first counts", name)
        if name in _ROLES and _loses_backslash(values[0]):
            log.warning("-%s: a backslash escapes the next character, unlike on Hadoop; put it in '' to keep it", name)

    conf = _with_settings(conf, options, single)
    shipped = options.get("file", [])
    mapper, combiner, reducer = (_as_shipped(single.get(role), shipped) for role in _ROLES)
    return streaming_job(
        conf,
        input=options["input"],
        output=single["output"],
        mapper=mapper,
        combiner=combiner,
        reducer=reducer,
        partitioner=single.get("partitioner"),
        input_format=_input_format(single, conf),
        output_format=single.get("outputformat"),
        env=dict(_assignment("-cmdenv", item) for item in options.get("cmdenv", [])),
    )


def _with_settings(conf: Configuration, options: Options, single: dict[str, str]) -> Configuration:
    """Most options are another way to set a property."""
    conf = conf.copy()
    conf.update(_assignment("-jobconf", item) for item in options.get("jobconf", []))
    conf["mapreduce.input.fileinputformat.inputdir"] = options["input"]
    conf["mapreduce.output.fileoutputformat.outputdir"] = single["output"]
    if "numReduceTasks" in single:
        conf[properties.REDUCES] = single["numReduceTasks"]
    if "lazyOutput" in options:
        conf[properties.LAZY_OUTPUT] = True
    if "io" in single:
        conf.update({f"stream.{side}.{way}": single["io"] for side in ("map", "reduce") for way in ("input", "output")})
    files = [*map(_listable, options.get("file", [])), *options.get("cacheFile", [])]
    for name, items in ((properties.CACHE_FILES, files), (properties.CACHE_ARCHIVES, options.get("cacheArchive"))):
        if items:
            conf[name] = [*conf.get_list(name), *items]
    for item in single.get("inputreader", "").split(",")[1:]:
        name, value = _assignment("-inputreader", item)
        conf[f"stream.recordreader.{name}"] = value
    return conf


def _input_format(single: dict[str, str], conf: Configuration) -> InputFormatLike | None:
    reader = single.get("inputreader", conf.get("stream.recordreader.class", "")).partition(",")[0]
    if not reader:
        given = single.get("inputformat")
        return None if given and given.endswith("StreamInputFormat") else given
    if reader.rpartition(".")[2] not in ("StreamXmlRecordReader", "StreamXmlRecord"):
        raise UsageError(f"Sengi has no record reader {reader}; it has StreamXmlRecordReader")
    from sengi.streaming.xml_records import XmlRecordInput

    return XmlRecordInput


def _assignment(option: str, item: str) -> tuple[str, str]:
    name, equals, value = item.partition("=")
    if not name or not equals:
        raise UsageError(f"{option} has {item!r} where NAME=VALUE belongs")
    return name, value


def _listable(path: str) -> str:
    """A spelling that survives in a comma list."""
    return pathlib.Path(path).absolute().as_uri() if "," in path and os.path.exists(path) else path


def _as_shipped(command: str | None, shipped: Sequence[str]) -> str | None:
    """A command that starts with the path of a shipped file runs the task's copy."""
    words = split_command(command or "")
    if words and os.path.dirname(words[0]) and words[0] in shipped:
        return shlex.join([os.path.basename(words[0]), *words[1:]])
    return command


def _loses_backslash(command: str) -> bool:
    """Other than one before a space or a quote, which no job that worked on Hadoop has."""
    return len(re.findall(r"""\\(?![ '"])""", command)) > "".join(split_command(command)).count("\\")


def _unknown(word: str) -> str:
    if not word.startswith("-"):
        return f"unexpected {word!r}; put quotes around a command that has arguments, as in -mapper 'python map.py'"
    from difflib import get_close_matches

    near = get_close_matches(word, [f"-{name}" for name in (*_LISTS, *_SINGLES, *_FLAGS)], 1)
    return f"there is no option {word}; " + (f"did you mean {near[0]}?" if near else "-help lists them")
