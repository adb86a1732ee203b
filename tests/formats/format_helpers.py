"""Reading and writing files through a format, without the cost of a job."""

import os
from pathlib import Path

from sengi import Configuration
from sengi.formats import registry
from sengi.storage import FileStatus


def records_by_split(format, path, settings=None, size=1 << 30):
    reader = registry.input_format(format, Configuration(settings))
    file = FileStatus(os.path.abspath(path), os.path.basename(path), os.path.getsize(path), False)
    return [list(reader.records(split)) for split in reader.splits(file, size)]


def read(format, path, settings=None, size=1 << 30):
    return [pair for records in records_by_split(format, path, settings, size) for pair in records]


def read_bytes(format, data, settings=None, name="input"):
    Path(name).write_bytes(data)
    return read(format, name, settings)


def write(format, path, pairs, settings=None):
    writer = registry.output_format(format, Configuration(settings))
    with open(path, "wb") as stream, writer.writer(stream) as put:
        for key, value in pairs:
            put(key, value)
    return Path(path).read_bytes()
