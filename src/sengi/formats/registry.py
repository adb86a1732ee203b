"""Finding a format by its name, or by the name of Hadoop's class for it."""

from __future__ import annotations

from copy import copy
from importlib import import_module
from typing import TypeVar

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.formats.base import InputFormat, OutputFormat

Format = TypeVar("Format", InputFormat, OutputFormat)
InputFormatLike = str | InputFormat | type[InputFormat]
OutputFormatLike = str | OutputFormat | type[OutputFormat]

# name: (Hadoop's class if it has one, "module:class" in this package)
_INPUTS = {
    "text": ("TextInputFormat", "text:TextInput"),
    "keyvalue": ("KeyValueTextInputFormat", "keyvalue:KeyValueInput"),
    "nline": ("NLineInputFormat", "nline:NLineInput"),
    "jsonl": ("", "jsonl:JsonLinesInput"),
    "csv": ("", "csv:CsvInput"),
    "wholefile": ("WholeFileInputFormat", "wholefile:WholeFileInput"),
    "parquet": ("ParquetInputFormat", "parquet:ParquetInput"),
    "sequencefile": ("SequenceFileInputFormat", "sequencefile:SequenceFileInput"),
    "sequencefile-text": ("SequenceFileAsTextInputFormat", "sequencefile:SequenceFileAsTextInput"),
    "pairs": ("", "pairs:PairsInput"),
}
_OUTPUTS = {
    "text": ("TextOutputFormat", "text:TextOutput"),
    "keyvalue": ("", "text:TextOutput"),
    "jsonl": ("", "jsonl:JsonLinesOutput"),
    "csv": ("", "csv:CsvOutput"),
    "parquet": ("ParquetOutputFormat", "parquet:ParquetOutput"),
    "sequencefile": ("SequenceFileOutputFormat", "sequencefile:SequenceFileOutput"),
    "pairs": ("", "pairs:PairsOutput"),
}


def input_format(wanted: InputFormatLike | None, conf: Configuration) -> InputFormat:
    wanted = wanted or conf.get("mapreduce.job.inputformat.class", "text")
    return _configured(wanted, InputFormat, _INPUTS, conf)


def output_format(wanted: OutputFormatLike | None, conf: Configuration) -> OutputFormat:
    wanted = wanted or conf.get("mapreduce.job.outputformat.class", "text")
    return _configured(wanted, OutputFormat, _OUTPUTS, conf)


def _configured(wanted: object, base: type[Format], known: dict[str, tuple[str, str]], conf: Configuration) -> Format:
    if isinstance(wanted, str):
        short = wanted.strip().rpartition(".")[2].lower()
        for name, (java_class, home) in known.items():
            if short and short in (name, java_class.lower()):
                module, _, kind = home.partition(":")
                wanted = getattr(import_module(f"sengi.formats.{module}"), kind)
    made = wanted() if isinstance(wanted, type) else copy(wanted)
    if not isinstance(made, base):
        raise ConfigurationError(
            f"{wanted!r} is not an {base.__name__} that Sengi has; use one of {', '.join(known)}, or a subclass"
        )
    made.configure(conf)
    return made
