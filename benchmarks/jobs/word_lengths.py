"""A histogram of word lengths."""

from sengi import Job, Mapper, Reducer, Tool


class LengthMapper(Mapper):
    def map(self, offset, line, context):
        for word in line.split():
            context.write(len(word), 1)


class SumReducer(Reducer):
    def reduce(self, length, counts, context):
        context.write(length, sum(counts))


class WordLengths(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=LengthMapper, reducer=SumReducer).run()


if __name__ == "__main__":
    WordLengths.main()
