"""404s per path, without the query string."""

from sengi import Job, Mapper, Reducer, Tool


class NotFoundMapper(Mapper):
    def map(self, offset, line, context):
        fields = line.split()
        if fields[8] == "404":
            path = fields[6].split("?")[0]
            context.write(path, 1)


class SumReducer(Reducer):
    def reduce(self, path, counts, context):
        context.write(path, sum(counts))


class NotFound(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=NotFoundMapper, reducer=SumReducer).run()


if __name__ == "__main__":
    NotFound.main()
