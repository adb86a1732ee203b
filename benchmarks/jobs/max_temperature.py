"""The highest trustworthy temperature of each year, from NCDC's fixed columns."""

from sengi import Job, Mapper, Reducer, Tool

MISSING = 9999


class ReadingMapper(Mapper):
    def map(self, offset, line, context):
        year, temperature, quality = line[15:19], int(line[87:92]), line[92]
        if temperature != MISSING and quality in "01459":
            context.write(year, temperature)


class MaxReducer(Reducer):
    def reduce(self, year, temperatures, context):
        context.write(year, max(temperatures))


class MaxTemperature(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=ReadingMapper, combiner=MaxReducer, reducer=MaxReducer).run()


if __name__ == "__main__":
    MaxTemperature.main()
