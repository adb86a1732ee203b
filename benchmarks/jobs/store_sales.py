"""Total sales per store, counting the rows that cannot be read."""

from sengi import Job, Mapper, Reducer, Tool


class SaleMapper(Mapper):
    def map(self, offset, line, context):
        try:
            _date, _time, store, _item, cost, _payment = line.strip().split("\t")
            context.write(store, float(cost))
        except ValueError:
            context.counter("Sales", "Bad rows").increment()


class SumReducer(Reducer):
    def reduce(self, store, costs, context):
        context.write(store, sum(costs))


class StoreSales(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=SaleMapper, combiner=SumReducer, reducer=SumReducer).run()


if __name__ == "__main__":
    StoreSales.main()
