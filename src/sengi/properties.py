"""The names of the properties that Sengi reads, and Hadoop's deprecated spellings of them."""

FRAMEWORK = "mapreduce.framework.name"
JOB_NAME = "mapreduce.job.name"
REDUCES = "mapreduce.job.reduces"
DEFAULT_FS = "fs.defaultFS"
CACHE_FILES = "mapreduce.job.cache.files"
CACHE_ARCHIVES = "mapreduce.job.cache.archives"

SPLIT_MAX = "mapreduce.input.fileinputformat.split.maxsize"
SPLIT_MIN = "mapreduce.input.fileinputformat.split.minsize"
RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
IGNORE_SUBFOLDERS = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
RECORD_DELIMITER = "textinputformat.record.delimiter"
MAX_LINE_LENGTH = "mapreduce.input.linerecordreader.line.maxlength"
SKIP_RECORDS = "mapreduce.map.skip.maxrecords"

OUTPUT_BASENAME = "mapreduce.output.basename"
OUTPUT_SEPARATOR = "mapreduce.output.textoutputformat.separator"
OUTPUT_COMPRESS = "mapreduce.output.fileoutputformat.compress"
OUTPUT_CODEC = "mapreduce.output.fileoutputformat.compress.codec"
NEW_API = "mapred.mapper.new-api"
MARK_SUCCESS = "mapreduce.fileoutputcommitter.marksuccessfuljobs"

TASK_PARTITION = "mapreduce.task.partition"
TASK_IS_MAP = "mapreduce.task.ismap"
MAP_INPUT_FILE = "mapreduce.map.input.file"

COMPILE = "sengi.compile"
WORKERS = "sengi.local.workers"
SCRATCH = "sengi.local.dir"
TASK_MEMORY = "sengi.task.memory.mb"
INPUT_ENCODING = "sengi.input.encoding"
INPUT_ERRORS = "sengi.input.errors"
OVERWRITE = "sengi.output.overwrite"
LAZY_OUTPUT = "sengi.output.lazy"
MULTILINE = "sengi.output.text.multiline"
ARCHIVE_MAX_SIZE = "sengi.archive.max.size"
LOG_LEVEL = "sengi.log.level"
REPORT = "sengi.report"
CLUSTER_MAP_TASKS = "sengi.cluster.map.tasks"
RAY_ADDRESS = "sengi.ray.address"
HADOOP_PYTHON = "sengi.hadoop.python"
HADOOP_ENVIRONMENT = "sengi.hadoop.environment"
HADOOP_STREAMING_JAR = "sengi.hadoop.streaming.jar"
HADOOP_FOLDER = "sengi.hadoop.dir"

DEPRECATED = {
    "fs.default.name": DEFAULT_FS,
    "io.sort.factor": "mapreduce.task.io.sort.factor",
    "io.sort.mb": "mapreduce.task.io.sort.mb",
    "key.value.separator.in.input.line": "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
    "map.input.file": MAP_INPUT_FILE,
    "map.input.length": "mapreduce.map.input.length",
    "map.input.start": "mapreduce.map.input.start",
    "map.output.key.field.separator": "mapreduce.map.output.key.field.separator",
    "map.output.key.value.fields.spec": "mapreduce.fieldsel.map.output.key.value.fields.spec",
    "mapred.cache.archives": CACHE_ARCHIVES,
    "mapred.cache.files": CACHE_FILES,
    "mapred.compress.map.output": "mapreduce.map.output.compress",
    "mapred.data.field.separator": "mapreduce.fieldsel.data.field.separator",
    "mapred.input.dir": "mapreduce.input.fileinputformat.inputdir",
    "mapred.input.dir.recursive": RECURSIVE,
    "mapred.job.id": "mapreduce.job.id",
    "mapred.job.name": JOB_NAME,
    "mapred.job.queue.name": "mapreduce.job.queuename",
    "mapred.line.input.format.linespermap": "mapreduce.input.lineinputformat.linespermap",
    "mapred.linerecordreader.maxlength": MAX_LINE_LENGTH,
    "mapred.map.max.attempts": "mapreduce.map.maxattempts",
    "mapred.map.tasks": "mapreduce.job.maps",
    "mapred.max.split.size": SPLIT_MAX,
    "mapred.min.split.size": SPLIT_MIN,
    "mapred.output.compress": OUTPUT_COMPRESS,
    "mapred.output.compression.codec": OUTPUT_CODEC,
    "mapred.output.compression.type": "mapreduce.output.fileoutputformat.compress.type",
    "mapred.output.dir": "mapreduce.output.fileoutputformat.outputdir",
    "mapred.output.key.comparator.class": "mapreduce.job.output.key.comparator.class",
    "mapred.output.key.class": "mapreduce.job.output.key.class",
    "mapred.output.value.class": "mapreduce.job.output.value.class",
    "mapred.reduce.max.attempts": "mapreduce.reduce.maxattempts",
    "mapred.reduce.tasks": REDUCES,
    "mapred.skip.map.max.skip.records": SKIP_RECORDS,
    "mapred.task.id": "mapreduce.task.attempt.id",
    "mapred.task.is.map": TASK_IS_MAP,
    "mapred.task.partition": TASK_PARTITION,
    "mapred.task.timeout": "mapreduce.task.timeout",
    "mapred.text.key.comparator.options": "mapreduce.partition.keycomparator.options",
    "mapred.text.key.partitioner.options": "mapreduce.partition.keypartitioner.options",
    "mapred.textoutputformat.separator": OUTPUT_SEPARATOR,
    "mapred.tip.id": "mapreduce.task.id",
    "mapred.work.output.dir": "mapreduce.task.output.dir",
    "reduce.output.key.value.fields.spec": "mapreduce.fieldsel.reduce.output.key.value.fields.spec",
}


def current_name(name: str) -> str:
    name = name.strip()
    return DEPRECATED.get(name, name)


def is_secret(name: str) -> bool:
    """Whether a property holds a credential, to be kept out of logs and of commands' environments."""
    name = name.lower()
    marks = ("secret", "password", "token", "credential", "access.key", "account.key", "encryption.key", "account_key")
    is_ours = name.startswith(("fs.", "dfs.", "hadoop.", "ssl.", "spark.", "sengi."))
    return is_ours and (name.startswith("sengi.fs.") or any(mark in name for mark in marks))
