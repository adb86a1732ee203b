"""Count pairs of neighbouring words."""

from sengi import Job, Mapper, Reducer, Tool


class BigramMapper(Mapper):
    def map(self, offset, line, context):
        words = line.lower().split()
        for i in range(len(words) - 1):
            context.write((words[i], words[i + 1]), 1)


class SumReducer(Reducer):
    def reduce(self, bigram, counts, context):
        context.write(bigram, sum(counts))


class Bigrams(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=BigramMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    Bigrams.main()
