"""The lines that match a pattern."""

import re

from sengi import Job, Mapper, Tool


class MatchMapper(Mapper):
    def setup(self, context):
        self.pattern = re.compile(context.conf["pattern"])

    def map(self, offset, line, context):
        if self.pattern.search(line):
            context.write(line, None)


class Grep(Tool):
    usage = "-D pattern=REGEX INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=MatchMapper, reducers=0).run()


if __name__ == "__main__":
    Grep.main()
