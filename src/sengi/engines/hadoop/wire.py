"""What the driver, the workers and Hadoop say to each other."""

from __future__ import annotations

import pickle
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from sengi.engines.parcels import Parcel
from sengi.tasks.plan import MapTask

ORDER, ENVIRONMENT = "sengi-order", "sengi-environment"
"""Names in a container's working folder."""
FINAL, RETRIED = "final", "retried"
"""How the name of a file with a failed outcome starts."""
REPORTED = 70
"""The exit status of a worker that has written such a file."""
MOST_PARTITIONS = 31**4

# Streaming's rawbytes: a sized key and a sized value. The value is a sized pickle, then any data.
_RECORD = struct.Struct(">I4sII")


class Order(NamedTuple):
    """The whole job, as each container gets it."""

    shipment: bytes
    bundles: Sequence[Sequence[MapTask]]
    reducers: int
    failures: str
    """The folder for the outcomes of failed attempts, whose output Hadoop throws away."""
    storage: dict[str, str]
    """The settings to reach it with."""


class Closing(NamedTuple):
    """A map's last word to each partition. Streaming discards the output of a reducer that got no record at all."""

    partition: int
    bundle: int
    outcome: bytes
    """The map's own, for one of the reducers to pass on; empty for the others."""


def key_for(partition: int, reducers: int) -> bytes:
    """A key that Hadoop puts in this partition. Its hash of four bytes is 31⁴ plus their value in base 31."""
    value = (partition - 31**4) % reducers
    return bytes(value // 31**place % 31 for place in (3, 2, 1, 0))


def send(stream: BinaryIO, item: Parcel | Closing, reducers: int) -> None:
    head, data = (item._replace(data=None), item.data) if isinstance(item, Parcel) else (item, b"")
    pickled = pickle.dumps(head)
    key = key_for(item.partition, reducers)
    stream.write(_RECORD.pack(len(key), key, 4 + len(pickled) + len(data), len(pickled)) + pickled)
    stream.write(data)


def receive(stream: BinaryIO) -> Iterator[Parcel | Closing]:
    while start := stream.read(_RECORD.size):
        _, _, size, pickled = _RECORD.unpack(start)
        if len(value := memoryview(stream.read(size - 4))) != size - 4:
            raise EOFError("Hadoop's shuffle ended inside a record")
        head = pickle.loads(value[:pickled])
        yield head._replace(data=value[pickled:]) if isinstance(head, Parcel) else head


def task_name(phase: str, number: int) -> str:
    """Names sort in the order in which tasks run."""
    return f"{phase}-{number:06}"


def outcome_line(task: str, outcome: bytes) -> bytes:
    return b"%s\t%s\n" % (task.encode(), b64encode(outcome))


def parse_outcome_line(line: bytes) -> tuple[str, bytes]:
    task, outcome = line.split()
    return task.decode(), b64decode(outcome)
