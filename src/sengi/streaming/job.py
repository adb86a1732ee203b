"""From Streaming's options and Java class names to a `Job`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.context import Write
from sengi.errors import ConfigurationError
from sengi.formats import registry
from sengi.formats.base import InputFormat, OutputFormat
from sengi.formats.registry import InputFormatLike, OutputFormatLike
from sengi.formats.text import TextInput, TextOutput
from sengi.job import Job, Path
from sengi.model import Mapper, Reducer
from sengi.streaming import keyfields
from sengi.streaming.command import Command
from sengi.streaming.inputs import undecoded
from sengi.streaming.keyfields import KeyFields, ReadsOrdered, WritesOrdered
from sengi.streaming.protocols import RAW_BYTES, TEXT, protocol_of
from sengi.tasks.plan import StepLike

log = logging.getLogger("sengi.streaming")

_COMPARATOR = "mapreduce.job.output.key.comparator.class"


def streaming_job(
    conf: Mapping[str, Any] | None = None,
    *,
    input: Path | Sequence[Path],
    output: Path,
    mapper: str | None = None,
    combiner: str | None = None,
    reducer: str | None = None,
    partitioner: str | None = None,
    input_format: InputFormatLike | None = None,
    output_format: OutputFormatLike | None = None,
    env: Mapping[str, str] | None = None,
) -> Job:
    """The job that `sengi streaming` runs for the options of these names. `env` is `-cmdenv`."""
    conf = Configuration(conf)
    conf[properties.NEW_API] = False
    if reducer == "NONE":
        conf[properties.REDUCES] = 0
    if not conf.get_int(properties.REDUCES, 1):
        combiner = reducer = None
    elif reducer and _is_aggregate(reducer):
        combiner = None
    source = undecoded(registry.input_format(input_format, conf))
    sorted_by = _sorted_by(conf)
    order = sorted_by.order() if sorted_by else None
    by_fields = _partitioner(partitioner or conf.get("mapred.partitioner.class"), conf)

    def step(role: str, given: str | None) -> StepLike:
        made = _java_step(given, role, conf, source) or Command(given or "", env)
        if isinstance(made, Command):
            made.order = order
        elif order:
            made = made if role == "mapper" else ReadsOrdered(made)
            made = made if role == "reducer" else WritesOrdered(made, order)
        return made

    first = step("mapper", mapper)
    specs = [spec for user in (sorted_by, by_fields) if user for spec in user.specs]
    if specs and isinstance(first, Command) and protocol_of(conf, "map", "output") == TEXT:
        keyfields.warn_of_unseen_fields(conf, specs)
    last_side = "map" if _java_step(reducer, "reducer", conf, source) else "reduce"
    return Job(
        conf,
        input=input,
        output=output,
        name=conf.get(properties.JOB_NAME, "streamjob"),
        mapper=first,
        combiner=None if combiner is None else step("combiner", combiner),
        reducer=step("reducer", reducer),
        partitioner=by_fields.partitioner(bool(order)) if by_fields else keyfields.partition_ordered if order else None,
        input_format=source,
        output_format=_output_format(output_format, conf, protocol_of(conf, last_side, "output") == RAW_BYTES),
    )


def _is_class(given: str, name: str) -> bool:
    """Whether `given` is Hadoop's class of this name, in any of its packages or in none."""
    given = given.strip()
    return given == name or (given.startswith("org.apache.hadoop.") and given.endswith(f".{name}"))


def _is_aggregate(given: str) -> bool:
    return given.lower() == "aggregate" or _is_class(given, "ValueAggregatorReducer")


def _java_step(given: str | None, role: str, conf: Configuration, source: InputFormat) -> StepLike | None:
    is_mapper = role == "mapper"
    if given is None or _is_class(given, "IdentityMapper" if is_mapper else "IdentityReducer"):
        return Mapper() if is_mapper else Reducer()
    if _is_class(given, "FieldSelectionMapReduce"):
        from sengi.streaming.field_selection import FieldSelection

        return FieldSelection(conf, "map" if is_mapper else "reduce", is_mapper and type(source) is TextInput)
    if role == "reducer" and _is_aggregate(given):
        from sengi.streaming.aggregate import Aggregate

        return Aggregate()
    return None


def _sorted_by(conf: Configuration) -> KeyFields | None:
    given, options = conf.get(_COMPARATOR), conf.get(keyfields.COMPARATOR_OPTIONS)
    if given and not _is_class(given, "KeyFieldBasedComparator"):
        raise ConfigurationError(
            f"{_COMPARATOR} is {given}, but the only one that Sengi has is KeyFieldBasedComparator"
        )
    if options and not given:
        log.warning("%s has no effect without -D %s=KeyFieldBasedComparator", keyfields.COMPARATOR_OPTIONS, _COMPARATOR)
    return (
        KeyFields.of(conf, keyfields.COMPARATOR_OPTIONS)
        if given and options and conf.get_int(properties.REDUCES) != 0
        else None
    )


def _partitioner(given: str | None, conf: Configuration) -> KeyFields | None:
    if given and _is_class(given, "KeyFieldBasedPartitioner"):
        return keyfields.partitioned_by(conf)
    if given and not _is_class(given, "HashPartitioner"):
        raise ConfigurationError(f"Sengi has no partitioner {given}; use KeyFieldBasedPartitioner or HashPartitioner")
    if keyfields.PARTITIONER_OPTIONS in conf:
        log.warning("%s has no effect without -partitioner KeyFieldBasedPartitioner", keyfields.PARTITIONER_OPTIONS)
    return None


def _output_format(wanted: OutputFormatLike | None, conf: Configuration, is_raw: bool) -> OutputFormat:
    """Here `bytes` stand for text, unless they came by rawbytes; other formats must be told which."""
    format = registry.output_format(wanted, conf)
    if isinstance(format, TextOutput):
        return _Converting(format, _spaced_hex) if is_raw else format
    return format if is_raw else _Converting(format, _decoded)


class _Converting(OutputFormat):
    """Another format, with every `bytes` key or value converted on its way in."""

    def __init__(self, format: OutputFormat, convert: Callable[[bytes], str]) -> None:
        self._format = format
        self._convert = convert

    def configure(self, conf: Configuration) -> None:
        self.extension, self.codec = self._format.extension, self._format.codec
        self.is_lazy = self._format.is_lazy

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Write]:
        with self._format.writer(stream) as write:
            yield lambda *pair: write(*(self._convert(item) if isinstance(item, bytes) else item for item in pair))

    def reader(self) -> InputFormat:
        return self._format.reader()


def _spaced_hex(data: bytes) -> str:
    return data.hex(" ")


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
