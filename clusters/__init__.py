"""Real servers on loopback, for tests and benchmarks. Each public module here is one cluster, with two functions:

    fetch(cache: Path) -> None
        Download what is missing into `cache`. This is the only step with a network.
    start(cache: Path, folder: Path) -> ContextManager[dict[str, str]]
        Start the servers with their files in `folder`, give the variables that clients need, and stop them on exit.

Among the variables, ENGINES and ROOTS tell the test suites what is there. Those of several clusters are joined.
"""

ENGINES = "SENGI_TEST_ENGINES"
"""Framework names, between commas."""
ROOTS = "SENGI_TEST_ROOTS"
"""URIs of folders to write in, between commas."""
