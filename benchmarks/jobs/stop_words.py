"""Count lower-cased words, leaving out the stop words."""

import re

from sengi import Job, Mapper, Reducer, Tool

WORD = re.compile(r"\b\w+\b")
STOP_WORDS = {"a", "an", "and", "as", "at", "be", "by", "for", "in", "is", "it", "of", "on", "or", "the", "to"}


class WordMapper(Mapper):
    def map(self, offset, line, context):
        for word in WORD.findall(line.lower()):
            if word not in STOP_WORDS:
                context.write(word, 1)


class SumReducer(Reducer):
    def reduce(self, word, counts, context):
        context.write(word, sum(counts))


class StopWords(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=WordMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    StopWords.main()
