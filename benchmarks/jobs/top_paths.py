"""The ten most requested paths: one job counts, and a second ranks."""

import heapq
import os
import tempfile

from sengi import Job, Mapper, Reducer, Tool


class PathMapper(Mapper):
    def map(self, offset, line, context):
        context.write(line.split()[6], 1)


class SumReducer(Reducer):
    def reduce(self, path, counts, context):
        context.write(path, sum(counts))


class RankMapper(Mapper):
    def map(self, offset, line, context):
        path, count = line.split("\t")
        context.write(None, (int(count), path))


class TopReducer(Reducer):
    def reduce(self, key, pairs, context):
        for count, path in heapq.nlargest(10, pairs):
            context.write(path, count)


class TopPaths(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        with tempfile.TemporaryDirectory() as scratch:
            counts = os.path.join(scratch, "counts")
            Job(self.conf, input=source, output=counts, mapper=PathMapper, reducer=SumReducer).run()
            Job(self.conf, input=counts, output=target, mapper=RankMapper, reducer=TopReducer).run()


if __name__ == "__main__":
    TopPaths.main()
