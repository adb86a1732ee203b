"""Groups of words that are made of the same letters."""

import re

from sengi import Job, Mapper, Reducer, Tool


class LettersMapper(Mapper):
    def map(self, offset, line, context):
        for word in re.findall(r"[a-z]+", line.lower()):
            context.write("".join(sorted(word)), word)


class GroupReducer(Reducer):
    def reduce(self, letters, words, context):
        group = sorted(set(words))
        if len(group) > 1:
            context.write(letters, ",".join(group))


class Anagrams(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=LettersMapper, reducer=GroupReducer).run()


if __name__ == "__main__":
    Anagrams.main()
