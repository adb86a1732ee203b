"""One small job on the log for each feature: features.py FEATURE INPUT OUTPUT. A `read-` job reads a `write-` job's."""

import hashlib
from collections import Counter

from sengi import Descending, Job, Mapper, Tool
from sengi.streaming import streaming_job

FORMATS = ("csv", "jsonl", "parquet", "sequencefile", "pairs")
BY_FIELD = {
    "stream.num.map.output.key.fields": 2,
    "mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator",
    "mapreduce.partition.keycomparator.options": "-k1,1 -k2,2nr",
    "mapreduce.partition.keypartitioner.options": "-k1,1",
    "mapreduce.job.reduces": 2,
}


def sizes(offset, line, context):
    fields = line.split()
    if fields[9] != "-":
        context.write(fields[0], int(fields[9]))


def lines(offset, line, context):
    context.write(None, line)


def timed_paths(offset, line, context):
    fields = line.split()
    context.write((fields[0], offset), fields[6])


def largest_first(offset, line, context):
    fields = line.split()
    if fields[9] != "-":
        context.write((fields[8], Descending(int(fields[9]))), 1)


def kilobytes(offset, line, context):
    fields = line.split()
    if fields[9] != "-":
        context.write(int(fields[9]) / 1000, 1)


def by_status(offset, line, context):
    if line.split()[8] == "200":
        context.output("found").write(None, line)


def hashed(offset, line, context):
    context.write(hashlib.sha256(line.split()[0].encode()).hexdigest()[:3], 1)


class CountingMapper(Mapper):
    def setup(self, context):
        self.counts = Counter()

    def map(self, offset, line, context):
        self.counts[line.split()[6]] += 1

    def cleanup(self, context):
        yield from self.counts.items()


def rows(offset, row, context):
    context.write(row["key"], int(row["value"]))


def total(key, values, context):
    context.write(key, sum(values))


def first(key, values, context):
    context.write(key[0], next(values))


def spread(key, values, context):
    context.write(key, len(set(values)))


SUMS = {"mapper": sizes, "reducer": total}
JOBS = {
    "plain": SUMS,
    "reducers": SUMS | {"reducers": 8},
    "partitioner": SUMS | {"reducers": 8, "partitioner": lambda key, count: len(key) % count},
    "total-order": SUMS | {"reducers": 8, "total_order": True},
    "skipping": SUMS | {"conf": {"mapreduce.map.skip.maxrecords": 10}},
    "group-by": {"mapper": timed_paths, "reducer": first, "group_by": lambda key: key[0], "reducers": 2},
    "descending": {"mapper": largest_first, "reducer": total},
    "float-keys": {"mapper": kilobytes, "reducer": total},
    "named-output": {"mapper": by_status, "reducers": 0},
    "state": {"mapper": CountingMapper, "reducer": total},
    "uncompiled": {"mapper": hashed, "reducer": total},
    "write-gzip": {
        "mapper": lines,
        "reducers": 0,
        "conf": {"mapreduce.output.fileoutputformat.compress.codec": "gzip"},
    },
    "read-gzip": SUMS,
}
for name in FORMATS:
    JOBS[f"write-{name}"] = {"mapper": sizes, "reducers": 0, "output_format": name}
    JOBS[f"read-{name}"] = {"mapper": rows if name in FORMATS[:3] else None, "reducer": total, "input_format": name}

STREAMING_JOBS = {
    "aggregate": {"mapper": """awk '$10 != "-" { print "LongValueSum:" $1 "\\t" $10 }'""", "reducer": "aggregate"},
    "key-fields": {
        "conf": BY_FIELD,
        "mapper": """awk '{ print $1 "\\t" $10 }'""",
        "partitioner": "KeyFieldBasedPartitioner",
        "reducer": "cat",
    },
}


class Feature(Tool):
    usage = "FEATURE INPUT OUTPUT"

    def run(self, args):
        name, source, target = args
        make, job = (Job, JOBS[name]) if name in JOBS else (streaming_job, STREAMING_JOBS[name])
        self.conf.update(job.get("conf", {}))
        make(**job | {"conf": self.conf}, input=source, output=target).run()


if __name__ == "__main__":
    Feature.main()
