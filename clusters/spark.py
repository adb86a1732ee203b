"""Spark's `local-cluster`: each driver starts a master, and two executors with one core each."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from clusters import ENGINES
from clusters._servers import ClusterError, Unavailable

DEFAULTS = """\
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.ui.enabled false
"""


def fetch(cache: Path) -> None:
    if not find_spec("pyspark"):
        raise ClusterError("PySpark is not installed; run: pip install '.[spark]'")
    if not shutil.which("java"):
        raise Unavailable("Spark needs Java 17 or later")


@contextmanager
def start(cache: Path, folder: Path) -> Iterator[dict[str, str]]:
    # Executors write under SPARK_HOME, so it is a folder of links to the package.
    package = Path(find_spec("pyspark").origin).parent
    for name in ("bin", "jars", "python", "sbin"):
        (folder / name).symlink_to(package / name)
    (folder / "RELEASE").touch()
    (folder / "conf").mkdir()
    (folder / "conf" / "spark-defaults.conf").write_text(DEFAULTS)
    yield {
        ENGINES: "spark",
        "MASTER": "local-cluster[2,1,1024]",
        "SPARK_HOME": str(folder),
        "SPARK_CONF_DIR": str(folder / "conf"),
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
    }
