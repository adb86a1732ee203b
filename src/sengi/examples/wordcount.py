"""Count how often each word occurs. `-D tokenizer=whitespace` splits at white space only."""

from collections.abc import Iterator

from sengi import Context, Job, Mapper, Reducer, Tool
from sengi.examples.words import WORD


class WordMapper(Mapper[int, str, str, int]):
    def setup(self, context: Context[str, int]) -> None:
        self.at_whitespace = context.conf.get_choice("tokenizer", ["words", "whitespace"]) == "whitespace"

    def map(self, offset: int, line: str, context: Context[str, int]) -> None:
        for word in line.split() if self.at_whitespace else WORD.findall(line):
            context.write(word, 1)


class SumReducer(Reducer[str, int, str, int]):
    def reduce(self, word: str, counts: Iterator[int], context: Context[str, int]) -> None:
        context.write(word, sum(counts))


class WordCount(Tool):
    usage = "[-D tokenizer=whitespace] INPUT OUTPUT"

    def run(self, args: list[str]) -> int:
        if len(args) != 2:
            return self.usage_error()
        source, target = args
        Job(self.conf, input=source, output=target, mapper=WordMapper, combiner=SumReducer, reducer=SumReducer).run()
        return 0


if __name__ == "__main__":
    WordCount.main()
