"""Mean response size per day."""

from sengi import Job, Mapper, Reducer, Tool


class SizeMapper(Mapper):
    def map(self, offset, line, context):
        fields = line.split()
        day = fields[3][1:12]
        try:
            size = int(fields[-1])
        except ValueError:
            return
        context.write(day, size)


class MeanReducer(Reducer):
    def reduce(self, day, sizes, context):
        total = count = 0
        for size in sizes:
            total += size
            count += 1
        context.write(day, total / count)


class DailySize(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=SizeMapper, reducer=MeanReducer).run()


if __name__ == "__main__":
    DailySize.main()
