"""The site files of a one-node Hadoop cluster on loopback. It has a network of its own, so the ports can be fixed."""

from pathlib import Path
from xml.etree import ElementTree

NAMENODE = "hdfs://localhost:8020"
LOG = """\
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
"""


def write(folder: Path, jars: Path, data: Path) -> None:
    (folder / "log4j.properties").write_text(LOG)
    for name, settings in site_files(jars, data).items():
        root = ElementTree.Element("configuration")
        for setting, value in settings.items():
            element = ElementTree.SubElement(root, "property")
            ElementTree.SubElement(element, "name").text = setting
            ElementTree.SubElement(element, "value").text = str(value)
        ElementTree.ElementTree(root).write(folder / f"{name}.xml")


def site_files(jars: Path, data: Path) -> dict[str, dict[str, object]]:
    classpath = f"$HADOOP_CONF_DIR,{jars}/common/*"
    return {
        "core-site": {"fs.defaultFS": NAMENODE, "hadoop.tmp.dir": data},
        "hdfs-site": {
            "dfs.replication": 1,
            "fs.trash.interval": 60,
            "dfs.namenode.http-address": "localhost:9870",
            "dfs.datanode.address": "localhost:9866",
            "dfs.datanode.http.address": "localhost:9864",
            "dfs.datanode.ipc.address": "localhost:9867",
        },
        "yarn-site": {
            "yarn.resourcemanager.hostname": "localhost",
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,  # one node can afford it
            "yarn.nodemanager.hostname": "localhost",
            "yarn.nodemanager.aux-services": "mapreduce_shuffle",
            "yarn.nodemanager.log-dirs": data / "logs",
            "yarn.nodemanager.resource.memory-mb": 8192,
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
            "yarn.nodemanager.env-whitelist": "JAVA_HOME,JDK_JAVA_OPTIONS,HADOOP_CONF_DIR,PATH,LANG,TZ,"
            "AWS_EC2_METADATA_DISABLED,AWS_ENDPOINT_URL,AWS_ACCESS_KEY_ID,AWS_SECRET_ACCESS_KEY",
            "yarn.application.classpath": classpath,
        },
        "capacity-scheduler": {
            "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
            "yarn.scheduler.capacity.node-locality-delay": -1,
            "yarn.scheduler.capacity.root.queues": "default,nightly",
            "yarn.scheduler.capacity.root.default.capacity": 50,
            "yarn.scheduler.capacity.root.default.user-limit-factor": 2,
            "yarn.scheduler.capacity.root.nightly.capacity": 50,
            "yarn.scheduler.capacity.root.nightly.user-limit-factor": 2,
        },
        "mapred-site": {
            "mapreduce.framework.name": "yarn",
            "mapreduce.application.classpath": classpath,
            "mapreduce.jobhistory.address": "",  # there is no history server
            "yarn.app.mapreduce.am.resource.mb": 1024,
            "yarn.app.mapreduce.am.command-opts": "-Xmx600m",
        },
        "tez-site": {"tez.lib.uris": (jars / "tez").as_uri(), "tez.use.cluster.hadoop-libs": "true"},
    }
