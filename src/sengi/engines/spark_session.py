"""Finding the Spark context to run in: the program's own, or else one made from the `spark.*` properties."""

from __future__ import annotations

import atexit
import logging
import os
import shutil
import sys
from typing import Any

from sengi import properties
from sengi.configuration import Configuration
from sengi.engines import joining
from sengi.errors import ConfigurationError, JobFailed, missing_extra

try:
    import pyspark
except ImportError as error:
    raise missing_extra("the spark engine", "PySpark", "spark") from error

log = logging.getLogger("sengi.engine")

_MASTER = "spark.master"


def active_context(conf: Configuration) -> Any:
    """The context that runs in this process, or `None`."""
    if context := pyspark.SparkContext._active_spark_context:
        fixed = context.getConf()
        for name, value in _settings(conf).items():
            if fixed.get(name) != value:
                log.warning("%s had no effect: the Spark session was started without it", name)
    return context


def start_context(conf: Configuration) -> Any:
    """It lasts as long as the process, so that later jobs find their executors started."""
    settings = _settings(conf)
    master = settings.get(_MASTER) or os.environ.get("MASTER", "")
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # where it is, spark-submit has started Java and chosen the master
        _check_master(master)
        _check_java()
        defaults = {_MASTER: master, "spark.app.name": conf[properties.JOB_NAME], "spark.ui.showConsoleProgress": False}
        settings = {name: str(value) for name, value in defaults.items()} | settings
    try:
        with joining.signals_kept():
            context = pyspark.SparkContext(conf=pyspark.SparkConf().setAll(list(settings.items())))
    except Exception as error:
        raise JobFailed(f"Spark did not start: {reason_of(error)}; check the spark.* properties") from error
    atexit.register(context.stop)
    # PySpark itself heeds only the variable, and falls back on whichever python3 comes first in the path.
    usual = sys.executable if context.master.startswith("local") else context.pythonExec
    context.pythonExec = context.getConf().get("spark.pyspark.python") or os.environ.get("PYSPARK_PYTHON", usual)
    return context


def reason_of(error: Exception) -> str:
    """An error's message, without Java's stack."""
    java = getattr(error, "java_exception", None)
    return str((java and java.getMessage()) or error).strip().partition("\n")[0]


def _settings(conf: Configuration) -> dict[str, str]:
    return {name: conf[name] for name in conf if name.startswith("spark.")}


def _check_master(master: str) -> None:
    if not master:
        raise ConfigurationError(
            f"the spark engine needs an active session, or a master such as -D {_MASTER}=spark://HOST:7077"
        )
    if master.startswith("spark://"):
        joining.check_reachable("Spark", master, _MASTER)


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise JobFailed("Spark needs Java, which was not found; install Java 17 or later, or correct JAVA_HOME")
