"""The mean length of the words that start with each letter. `-D caseSensitive=true` keeps capitals apart."""

from collections.abc import Iterator

from sengi import Context, Job, Mapper, Reducer, Tool
from sengi.examples.words import WORD


class LetterMapper(Mapper[int, str, str, int]):
    def setup(self, context: Context[str, int]) -> None:
        self.case_sensitive = context.conf.get_bool("caseSensitive", False)

    def map(self, offset: int, line: str, context: Context[str, int]) -> None:
        for word in WORD.findall(line):
            context.write(word[0] if self.case_sensitive else word[0].lower(), len(word))


class AverageReducer(Reducer[str, int, str, float]):
    def reduce(self, letter: str, lengths: Iterator[int], context: Context[str, float]) -> None:
        total = count = 0
        for length in lengths:
            total += length
            count += 1
        context.write(letter, total / count)


class AvgWordLength(Tool):
    usage = "[-D caseSensitive=true] INPUT OUTPUT"

    def run(self, args: list[str]) -> int:
        if len(args) != 2:
            return self.usage_error()
        source, target = args
        Job(self.conf, input=source, output=target, mapper=LetterMapper, reducer=AverageReducer).run()
        return 0


if __name__ == "__main__":
    AvgWordLength.main()
