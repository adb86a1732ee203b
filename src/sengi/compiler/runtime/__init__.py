"""Python's types and functions in native code, written in typed Python over `primitives`.

A method or function here gives exactly CPython's result, raises exactly CPython's exception, or raises `Bail`.
"""

MODULES = (
    *("arithmetic", "casing", "collections", "comparing", "date_parsing", "dates", "delimited", "formatting"),
    *("functions", "json", "json_writing", "lists", "maths", "ordered", "parsing", "regex", "set_algebra", "sorting"),
    *("splitting", "strings", "tables", "tools", "urls"),
)
"""Those that register methods and functions. Each imports only what it is built on."""
