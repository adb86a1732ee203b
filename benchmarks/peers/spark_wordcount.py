"""Word count on PySpark's RDDs, with the map function of Sengi's: spark_wordcount.py INPUT OUTPUT."""

import os
import re
import sys
from collections.abc import Iterator
from operator import add
from pathlib import Path

from pyspark import SparkConf, SparkContext

SEPARATOR = re.compile(r"\W+")
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def words(line: str) -> Iterator[tuple[str, int]]:
    for word in SEPARATOR.split(line):
        if word:
            yield word, 1


source, output = map(Path, sys.argv[1:])
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
with SparkContext("local[*]", "wordcount", conf=SparkConf().setAll(list(SETTINGS.items()))) as spark:
    counts = spark.textFile(f"file://{source.resolve()}").flatMap(words).reduceByKey(add).collect()
# The result is small, so sorting it here spares Spark the extra passes of sortByKey.
output.write_text("".join(f"{word}\t{count}\n" for word, count in sorted(counts)), encoding="utf-8")
