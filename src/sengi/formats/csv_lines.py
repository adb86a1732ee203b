"""One split of a CSV file, for as long as each of its rows is one line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from sengi.formats.base import Pair, Split
from sengi.formats.csv_dialect import Dialect
from sengi.formats.decoding import Decoder
from sengi.formats.lines import Chunk


class CsvLines(Decoder):
    def __init__(
        self,
        decoder: Decoder,
        dialect: Dialect,
        first_row: tuple[int, list[str]],
        records_of: Callable[[Iterable[Chunk]], Iterator[Pair]],
    ) -> None:
        vars(self).update(vars(decoder))
        self.dialect = dialect
        self.first_row = first_row
        self._records_of = records_of
        self._unread: Iterator[Chunk] = iter(())
        self._chunk_end = 0

    def chunks(self, split: Split) -> Iterator[Chunk]:
        self._unread, self.has_read_all = super().chunks(split), False
        for chunk in self._unread:
            self._chunk_end = chunk.end
            yield chunk

    def records_in(self, split: Split, chunk: Chunk) -> Iterator[Pair]:
        """Once a row goes on past the lines that were asked for, this gives all the rest of the split."""
        text = chunk.buffer[chunk.start : chunk.end].decode(self.encoding, "replace")
        self.has_read_all = self.dialect.ends_in_quotes(text, False)
        rest = chain([chunk._replace(end=self._chunk_end)], self._unread)
        return self._records_of(rest if self.has_read_all else [chunk])
