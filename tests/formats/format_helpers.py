"""Reading and writing files through a format, without the cost of a job."""

import os
from pathlib import Path

from hypothesis import HealthCheck, settings

from sengi import Configuration, properties
from sengi.formats import registry
from sengi.formats.sequencefile import COMPRESSION_TYPE
from sengi.storage import FileStatus

CODEC = properties.OUTPUT_CODEC
ENCODING = properties.INPUT_ENCODING

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
"""For a property test whose examples may overwrite each other's files."""


def records_by_split(format, path, settings=None, size=1 << 30):
    reader = registry.input_format(format, Configuration(settings))
    file = FileStatus(os.path.abspath(path), os.path.basename(path), os.path.getsize(path), False)
    return [list(reader.records(split)) for split in reader.splits(file, size)]


def read(format, path, settings=None, size=1 << 30):
    return [pair for records in records_by_split(format, path, settings, size) for pair in records]


def read_bytes(format, data, settings=None, name="input"):
    Path(name).write_bytes(data)
    return read(format, name, settings)


def values(pairs):
    return [value for _, value in pairs]


def write(format, path, pairs, settings=None):
    writer = registry.output_format(format, Configuration(settings))
    with open(path, "wb") as stream, writer.writer(stream) as put:
        for key, value in pairs:
            put(key, value)
    return Path(path).read_bytes()


def write_and_read_back(format, pairs, settings=None):
    write(format, "part", pairs, settings)
    return read(registry.output_format(format, Configuration(settings)).reader(), "part")


def compressed(kind, codec):
    """The settings for a SequenceFile."""
    return {COMPRESSION_TYPE: kind, CODEC: codec}


def damage(data, random):
    """The data with a few bytes changed, added or dropped."""
    at = random.randrange(len(data))
    patch = random.choice([b"", b"\0", b"\xff" * 4, b"\x7f\xff\xff\xff", b"\x88", random.randbytes(2)])
    return data[:at] + patch + data[at + random.choice([len(patch), len(patch), 1]) :]
