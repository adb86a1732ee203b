"""How often each letter occurs."""

from sengi import Job, Mapper, Reducer, Tool


class LetterMapper(Mapper):
    def map(self, offset, line, context):
        for char in line.lower():
            if char.isalpha():
                context.write(char, 1)


class SumReducer(Reducer):
    def reduce(self, char, counts, context):
        context.write(char, sum(counts))


class Characters(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=LetterMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    Characters.main()
