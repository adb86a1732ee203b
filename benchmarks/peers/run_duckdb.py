"""Write a DuckDB query's rows to a file: run_duckdb.py QUERY FILES OUTPUT."""

import sys

import duckdb

query, files, output = sys.argv[1:]


def delimited(delimiter: str, *names: str) -> str:
    columns = dict.fromkeys(names, "VARCHAR")
    return f"read_csv('{files}', delim='{delimiter}', columns={columns}, quote='', header=false, auto_detect=false)"


log = delimited(" ", "client", "ident", "user", "time", "zone", "method", "path", "protocol", "status", "size")
query = query.replace("$lines", delimited("\x01", "line")).replace("$log", log)
duckdb.execute(f"COPY ({query}) TO '{output}' (FORMAT csv, DELIMITER '\t', QUOTE '', HEADER false)")
