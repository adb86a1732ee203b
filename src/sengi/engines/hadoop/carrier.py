"""The command line of the Streaming job that carries Sengi's."""

from __future__ import annotations

import sys
from urllib.parse import quote

from sengi import properties, storage
from sengi.configuration import Configuration
from sengi.engines.hadoop import wire
from sengi.errors import ConfigurationError

MANIFEST, OUTCOMES = "manifest", "outcomes"
"""The carrier's input and output, in the job's folder."""

_FOR_HADOOP = ("mapreduce.", "mapred.", "yarn.", "tez.", "dfs.", "fs.", "hadoop.", "ipc.")
# These describe the records of the user's job. Applied to the carrier, they would garble it.
_FOR_SENGI = (
    *("mapreduce.input.", "mapreduce.output.", "mapreduce.partition.", "mapreduce.fieldsel.", "mapreduce.job.cache."),
    *("mapreduce.fileoutputcommitter.", "mapreduce.map.output.key.", "mapreduce.map.skip.", "mapreduce.reduce.skip."),
    *("mapreduce.job.maps", "mapreduce.job.output.", "mapred.mapper.", "mapred.reducer.", "mapred.output."),
)
_FIXED = {
    "mapreduce.input.lineinputformat.linespermap": "1",
    properties.OUTPUT_COMPRESS: "false",
    "stream.reduce.input": "rawbytes",
    "stream.jobconf.truncate.limit": "0",  # or each property, with any password in a site file, becomes a variable
    "tez.shuffle-vertex-manager.enable.auto-parallel": "false",
}
QUICK_START = "-XX:TieredStopAtLevel=1"
"""These JVMs only start and copy bytes, so the optimising compiler would never repay its time."""
_JVM_OPTIONS = ("mapreduce.map.java.opts", "mapreduce.reduce.java.opts", "yarn.app.mapreduce.am.admin-command-opts")
QUICK_POLLING = {
    "mapreduce.client.progressmonitor.pollinterval": "200",
    "mapreduce.client.completion.pollinterval": "200",
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "200",
}
# Where neither the user nor the site says otherwise. Hadoop's defaults suit tasks that take minutes, in the JVM.
_PREFERRED = QUICK_POLLING | {
    "mapreduce.job.heap.memory-mb.ratio": "0.4",
    "tez.container.max.java.heap.fraction": "0.4",
}


def arguments(conf: Configuration, site: Configuration, folder: str, reducers: int) -> list[str]:
    """What follows `hadoop jar STREAMING`. The job's folder has the order and the manifest."""
    settings = {name: value for name, value in _PREFERRED.items() if name not in site} | passed_on(conf, site) | _FIXED
    settings |= {properties.REDUCES: str(reducers), "stream.map.output": "rawbytes" if reducers else "text"}
    settings |= {name: f"{QUICK_START} {settings.get(name) or site.get(name, '')}".strip() for name in _JVM_OPTIONS}
    settings[properties.DEFAULT_FS] = default_fs(conf, site)
    environment = conf.get(properties.HADOOP_ENVIRONMENT)
    python = conf.get(properties.HADOOP_PYTHON) or (f"{wire.ENVIRONMENT}/bin/python" if environment else sys.executable)
    worker = f'"{python}" -m sengi.engines.hadoop.worker'
    return [
        *(word for name, value in settings.items() for word in ("-D", f"{name}={value}")),
        *("-files", _uri(f"{folder}/{wire.ORDER}")),
        *(("-archives", f"{_archive(environment, conf)}#{wire.ENVIRONMENT}") if environment else ()),
        *("-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat"),
        *("-input", _uri(f"{folder}/{MANIFEST}"), "-output", _uri(f"{folder}/{OUTCOMES}")),
        *("-mapper", f"{worker} map"),
        *(("-reducer", f"{worker} reduce") if reducers else ()),
    ]


def passed_on(conf: Configuration, site: Configuration) -> dict[str, str]:
    """The job's settings that are Hadoop's to act on. Credentials stay out, since its web pages show the rest."""
    hadoops = [name for name in conf if name.startswith(_FOR_HADOOP) and not name.startswith(_FOR_SENGI)]
    settings = {name: conf[name] for name in hadoops if not name.endswith(".class") and not properties.is_secret(name)}
    changed = {name: value for name, value in settings.items() if value != site.get(name)}
    return changed | {properties.FRAMEWORK: conf[properties.FRAMEWORK].strip().lower()}


def default_fs(conf: Configuration, site: Configuration) -> str:
    """The cluster's own file system. `-fs` only says where the user's paths are, unless the site names none."""
    if not (found := site.get(properties.DEFAULT_FS) or conf.get(properties.DEFAULT_FS)):
        raise ConfigurationError(
            f"Hadoop's core-site.xml has no {properties.DEFAULT_FS}; point HADOOP_CONF_DIR at the cluster's site files"
        )
    return found


def _archive(given: str, conf: Configuration) -> str:
    path = storage.resolve(given, conf) if storage.scheme_of(given) else given
    system = storage.filesystem(path)
    if not system.status(path) or not path.endswith((".tar.gz", ".tgz", ".tar", ".zip")):
        raise ConfigurationError(
            f"{properties.HADOOP_ENVIRONMENT} is {given}, but must be a tar or zip file that exists"
        )
    return _uri(system.absolute(path))


def _uri(path: str) -> str:
    root = storage.root_of(path) if storage.scheme_of(path) else ""
    return (root or "file://") + quote(path[len(root) :])
