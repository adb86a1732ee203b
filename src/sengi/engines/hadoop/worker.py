"""The command that Streaming runs in each container, as `python -m sengi.engines.hadoop.worker map|reduce`."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NoReturn

from sengi import storage
from sengi.configuration import Configuration
from sengi.engines import cluster
from sengi.engines.hadoop import wire
from sengi.engines.hadoop.wire import Closing, Order
from sengi.engines.parcels import Parcel

_PARCEL_SIZE = 1 << 20  # the JVM holds each whole, several times over
_HEARTBEAT = 2  # seconds


def main(phase: str) -> NoReturn:
    source, sink = _take_pipes()
    _settle_environment()
    threading.Thread(target=_keep_alive, daemon=True).start()
    with open(wire.ORDER, "rb") as stream:
        order: Order = pickle.load(stream)
    (_map if phase == "map" else _reduce)(order, source, sink)
    sink.flush()
    _leave(0)


def _map(order: Order, source: BinaryIO, sink: BinaryIO) -> None:
    for line in source:
        number = int(line.split()[-1])
        with cluster.attempt_maps(order.shipment, number, order.bundles[number], _PARCEL_SIZE) as (outcome, parcels):
            _leave_if_failed(order, task := wire.task_name("map", number), outcome)
            for parcel in parcels:
                wire.send(sink, parcel, order.reducers)
        for partition in range(order.reducers):
            passed_on = outcome if partition == number % order.reducers else b""
            wire.send(sink, Closing(partition, number, passed_on), order.reducers)
        if not order.reducers:
            sink.write(wire.outcome_line(task, outcome))


def _reduce(order: Order, source: BinaryIO, sink: BinaryIO) -> None:
    partition = (first := next(items := wire.receive(source))).partition
    closings: list[Closing] = []

    def arriving() -> Iterator[Parcel]:
        for item in chain([first], items):
            if item.partition != partition:
                raise ValueError(f"Hadoop sent partitions {partition} and {item.partition} to one reducer")
            if isinstance(item, Closing):
                closings.append(item)
            else:
                yield item
        if sorted(closing.bundle for closing in closings) != list(range(len(order.bundles))):
            raise EOFError("Hadoop's shuffle did not bring the output of each map once")

    outcome = cluster.attempt_reduces(order.shipment, [partition], arriving())
    _leave_if_failed(order, task := wire.task_name("reduce", partition), outcome)
    for closing in closings:
        if closing.outcome:
            sink.write(wire.outcome_line(wire.task_name("map", closing.bundle), closing.outcome))
    sink.write(wire.outcome_line(task, outcome))


def _leave_if_failed(order: Order, task: str, outcome: bytes) -> None:
    """A disk or a connection may do better on another attempt. Any other error would only come again."""
    try:
        cluster.report_of(outcome)
    except BaseException as error:
        print(error, file=sys.stderr)
        kind = wire.RETRIED if isinstance(error.__cause__, OSError) else wire.FINAL
        storage.configure(Configuration(order.storage))
        system = storage.filesystem(order.failures)
        path = system.join(order.failures, f"{kind} {task} {os.urandom(4).hex()}")
        with system.staged(path) as draft, system.create(draft) as stream:
            stream.write(outcome)
        _leave(wire.REPORTED)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """What the user's code prints then goes to the container's log, and not among the records."""
    source, sink = open(os.dup(0), "rb", 1 << 16), open(os.dup(1), "wb", 1 << 16)  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return source, sink


def _settle_environment() -> None:
    for name, value in list(os.environ.items()):
        if not value and not name.isupper():  # the carrier's properties, which Streaming was told to blank
            del os.environ[name]
    if user := os.environ.get("USER"):  # who submitted the job; the process may belong to the NodeManager's user
        os.environ.setdefault("HADOOP_USER_NAME", user)
    if os.path.isdir(wire.ENVIRONMENT):
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])


def _keep_alive() -> None:
    """Hadoop ends a task that neither reads nor writes for a while, and sees none of Sengi's reading."""
    while True:
        os.write(2, b"reporter:status:running\n")
        time.sleep(_HEARTBEAT)


def _leave(status: int) -> NoReturn:
    """Without waiting for threads that the user's code left running."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    main(sys.argv[1])
