"""Requests per bucket of clients. The mapper compiles, but every record outgrows 64 bits, and goes back to CPython."""

from sengi import Job, Tool


def bucket(offset, line, context):
    fingerprint = 0
    for part in line.split()[0].split("."):
        fingerprint = (fingerprint + int(part) + 1) * 1_000_000_007
    context.write(fingerprint % 4093, 1)


def add(bucket, counts, context):
    context.write(bucket, sum(counts))


class FingerprintClients(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args):
        source, target = args
        Job(self.conf, input=source, output=target, mapper=bucket, combiner=add, reducer=add).run()


if __name__ == "__main__":
    FingerprintClients.main()
