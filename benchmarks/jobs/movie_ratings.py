"""Mean rating per title, with the titles looked up in a side file."""

from sengi import Job, Mapper, Reducer, Tool


class RatingMapper(Mapper):
    def setup(self, context):
        self.titles = {}
        with open(context.conf["titles"], encoding="utf-8") as file:
            for line in file:
                movie, title = line.rstrip("\n").split("\t")
                self.titles[movie] = title

    def map(self, offset, line, context):
        fields = line.split(",")
        context.write(self.titles[fields[1]], float(fields[2]))


class MeanReducer(Reducer):
    def reduce(self, title, ratings, context):
        total = count = 0
        for rating in ratings:
            total += rating
            count += 1
        context.write(title, total / count)


class MovieRatings(Tool):
    usage = "-D titles=FILE INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=RatingMapper, reducer=MeanReducer).run()


if __name__ == "__main__":
    MovieRatings.main()
