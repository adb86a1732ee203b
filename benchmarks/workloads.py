"""What is measured, against which peers, and to what target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchmarks.answers import Summary, close_floats, same_bytes, same_lines
from benchmarks.data.cache import Dataset
from benchmarks.programs import (
    CAT,
    CP,
    GNU_SORT,
    PYSPARK,
    Program,
    hadoop,
    hadoop_streaming,
    pipeline,
    sengi_fs,
    sengi_run,
    sengi_streaming,
    sql,
)
from benchmarks.sizes import GB, MB

MEMORY_LIMIT = GB  # for Sengi, on every workload
DEFAULT_GROUPS = ["classic", "small", "traffic", "visits"]


@dataclass(frozen=True)
class Peer:
    program: Program
    target: float | None = None  # the least that the peer's time over Sengi's may be
    size: int | None = None  # for a slow peer: both it and Sengi read this much
    baseline: Dataset | None = None  # for Sengi against itself: only the peer reads this


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: Dataset
    sengi: Program
    peers: Sequence[Peer] = ()
    summary: Summary = same_bytes
    time_limit: float | None = None

    def pairings(self) -> Sequence[Peer | None]:
        """The peers, or a lone None where Sengi runs by itself."""
        return self.peers or [None]

    def datasets(self, peer: Peer | None) -> tuple[Dataset, Dataset]:
        """What Sengi reads, and what the peer reads, when the two are compared."""
        ours = replace(self.dataset, size=peer.size) if peer and peer.size else self.dataset
        return ours, peer.baseline if peer and peer.baseline else ours


def sql_peers(query: str, target: float) -> list[Peer]:
    return [Peer(sql(engine, query), target) for engine in ("clickhouse", "duckdb")]


def catalogue(size: int, slow_size: int) -> dict[str, list[Workload]]:
    """Every workload, by group."""
    prose, log, lines = Dataset("prose", size), Dataset("log", size), Dataset("lines", size)
    wordcount, visits, sort = sengi_run("wordcount"), sengi_run("visits"), sengi_run("sort_lines")

    def with_hadoop(
        main_class: str, dataset: Dataset, target: float = 2, summary: Summary = same_bytes, prints: bool = False
    ) -> Workload:
        name = main_class.lower()
        peers = [*sql_peers(name, target), Peer(hadoop(main_class, prints), 10, slow_size)]
        return Workload(name, dataset, sengi_run(name, prints=prints), peers, summary)

    def with_sql(name: str, kind: str, *settings: str, summary: Summary = same_bytes) -> Workload:
        return Workload(name, Dataset(kind, size), sengi_run(name, *settings), sql_peers(name, 2), summary)

    def in_script(kind: str) -> Workload:
        ascii_rate = Peer(replace(wordcount, name="sengi-ascii"), 1 / 2, baseline=prose)
        second_opinion = Peer(sql("duckdb", "unicode_wordcount"), size=slow_size)
        return Workload(f"wordcount-{kind}", Dataset(kind, size), wordcount, [ascii_rate, second_opinion])

    def tenfold(name: str, dataset: Dataset, program: Program) -> Workload:
        tenth = Peer(replace(program, name="sengi-tenth"), 1 / 13, baseline=dataset)
        return Workload(name, replace(dataset, size=10 * size), program, [tenth])

    def streaming(name: str, dataset: Dataset, *scripts: str) -> Workload:
        peers = [Peer(hadoop_streaming(*scripts), 3), Peer(pipeline(*scripts), 1)]
        return Workload(name, dataset, sengi_streaming(*scripts), peers)

    def on_and_off(job: str) -> Workload:
        off = sengi_run(job, "sengi.compile=off", name="sengi-off")
        return Workload(job, slow_log, sengi_run(job), [Peer(off, 1 / 1.05)])

    every_peer = [*sql_peers("wordcount", 1), Peer(hadoop("WordCount"), 1), Peer(PYSPARK, 1)]
    slow_prose, slow_log = Dataset("prose", slow_size), Dataset("log", slow_size)
    one_line_files = Dataset("one-line-files")

    return {
        "classic": [
            with_hadoop("WordCount", prose),
            with_hadoop("AvgWordLength", prose, summary=close_floats),
            with_hadoop("ImageCounter", log, prints=True),
        ],
        "small": [Workload("wordcount-small", Dataset("prose", 5 * MB), wordcount, every_peer)],
        "traffic": [with_hadoop("Traffic", log)],
        "visits": [with_hadoop("Visits", log, target=1)],
        "twenty": [
            with_sql("stop_words", "prose"),
            with_sql("bigrams", "prose"),
            with_sql("word_lengths", "prose"),
            with_sql("characters", "prose"),
            with_sql("inverted_index", "books"),
            with_sql("anagrams", "prose"),
            with_sql("grep", "prose", r"pattern=[Tt]he \w+ of\b", summary=same_lines),
            with_sql("strip_punctuation", "prose"),
            with_sql("hourly_status", "log"),
            with_sql("not_found", "log"),
            with_sql("daily_size", "log", summary=close_floats),
            with_sql("networks", "log"),
            with_sql("top_paths", "log"),
            with_sql("stations", "temperatures", summary=close_floats),
            with_sql("store_sales", "sales", summary=close_floats),
            with_sql("movie_ratings", "ratings", "titles={side}/titles.tsv", summary=close_floats),
            with_sql("reverse_edges", "edges"),
            with_sql("max_temperature", "weather"),
            with_sql("event_counts", "events"),
            with_sql("weekday_orders", "orders"),
        ],
        "scripts": [in_script(kind) for kind in ("accented", "cyrillic", "chinese")],
        "interpreted": [
            Workload("wordcount-off", slow_prose, sengi_run("wordcount", "sengi.compile=off"), [Peer(PYSPARK, 3)]),
            on_and_off("hash_clients"),
            on_and_off("fingerprint_clients"),
        ],
        "sort": [Workload("sort", lines, sort, [Peer(GNU_SORT, 2)])],
        "scale": [tenfold("visits-tenfold", log, visits), tenfold("sort-tenfold", lines, sort)],
        "small-files": [
            Workload("small-files", one_line_files, wordcount, [Peer(sql("clickhouse", "wordcount"))], time_limit=1)
        ],
        "streaming": [
            streaming("streaming-python", log, "traffic_mapper.py", "sum_reducer.py"),
            streaming("streaming-awk", slow_prose, "words_mapper.awk", "sum_reducer.awk"),
        ],
        "fs": [
            Workload("fs-cat", lines, sengi_fs("-cat", "{input}", prints=True), [Peer(CAT, 1 / 1.5)]),
            Workload("fs-put", lines, sengi_fs("-put", "{input}", "{output}"), [Peer(CP, 1 / 1.5)]),
            Workload("fs-ls", lines, sengi_fs("-ls", "{input}", prints=True), time_limit=0.1),
        ],
    }
