"""Count the requests for JPG files, GIF files and anything else in a web server's log, with counters alone."""

from sengi import Context, Job, Mapper, Tool


class ImageMapper(Mapper[int, str, None, None]):
    def map(self, offset: int, line: str, context: Context[None, None]) -> None:
        pieces = line.split('"')
        if len(pieces) < 2:
            return
        request = pieces[1].rstrip(" ").split(" ")  # GET /cat.jpg HTTP/1.1
        if len(request) < 2:
            return
        path = request[1].lower()
        if path.endswith(".jpg"):
            context.counter("ImageCounter", "jpg").increment()
        elif path.endswith(".gif"):
            context.counter("ImageCounter", "gif").increment()
        else:
            context.counter("ImageCounter", "other").increment()


class ImageCounter(Tool):
    usage = "INPUT OUTPUT"

    def run(self, args: list[str]) -> int:
        if len(args) != 2:
            return self.usage_error()
        source, target = args
        result = Job(self.conf, input=source, output=target, mapper=ImageMapper, reducers=0).run()
        for kind in ("jpg", "gif", "other"):
            print(f"{kind.upper():5} = {result.counters['ImageCounter'][kind]}")
        return 0


if __name__ == "__main__":
    ImageCounter.main()
