"""Text for formats whose records may span lines."""

from __future__ import annotations

from sengi import properties
from sengi.configuration import Configuration
from sengi.formats.base import Split
from sengi.formats.lines import Chunk
from sengi.formats.text import TextInput


class Decoder(TextInput):
    """Lends such a format the encodings, limits and error messages of text. It is not an input format itself."""

    def configure(self, conf: Configuration) -> None:
        conf = conf.copy()
        conf.pop(properties.RECORD_DELIMITER, None)
        super().configure(conf)

    def decode(self, split: Split, chunk: Chunk) -> str:
        """A chunk's text, line endings included."""
        try:
            return chunk.buffer[chunk.start : chunk.end].decode(self.encoding, self.errors)
        except UnicodeDecodeError:
            list(super().records_in(split, chunk))  # fails in turn, and names the line
            raise
