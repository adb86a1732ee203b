"""Write a ClickHouse query's rows to a file: run_clickhouse.py QUERY FILES OUTPUT."""

import sys

import chdb

query, files, output = sys.argv[1:]
lines = f"file('{files}', LineAsString)"
chdb.query(f"INSERT INTO FUNCTION file('{output}', TabSeparatedRaw) {query.replace('$lines', lines)}")
