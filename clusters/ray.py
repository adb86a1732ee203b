"""Ray: a head that runs no tasks, and two nodes with one CPU each. A node that is killed is replaced."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from clusters import ENGINES
from clusters._servers import ClusterError, server


def fetch(cache: Path) -> None:
    if not find_spec("ray"):
        raise ClusterError("Ray is not installed; run: pip install '.[ray]'")


@contextmanager
def start(cache: Path, folder: Path) -> Iterator[dict[str, str]]:
    shared = {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.urandom(32).hex(),
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled:",  # or it reports that it does not report
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this keeps a node's address at 127.0.0.1
    }
    # With this file in its home, Ray does not ask the clouds' metadata services where it is.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    address = folder / "address"
    command = [sys.executable, "-P", Path(__file__).with_name("_ray_nodes.py"), address]
    with server(command, folder / "ray.log", address.exists, shared | {"HOME": str(folder)}):
        yield shared | {ENGINES: "ray", "RAY_ADDRESS": address.read_text()}
