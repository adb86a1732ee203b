"""Requests per hour of the day and status."""

import re

from sengi import Job, Mapper, Reducer, Tool

LOG_LINE = re.compile(r'(\S+) \S+ \S+ \[([^:]+):(\d{2}):\d{2}:\d{2} [^\]]+\] "([^"]*)" (\d{3}) (\S+)')


class RequestMapper(Mapper):
    def map(self, offset, line, context):
        match = LOG_LINE.match(line)
        if match:
            hour, status = match.group(3), match.group(5)
            context.write((hour, status), 1)


class SumReducer(Reducer):
    def reduce(self, key, counts, context):
        context.write(key, sum(counts))


class HourlyStatus(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=RequestMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    HourlyStatus.main()
