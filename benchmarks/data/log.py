"""A web server's access log in Common Log Format, about 95 bytes a line."""

from datetime import date, timedelta
from itertools import count

import numpy as np
import pyarrow.compute as pc

from benchmarks.data.columns import (
    ROWS,
    Blocks,
    Column,
    Random,
    clock,
    concatenate,
    digits,
    join,
    mixed,
    sometimes,
    strings,
    uniform,
    zipf,
)
from benchmarks.data.prose import names

CLIENTS = 300_000
NETWORKS = 30_000
PATHS = 20_000
FOLDERS = ["images", "docs", "static/img", "products", "blog/posts", "downloads", "news"]
EXTENSIONS = [".html"] * 6 + [".jpg"] * 4 + [".gif"] * 3 + [".JPG", ".GIF", ".png", ".css", ".js", "/"]


def clients(random: Random) -> Column:
    networks = (1 << 16) + random.choice(222 << 16, NETWORKS, replace=False)
    network, host = np.divmod(random.choice(NETWORKS * 254, CLIENTS, replace=False), 254)
    prefix = networks[network]
    return join(*map(digits, (prefix >> 16, prefix >> 8 & 255, prefix & 255, host + 1)), separator=".")


def paths(random: Random) -> Column:
    parts = zip(random.choice(FOLDERS, PATHS), names(random, PATHS), random.choice(EXTENSIONS, PATHS), strict=True)
    return strings(f"/{folder}/{name}{extension}" for folder, name, extension in parts)


def log(random: Random) -> Blocks:
    addresses, pages, popularity, times = clients(random), paths(random), zipf(PATHS), clock()
    queries = strings(f"?{name}={number}" for name in ("page", "ref") for number in range(1, 11))
    for days in count():
        day = date(2024, 1, 1) + timedelta(days)
        status = mixed(random, {"200": 80, "304": 9, "404": 5, "302": 3, "301": 1, "403": 1, "500": 1})
        size = sometimes(random, 0.01, "-", digits(random.lognormal(8.3, 1.4, ROWS).astype(int)))
        line = join(
            uniform(random, addresses),
            f" - - [{day:%d/%b/%Y}:",
            times.take(np.sort(random.integers(len(times), size=ROWS))),
            ' +0000] "',
            mixed(random, {"GET ": 94, "POST ": 5, "HEAD ": 1}),
            pages.take(popularity.draw(random)),
            sometimes(random, 0.08, uniform(random, queries), ""),
            ' HTTP/1.1" ',
            status,
            " ",
            pc.if_else(pc.equal(status, "304"), "-", size),
            "\n",
        )
        yield concatenate(line)
