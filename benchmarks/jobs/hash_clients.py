"""Requests per bucket of hashed client addresses. Every record needs hashlib, and so CPython."""

import hashlib

from sengi import Job, Mapper, Reducer, Tool


class BucketMapper(Mapper):
    def map(self, offset, line, context):
        client = line.split()[0]
        context.write(hashlib.sha256(client.encode()).hexdigest()[:3], 1)


class SumReducer(Reducer):
    def reduce(self, bucket, counts, context):
        context.write(bucket, sum(counts))


class HashClients(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=BucketMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    HashClients.main()
