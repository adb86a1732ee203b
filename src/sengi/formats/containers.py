"""What the binary formats share. They compress on the inside, so they can always be split."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

from sengi.errors import InputError
from sengi.formats import signatures
from sengi.formats.base import InputFormat, Pair, Split
from sengi.formats.codecs import DamagedData


class ContainerInput(InputFormat):
    """Takes no notice of extensions: Flume and Hive name a SequenceFile after the codec inside it."""

    splittable = True

    def can_split(self, path: str) -> bool:
        return True

    def records(self, split: Split) -> Iterator[Pair]:
        with split.open(decompress=False) as stream:
            yield from self.read(stream, split)


def check_signature(stream: BinaryIO, path: str, name: str, signature: bytes) -> None:
    """Read past the bytes that every file in the format `name` starts with."""
    head = stream.read(signatures.LONGEST)
    if not head.startswith(signature):
        signatures.refuse_other_format(path, head)
        found = f"it starts with {head!r}" if head else "it is empty"
        raise InputError(f"{path} is not in the {name} format: {found}. Name the format that it was written in")
    stream.seek(len(signature))


def damaged(position: int, problem: object) -> DamagedData:
    return DamagedData(f"damaged or cut short at byte {position} ({problem}); copy or make the file again")
