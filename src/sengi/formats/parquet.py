"""Parquet, through pyarrow. Only tasks import it: it is slow to load, and its threads do not survive a fork."""

from __future__ import annotations

import marshal
import pickle
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any, BinaryIO

from sengi import properties
from sengi.configuration import Configuration
from sengi.context import Write
from sengi.errors import ConfigurationError, InputError, SengiError, missing_extra
from sengi.formats.base import InputFormat, OutputFormat, Pair, Split
from sengi.formats.codecs import output_codec
from sengi.formats.containers import ContainerInput, check_signature
from sengi.formats.rows import Row, to_pairs, to_row
from sengi.progress import meter
from sengi.shuffle.values import SCALARS

COLUMNS = "sengi.input.parquet.columns"

_CODECS = ("snappy", "gzip", "zstd", "lz4")
_READ_ROWS = 4096
_READ_BYTES = 1 << 22
_GROUP_ROWS = 1 << 16
_GROUP_BYTES = 1 << 24


class ParquetInput(ContainerInput):
    """The key is the row's number in its file, from 0, and the value is a dictionary."""

    columns: list[str] | None = None

    def configure(self, conf: Configuration) -> None:
        _require_pyarrow()
        self.columns = conf.get_list(COLUMNS) or self.columns

    def read(self, stream: BinaryIO, split: Split) -> Iterator[Pair]:
        import pyarrow.parquet

        check_signature(stream, split.path, "parquet", b"PAR1")
        place, first_row = "footer", 0
        try:
            file = pyarrow.parquet.ParquetFile(
                stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            )
            self._check_columns(split, file.schema_arrow.names)
            for index in range(file.num_row_groups):
                place, group = f"row group {index}", file.metadata.row_group(index)
                if group.num_rows and split.start <= _position(group, split.file_size) < split.end:
                    yield from enumerate(self._rows(file, index), first_row)
                    meter.advance()
                first_row += group.num_rows
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"cannot read {split.path}, {place}: {error}") from error

    def locate(self, split: Split, number: int, key: Any) -> str:
        return f"row {key} (from 0)"

    def _rows(self, file: Any, index: int) -> Iterator[Row]:
        group = file.metadata.row_group(index)
        size = max(1, min(_READ_ROWS, _READ_BYTES * group.num_rows // max(1, group.total_byte_size)))
        for batch in file.iter_batches(size, [index], self.columns, use_threads=False):
            yield from batch.to_pylist()

    def _check_columns(self, split: Split, names: list[str]) -> None:
        if missing := [name for name in self.columns or () if name not in names]:
            raise InputError(f"{split.path} has no column {missing[0]!r}; set {COLUMNS} to some of {', '.join(names)}")


class ParquetOutput(OutputFormat):
    """A row for each pair. Without a `pyarrow.Schema`, each part takes its columns and types from its first rows."""

    extension = ".parquet"

    def __init__(self, schema: Any = None) -> None:
        self.schema = schema

    def configure(self, conf: Configuration) -> None:
        _require_pyarrow()
        codec = output_codec(conf, default="snappy")
        if codec and codec.name not in _CODECS:
            raise ConfigurationError(f"{properties.OUTPUT_CODEC} is {codec.name}, but Parquet has {', '.join(_CODECS)}")
        self._compression = codec.name if codec else "none"
        self.is_lazy = self.schema is None  # such a part would have no columns, which other programs trip over

    @contextmanager
    def writer(self, stream: BinaryIO) -> Iterator[Write]:
        with closing(_Part(stream, self.schema, self._compression)) as part:
            yield part.write
            part.flush()

    def reader(self) -> InputFormat:
        return _WrittenParquet()


class _Part:
    def __init__(self, stream: BinaryIO, schema: Any, compression: str) -> None:
        self._stream = stream
        self._schema = schema
        self._compression = compression
        self._file: Any = None
        self._rows: list[Row] = []
        self._size = 0

    def write(self, key: Any, value: Any) -> None:
        row = to_row(key, value)
        # Serializing is the quickest way to weigh a row, and to copy one that the caller could still change.
        if SCALARS.issuperset(map(type, row.values())):
            data = marshal.dumps(row, 2)
        else:
            row = pickle.loads(data := pickle.dumps(row))
        if self._size >= _GROUP_BYTES or len(self._rows) >= _GROUP_ROWS:
            self.flush()
        self._rows.append(row)
        self._size += len(data)

    def flush(self) -> None:
        import pyarrow.parquet

        names = dict.fromkeys(name for row in self._rows for name in row)
        if self._schema is None:
            table = pyarrow.table({name: self._column(name) for name in names})
        elif extra := [name for name in names if name not in self._schema.names]:
            raise _unfit(extra[0], f"the part has only the columns {self._schema.names}")
        else:
            table = pyarrow.table([self._column(field.name, field.type) for field in self._schema], schema=self._schema)
        if not self._file:
            self._schema = table.schema
            self._file = pyarrow.parquet.ParquetWriter(
                self._stream, table.schema, compression=self._compression, write_page_checksum=True
            )
        self._file.write_table(table)
        self._rows, self._size = [], 0

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _column(self, name: str, wanted: Any = None) -> Any:
        import pyarrow

        if not isinstance(name, str):
            raise _unfit(name, "a column's name must be a string")
        try:
            items = [row.get(name) for row in self._rows]
            column = pyarrow.array(items)
            if wanted is None or column.type == wanted:
                return column
            # pyarrow's conversions drop fractions and nested entries in silence, so check that nothing changed.
            converted = pyarrow.array(items, wanted)
            if pyarrow.types.is_floating(wanted) or converted.to_pylist(maps_as_pydicts="strict") == items:
                return converted
            raise _unfit(name, f"its type is {wanted}, which cannot hold these values of type {column.type}")
        except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
            raise _unfit(name, error) from None


class _WrittenParquet(ParquetInput):
    def configure(self, conf: Configuration) -> None:
        """The next job's settings describe its other inputs."""

    def read(self, stream: BinaryIO, split: Split) -> Iterator[Pair]:
        return to_pairs(row for _, row in super().read(stream, split))

    def locate(self, split: Split, number: int, key: Any) -> str:
        return InputFormat.locate(self, split, number, key)


def _position(group: Any, file_size: int) -> int:
    """The byte that decides which split a row group belongs to."""
    return max(0, min(int(group.column(0).data_page_offset), file_size - 1))


def _unfit(name: object, problem: object) -> SengiError:
    return SengiError(
        f"cannot write the Parquet column {name!r}: {problem}. Give a column the same type in every pair, "
        "or state the types, as in output_format=ParquetOutput(pyarrow.schema(...))"
    )


def _require_pyarrow() -> None:
    if not find_spec("pyarrow"):
        raise missing_extra("Parquet", "pyarrow", "parquet")
