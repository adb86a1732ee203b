"""Count words after removing the punctuation."""

import re

from sengi import Job, Mapper, Reducer, Tool


class WordMapper(Mapper):
    def map(self, offset, line, context):
        cleaned = re.sub(r"[^\w\s]", "", line.lower())
        for word in cleaned.split():
            context.write(word, 1)


class SumReducer(Reducer):
    def reduce(self, word, counts, context):
        context.write(word, sum(counts))


class StripPunctuation(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=WordMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    StripPunctuation.main()
