"""Hits per /24 network."""

from sengi import Job, Mapper, Reducer, Tool


class NetworkMapper(Mapper):
    def map(self, offset, line, context):
        address = line.split()[0]
        a, b, c, _ = address.split(".")
        context.write(f"{a}.{b}.{c}.0/24", 1)


class SumReducer(Reducer):
    def reduce(self, network, counts, context):
        context.write(network, sum(counts))


class Networks(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=NetworkMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    Networks.main()
