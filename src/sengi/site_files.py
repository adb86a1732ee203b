"""The site files of the Hadoop cluster that this machine is a client of."""

from __future__ import annotations

import os

from sengi import storage
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError

CONF_DIR = "HADOOP_CONF_DIR"


def with_site_storage(conf: Configuration) -> Configuration:
    """A copy of `conf`, laid over what the files in `HADOOP_CONF_DIR` say of file systems.

    Their settings for jobs are left to Hadoop, so that a job gives the same answer on every machine.
    """
    folder = os.environ.get(CONF_DIR)
    merged = Configuration(storage.settings(read(folder, "core", "hdfs")) if folder else None)
    merged.overlay(conf)
    return merged


def read(folder: str, *names: str) -> Configuration:
    """The settings in those of the files `NAME-site.xml` that exist."""
    from sengi.conf_files import load_files

    if not os.path.isdir(folder):
        raise ConfigurationError(f"Hadoop's site files are not in {folder}, which is no folder; correct {CONF_DIR}")
    load_files(conf := Configuration(), filter(os.path.exists, (os.path.join(folder, f"{n}-site.xml") for n in names)))
    return conf
