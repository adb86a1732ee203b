"""The process that keeps Ray's nodes running. Once they are up, it writes the head's address to a file."""

import signal
import sys
import time
from pathlib import Path

from ray.cluster_utils import Cluster

NODES = 2
STORE_SIZE = 1 << 30
# A dead node is noticed in about 5 s, and not 20.
HEALTH = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000, "health_check_failure_threshold": 5}


def main(address: Path) -> None:
    cluster = Cluster()
    cluster.add_node(num_cpus=0, include_dashboard=False, _system_config=HEALTH)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    while True:
        for node in list(cluster.worker_nodes):
            if any(kind == "raylet" for kind, _ in node.dead_processes()):
                cluster.remove_node(node, allow_graceful=False)
        while len(cluster.worker_nodes) < NODES:
            cluster.add_node(num_cpus=1, object_store_memory=STORE_SIZE)
        if not address.exists():
            address.with_suffix(".new").write_text(cluster.address)
            address.with_suffix(".new").rename(address)
        time.sleep(0.5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
