"""One record for each file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sengi.configuration import Configuration
from sengi.errors import InputError
from sengi.formats.base import InputFormat, Pair, Split
from sengi.formats.decoding import Decoder
from sengi.formats.lines import CHUNK_SIZE

BINARY = "sengi.input.wholefile.binary"
MAX_SIZE = "sengi.input.wholefile.maxsize"


class WholeFileInput(InputFormat):
    """The key is the file's path, and the value is its content."""

    binary = False
    """Whether the content stays `bytes`."""
    max_size = 128 << 20

    def configure(self, conf: Configuration) -> None:
        self.binary = conf.get_bool(BINARY, self.binary)
        self.max_size = conf.get_size(MAX_SIZE, self.max_size)
        self._decoder = Decoder()
        self._decoder.configure(conf)

    def records(self, split: Split) -> Iterator[Pair]:
        self._check_size(split, split.file_size)
        yield split.path, b"".join(self._bytes(split)) if self.binary else "".join(self._text(split))

    def locate(self, split: Split, number: int, key: Any) -> str:
        return "read whole"

    def _bytes(self, split: Split) -> Iterator[bytes]:
        size = 0
        with split.open() as stream:
            while piece := stream.read(CHUNK_SIZE):
                self._check_size(split, size := size + len(piece))
                yield piece

    def _text(self, split: Split) -> Iterator[str]:
        for chunk in self._decoder.chunks(split):
            self._check_size(split, chunk.offset + chunk.end)
            try:
                text = self._decoder.decode(split, chunk)
            except InputError as error:
                raise InputError(f"{error}. If it is not text, use -D {BINARY}=true") from None
            yield text

    def _check_size(self, split: Split, size: int) -> None:
        if size > self.max_size:
            raise InputError(
                f"{split.path} holds over {self.max_size} bytes, too many for one record; raise {MAX_SIZE}"
            )
