"""Orders per day of the week, from CSV."""

import csv
from datetime import datetime

from sengi import Job, Mapper, Reducer, Tool


class WeekdayMapper(Mapper):
    def map(self, offset, line, context):
        row = next(csv.reader([line]))
        ordered = datetime.strptime(row[2], "%Y-%m-%d")
        context.write(ordered.strftime("%A"), 1)


class SumReducer(Reducer):
    def reduce(self, weekday, counts, context):
        context.write(weekday, sum(counts))


class WeekdayOrders(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=WeekdayMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    WeekdayOrders.main()
