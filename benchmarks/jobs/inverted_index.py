"""The files in which each word occurs."""

import os
import re

from sengi import Job, Mapper, Reducer, Tool


class WordMapper(Mapper):
    def map(self, offset, line, context):
        name = os.path.basename(context.input_file)
        for word in re.findall(r"\w+", line.lower()):
            context.write(word, name)


class PostingsReducer(Reducer):
    def reduce(self, word, names, context):
        context.write(word, ",".join(sorted(set(names))))


class InvertedIndex(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=WordMapper, reducer=PostingsReducer).run()


if __name__ == "__main__":
    InvertedIndex.main()
