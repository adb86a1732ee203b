"""Lowest, mean and highest temperature per station."""

from sengi import Job, Mapper, Reducer, Tool


class ReadingMapper(Mapper):
    def map(self, offset, line, context):
        station, temperature = line.split(";")
        context.write(station, float(temperature))


class RangeReducer(Reducer):
    def reduce(self, station, temperatures, context):
        readings = list(temperatures)
        context.write(station, (min(readings), sum(readings) / len(readings), max(readings)))


class Stations(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=ReadingMapper, reducer=RangeReducer).run()


if __name__ == "__main__":
    Stations.main()
