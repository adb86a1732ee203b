"""Time each format and codec beside the usual library for it, on one core, without a job around it.

Time is the best of the runs, with a warm page cache. Both sides turn a file into the same Python objects, or such
objects into a file, and must agree on how many there are. The exit status is 1 if they do not.

Needs numpy, pyarrow and psutil; for sequencefile, pyspark and a JDK.
"""

import argparse
import bz2
import csv
import gzip
import json
import lzma
import os
import pickle
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import cramjam
import pyarrow.parquet

from benchmarks.data.cache import Dataset
from benchmarks.report import ratio
from benchmarks.sizes import MB, parse_size
from sengi import Configuration, properties
from sengi.formats import listing, registry
from sengi.formats.codecs import CODECS, Codec
from sengi.formats.nline import LINES_PER_MAP
from sengi.formats.sequencefile import COMPRESSION_TYPE

Pairs = list[tuple[Any, Any]]
Settings = dict[str, Any]


class Race(NamedTuple):
    """Two ways to do one thing. Each is given a free path to write to; a reader returns how much it read."""

    name: str
    ours: Callable[[Path], int | None]
    library: str
    theirs: Callable[[Path], int | None]


class Inputs(NamedTuple):
    data: Path
    size: int
    scratch: Path

    def file(self, kind: str) -> Path:
        dataset = Dataset(kind, self.size)
        dataset.make(self.data)
        return dataset.path(self.data)

    def orders(self) -> list[dict[str, Any]]:
        with self.file("orders").open(encoding="utf-8", newline="") as file:
            return [
                {"id": int(number), "customer": customer, "day": day, "quantity": int(quantity), "price": float(price)}
                for number, customer, day, quantity, price in csv.reader(file)
            ]

    def saved(self, write: Callable[[Path], object]) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.scratch), "input")
        write(path)
        return path


def count(items: Iterable[Any]) -> int:
    return sum(1 for _ in items)


def read(format: str, path: Path, settings: Settings | None = None) -> Callable[[Path], int]:
    def run(_: Path) -> int:
        conf = Configuration(settings)
        reader, size = registry.input_format(format, conf), listing.split_size(conf)
        splits = (split for file in listing.list_files(path, conf) for split in reader.splits(file, size))
        return sum(count(reader.records(split)) for split in splits)

    return run


def write(format: str, pairs: Pairs, settings: Settings | None = None) -> Callable[[Path], None]:
    def run(path: Path) -> None:
        with path.open("wb") as stream, registry.output_format(format, Configuration(settings)).writer(stream) as put:
            for key, value in pairs:
                put(key, value)

    return run


def parse(path: Path, parser: Callable[[Any], Iterable[Any]]) -> Callable[[Path], int]:
    def run(_: Path) -> int:
        with path.open(encoding="utf-8", newline="") as file:
            return count(parser(file))

    return run


def print_to(printer: Callable[[Any], object]) -> Callable[[Path], None]:
    def run(path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            printer(file)

    return run


def text_races(inputs: Inputs) -> Iterator[Race]:
    log = inputs.file("log")
    lines = parse(log, lambda file: (line.rstrip("\n") for line in file))
    yield Race("text read", read("text", log), "open", lines)
    yield Race("nline read", read("nline", log, {LINES_PER_MAP: 10_000}), "open", lines)
    cut = parse(sales := inputs.file("sales"), lambda file: (line.rstrip("\n").partition("\t") for line in file))
    yield Race("keyvalue read", read("keyvalue", sales), "str.partition", cut)
    pairs = [(order["customer"], order["id"]) for order in inputs.orders()]
    printed = print_to(lambda file: file.writelines(f"{key}\t{value}\n" for key, value in pairs))
    yield Race("text write", write("text", pairs), "open", printed)


def wholefile_races(inputs: Inputs) -> Iterator[Race]:
    def read_each(_: Path) -> int:
        return count(book.read_text(encoding="utf-8") for book in books.iterdir())

    books = inputs.file("books")
    yield Race("wholefile read", read("wholefile", books), "Path.read_text", read_each)


def csv_races(inputs: Inputs) -> Iterator[Race]:
    def write_rows(file: Any) -> None:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)

    rows = inputs.orders()
    ours = write("csv", [(None, row) for row in rows])
    path = inputs.saved(ours)
    yield Race("csv read", read("csv", path), "csv.DictReader", parse(path, csv.DictReader))
    yield Race("csv write", ours, "csv.DictWriter", print_to(write_rows))


def jsonl_races(inputs: Inputs) -> Iterator[Race]:
    events = inputs.file("events")
    yield Race("jsonl read", read("jsonl", events), "json.loads", parse(events, partial(map, json.loads)))
    pairs = [(None, json.loads(line)) for line in events.read_bytes().splitlines()]
    dumped = print_to(lambda file: file.writelines(json.dumps(event) + "\n" for _, event in pairs))
    yield Race("jsonl write", write("jsonl", pairs), "json.dumps", dumped)


def parquet_races(inputs: Inputs) -> Iterator[Race]:
    def read_rows(_: Path) -> int:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(use_threads=False)
        return count(row for batch in batches for row in batch.to_pylist())

    def write_rows(path: Path) -> None:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)

    rows = inputs.orders()
    path = inputs.saved(write_rows)
    yield Race("parquet read", read("parquet", path), "pyarrow", read_rows)
    yield Race("parquet write", write("parquet", [(None, row) for row in rows]), "pyarrow", write_rows)


def pairs_races(inputs: Inputs) -> Iterator[Race]:
    def dump(path: Path) -> None:
        with path.open("wb") as file:
            for pair in pairs:
                pickle.dump(pair, file)

    def load(_: Path) -> int:
        with pickled.open("rb") as file:
            return count(pickle.load(file) for _ in pairs)

    pairs = [(order["customer"], (order["quantity"], order["price"])) for order in inputs.orders()]
    ours, pickled = write("pairs", pairs), inputs.saved(dump)
    yield Race("pairs read", read("pairs", inputs.saved(ours)), "pickle, by the pair", load)
    yield Race("pairs write", ours, "pickle, by the pair", dump)


@cache
def spark() -> Any:
    from pyspark import SparkConf, SparkContext

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    conf = SparkConf().set("spark.ui.enabled", "false").set("spark.ui.showConsoleProgress", "false")
    return SparkContext("local[1]", "formats", conf=conf)


def sequencefile_races(inputs: Inputs) -> Iterator[Race]:
    """PySpark has started, and holds the pairs, before any timing. Its cost per job still weighs on small sizes."""

    def load(path: Path, _: Path) -> int:
        return int(spark().sequenceFile(str(path)).count())

    def save(settings: Settings, path: Path) -> None:
        format = "org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat"
        held.saveAsNewAPIHadoopFile(str(path), format, conf=settings)

    pairs = [(order["id"], order["customer"]) for order in inputs.orders()]
    held = spark().parallelize(pairs, 1).cache()
    held.count()
    for kind in ("NONE", "RECORD", "BLOCK"):
        settings = {COMPRESSION_TYPE: kind, properties.OUTPUT_COMPRESS: str(kind != "NONE").lower()}
        ours = write("sequencefile", pairs, settings)
        path = inputs.saved(ours)
        yield Race(f"sequencefile {kind} read", read("sequencefile", path), "pyspark", partial(load, path))
        yield Race(f"sequencefile {kind} write", ours, "pyspark", partial(save, settings))


def codec_races(codec: Codec, inputs: Inputs) -> Iterator[Race]:
    def compress(path: Path) -> None:
        with codec.writer(path.open("wb")) as stream, log.open("rb") as source:
            shutil.copyfileobj(source, stream)

    def decompress(_: Path) -> int:
        with codec.reader(ours.open("rb")) as stream:
            return sum(map(len, iter(partial(stream.read, 1 << 18), b"")))

    def their_compress(path: Path) -> None:
        path.write_bytes(library.compress(log.read_bytes()))

    name, library = codec_libraries()[codec.name]
    log = inputs.file("log")
    theirs = inputs.saved(their_compress)
    ours = inputs.saved(compress) if name == "cramjam" else theirs  # whose framing is not Hadoop's
    yield Race(f"{codec.name} read", decompress, name, lambda _: len(library.decompress(theirs.read_bytes())))
    yield Race(f"{codec.name} write", compress, name, their_compress)


def codec_libraries() -> dict[str, tuple[str, Any]]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    standard = {"deflate": zlib, "gzip": gzip, "bzip2": bz2, "zstd": zstd, "xz": lzma}
    others = {"snappy": ("cramjam", cramjam.snappy), "lz4": ("cramjam", cramjam.lz4)}
    return {name: (library.__name__, library) for name, library in standard.items()} | others


GROUPS: dict[str, Callable[[Inputs], Iterator[Race]]] = {
    "text": text_races,
    "wholefile": wholefile_races,
    "csv": csv_races,
    "jsonl": jsonl_races,
    "parquet": parquet_races,
    "pairs": pairs_races,
    **{codec.name: partial(codec_races, codec) for codec in CODECS},
    "sequencefile": sequencefile_races,  # last, since its JVM stays
}


class Result(NamedTuple):
    seconds: float
    read: int | None
    written: int

    def cells(self) -> list[str]:
        return [f"{self.seconds:.3f}", f"{self.written / MB:.1f}" if self.written else ""]


def best_of(runs: int, action: Callable[[Path], int | None], scratch: Path) -> Result:
    results = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            start = time.perf_counter()
            amount = action(Path(folder, "output"))
            seconds = time.perf_counter() - start
            results.append(
                Result(seconds, amount, sum(f.stat().st_size for f in Path(folder).rglob("*") if f.is_file()))
            )
    return min(results, key=lambda result: result.seconds)


def show(*cells: str) -> None:
    widths = (25, 7, 8, 19, 9, 8, 14)
    print("|", " | ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.formats", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--size", type=parse_size, default="20MB", help="of each input as text (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="of each side (default: %(default)s)")
    parser.add_argument("--data", type=Path, default=Path(__file__).with_name(".data"), help="where inputs are kept")
    args = parser.parse_args()
    if unknown := set(args.names) - GROUPS.keys():
        parser.error(f"no such format or codec: {', '.join(sorted(unknown))}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    args.data.mkdir(parents=True, exist_ok=True)

    show("Task", "Sengi s", "Wrote MB", "Library", "Library s", "Wrote MB", "Sengi is")
    show(*["---"] * 7)
    agreed = True
    with tempfile.TemporaryDirectory(prefix="formats-", dir=args.data) as scratch:
        inputs = Inputs(args.data.resolve(), args.size, Path(scratch).resolve())
        for race in (race for name in args.names or GROUPS for race in GROUPS[name](inputs)):
            ours, theirs = (best_of(args.runs, side, inputs.scratch) for side in (race.ours, race.theirs))
            verdict = ratio(theirs.seconds / ours.seconds, ".2f") if ours.read == theirs.read else "counts differ"
            agreed &= ours.read == theirs.read
            show(race.name, *ours.cells(), race.library, *theirs.cells(), verdict)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
