"""Bytes sent to each client with status 200."""

from sengi import Job, Mapper, Reducer, Tool


class TrafficMapper(Mapper):
    def map(self, offset, line, context):
        fields = line.split()
        if fields[8] == "200" and fields[9] != "-":
            context.write(fields[0], int(fields[9]))


class SumReducer(Reducer):
    def reduce(self, client, sizes, context):
        context.write(client, sum(sizes))


class Traffic(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=TrafficMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    Traffic.main()
