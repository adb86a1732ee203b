"""For each node of a graph, the nodes that point at it."""

from sengi import Job, Mapper, Reducer, Tool


class EdgeMapper(Mapper):
    def map(self, offset, line, context):
        source, target = line.split()
        context.write(int(target), int(source))


class SourcesReducer(Reducer):
    def reduce(self, target, sources, context):
        context.write(target, ",".join(str(source) for source in sorted(sources)))


class ReverseEdges(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=EdgeMapper, reducer=SourcesReducer).run()


if __name__ == "__main__":
    ReverseEdges.main()
