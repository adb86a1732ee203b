"""Finding the cluster's own client on this machine."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from sengi import properties, site_files
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError


class Installation(NamedTuple):
    command: str
    streaming_jar: str
    site: Configuration


def find(conf: Configuration) -> Installation:
    home = os.environ.get("HADOOP_HOME")
    command = (home and shutil.which(os.path.join(home, "bin", "hadoop"))) or shutil.which("hadoop")
    if not command:
        raise ConfigurationError(
            f"the {conf[properties.FRAMEWORK]} engine needs Hadoop's client; set HADOOP_HOME, or put hadoop on the PATH"
        )
    root = Path(home) if home else Path(command).resolve().parents[1]
    usual = root / "etc/hadoop" if (root / "etc/hadoop").is_dir() else "/etc/hadoop/conf"
    site = site_files.read(os.environ.get(site_files.CONF_DIR) or str(usual), "core", "yarn", "mapred", "tez")
    return Installation(command, _streaming_jar(conf, root), site)


def _streaming_jar(conf: Configuration, root: Path) -> str:
    if given := conf.get(properties.HADOOP_STREAMING_JAR):
        if not os.path.isfile(given):
            raise ConfigurationError(f"{properties.HADOOP_STREAMING_JAR} is {given}, but there is no such file")
        return given
    mapred = os.environ.get("HADOOP_MAPRED_HOME") or "/usr/lib/hadoop-mapreduce"  # where packaged Hadoops have it
    for folder in (root / "share/hadoop/tools/lib", Path(mapred)):
        for jar in sorted(folder.glob("hadoop-streaming*.jar")):
            if not jar.stem.endswith(("sources", "tests")):
                return str(jar)
    raise ConfigurationError(
        f"no Streaming jar is under {root} or {mapred}; name it with -D {properties.HADOOP_STREAMING_JAR}=FILE"
    )
