"""Delimited, fixed-column and JSON records."""

from datetime import date, timedelta
from itertools import count

import numpy as np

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

MOVIES = 20_000
NODES = 1_000_000


def proper_names(random: Random, total: int) -> Column:
    return strings(name.capitalize() for name in names(random, total))


def dates() -> Column:
    return strings(str(date(2020, 1, 1) + timedelta(days)) for days in range(5 * 365))


def prices() -> Column:
    return strings(f"{cents / 100:.2f}" for cents in range(1, 50_000))


def lines(random: Random) -> Blocks:
    """100 random printable bytes, the line ending included."""
    while True:
        block = random.integers(ord("!"), ord("~") + 1, (ROWS, 100), dtype=np.uint8)
        block[:, -1] = ord("\n")
        yield block.tobytes()


def temperatures(random: Random) -> Blocks:
    """station;12.3"""
    stations = proper_names(random, 400)
    climates = random.integers(-50, 300, len(stations))
    readings = strings(f";{tenths / 10:.1f}\n" for tenths in range(-999, 1000))
    while True:
        station = random.integers(len(stations), size=ROWS)
        tenths = (climates[station] + random.normal(0, 100, ROWS).astype(int)).clip(-999, 999)
        yield concatenate(join(stations.take(station), readings.take(tenths + 999)))


def sales(random: Random) -> Blocks:
    """Date, time, store, item, cost and payment, between tabs. A few rows are cut short or have no cost."""
    leading = dates(), clock(), proper_names(random, 100), proper_names(random, 20)
    costs = prices()
    while True:
        start = join(*(uniform(random, values) for values in leading), separator="\t")
        cost = sometimes(random, 0.001, "N/A", uniform(random, costs))
        payment = mixed(random, {"Visa": 4, "MasterCard": 3, "Cash": 2, "Amex": 1})
        yield concatenate(join(start, sometimes(random, 0.001, "\n", join("\t", cost, "\t", payment, "\n"))))


def titles(random: Random) -> bytes:
    """The side file of `ratings`: movie and title, with a tab between."""
    years = digits(random.integers(1930, 2025, MOVIES))
    return concatenate(
        join(digits(np.arange(1, MOVIES + 1)), "\tThe ", proper_names(random, MOVIES), " (", years, ")\n")
    )


def ratings(random: Random) -> Blocks:
    """user,movie,rating,timestamp"""
    popularity, movies = zipf(MOVIES), digits(random.permutation(MOVIES) + 1)
    stars = strings(str(halves / 2) for halves in range(1, 11))
    while True:
        user = digits(random.integers(1, 200_000, ROWS))
        timestamp = digits(random.integers(1_000_000_000, 1_700_000_000, ROWS))
        movie = movies.take(popularity.draw(random))
        yield concatenate(join(user, ",", movie, ",", uniform(random, stars), ",", timestamp, "\n"))


def edges(random: Random) -> Blocks:
    """Source and target, with a tab between. A few nodes are the target of many edges."""
    labels = random.permutation(NODES)
    while True:
        target = labels[(random.random(ROWS) ** 2 * NODES).astype(int)]
        yield concatenate(join(digits(random.integers(NODES, size=ROWS)), "\t", digits(target), "\n"))


def weather(random: Random) -> Blocks:
    """NCDC's fixed columns: the year in [15:19], tenths of a degree in [87:92], and their quality in [92]."""
    stations = strings(f"0057{number:06}99999" for number in random.integers(10**6, size=1000))
    years = digits(np.arange(1901, 2025))
    readings = strings(f"{tenths:+05}" for tenths in random.normal(100, 110, 200_000).astype(int))
    while True:
        line = join(
            uniform(random, stations),
            uniform(random, years),
            "010103004+51317+028783FM-12+017199999V0203201N00721004501CN0100001N9",
            sometimes(random, 0.02, "+9999", uniform(random, readings)),
            mixed(random, {"1": 85, "5": 8, "0": 2, "2": 3, "3": 2}),
            "-01391102681\n",
        )
        yield concatenate(line)


def events(random: Random) -> Blocks:
    """JSON Lines, spaced as `json.dumps` writes them."""
    countries = strings(first + second for first in "ABCDEFGH" for second in "AEIORSTU")
    days, times, pages, popularity = dates(), clock(), strings(names(random, 5000)), zipf(len(countries))
    while True:
        line = join(
            *('{"time": "', uniform(random, days), "T", uniform(random, times)),
            *('Z", "user": ', digits(random.integers(1, 10**6, ROWS))),
            *(', "type": "', mixed(random, {"view": 60, "click": 25, "search": 9, "purchase": 4, "signup": 2})),
            *('", "country": "', countries.take(popularity.draw(random))),
            *('", "page": "/', uniform(random, pages)),
            *('", "device": {"os": "', mixed(random, {"android": 4, "ios": 3, "windows": 2, "linux": 1})),
            *('", "touch": ', mixed(random, {"true": 7, "false": 3}), "}}\n"),
        )
        yield concatenate(line)


def orders(random: Random) -> Blocks:
    """CSV with a quoted comma: id,"Surname, Name",date,quantity,price."""
    people, days, costs = proper_names(random, 5000), dates(), prices()
    for first in count(1, ROWS):
        customer = join('"', uniform(random, people), ", ", uniform(random, people), '"')
        fields = digits(np.arange(first, first + ROWS)), customer, uniform(random, days)
        line = join(*fields, digits(random.integers(1, 10, ROWS)), uniform(random, costs), separator=",")
        yield concatenate(join(line, "\n"))
