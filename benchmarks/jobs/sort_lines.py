"""Sort lines, by making each one a key."""

from sengi import Job, Mapper, Tool


class LineMapper(Mapper):
    def map(self, offset, line, context):
        context.write(line, None)


class SortLines(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=LineMapper).run()


if __name__ == "__main__":
    SortLines.main()
