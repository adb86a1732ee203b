"""Events per type and country, from JSON Lines."""

import json

from sengi import Job, Mapper, Reducer, Tool


class EventMapper(Mapper):
    def map(self, offset, line, context):
        event = json.loads(line)
        context.write((event["type"], event["country"]), 1)


class SumReducer(Reducer):
    def reduce(self, key, counts, context):
        context.write(key, sum(counts))


class EventCounts(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=EventMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    EventCounts.main()
