"""Distinct pages that each client asked for."""

from sengi import Job, Mapper, Reducer, Tool


class PageMapper(Mapper):
    def map(self, offset, line, context):
        fields = line.split()
        context.write(fields[0], fields[6])


class DistinctReducer(Reducer):
    def reduce(self, client, pages, context):
        context.write(client, len(set(pages)))


class Visits(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=PageMapper, reducer=DistinctReducer).run()


if __name__ == "__main__":
    Visits.main()
