"""Dates and times are read, moved, compared and written as `datetime` does it."""

import os
import time
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from compiler_helpers import both_ways, text_of

START, DAY_ONE, HALF_HOUR = datetime(2000, 6, 1, 12), date(2000, 2, 28), timedelta(minutes=30)
INDIA = timezone(timedelta(hours=5, minutes=30))
MOMENTS = [datetime(1999, 12, 25) + timedelta(days=step, seconds=step * 977) for step in range(500)]
EDGES = [datetime(year, month, 1) for year in (2, 100, 400, 1900, 2100, 2400, 9999) for month in (1, 3, 12)]


def damaged(text):
    others = ("", "0", "3", "9", " ", "E", "٣", "Z", ".", "-")
    return [text[:at] + other + text[at + 1 :] for at in range(len(text) + 1) for other in others]


@pytest.fixture(params=["UTC", "EST5EDT,M3.2.0,M11.1.0", "LHST-10:30LHDT-11,M10.1.0,M4.1.0"])
def zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_formats_of_fixed_width():
    def mapper(offset, line, context):
        try:
            moment = datetime.strptime(line, "%d/%b/%Y:%H:%M:%S %z")
        except ValueError:
            return
        context.write(moment.strftime("%Y-%m-%d %H.%M.%S %a %A %b %B"), (moment.weekday(), moment.timestamp()))

    lines = [moment.strftime("%d/%b/%Y:%H:%M:%S -0730") for moment in MOMENTS]
    result, counters = both_ways(lines + damaged(lines[0]), mapper=mapper, reducers=0)
    assert text_of(result).startswith("1999-12-25 00.00.00 Sat Saturday Dec December\t5\t946107000.0\n")
    assert not counters["Map records interpreted"]


def test_iso_forms():
    def mapper(offset, line, context):
        try:
            moment = datetime.fromisoformat(line)
            context.write(str(moment), (moment.isoformat(), moment.microsecond, moment.timestamp()))
            context.write(date.fromisoformat(line).isoformat(), 0)
        except ValueError:
            context.write(line, None)

    endings = ["", "T23:59:59", " 01:02:03.450Z", "T01:02:03.456789-08:30", "T01:02:03+00:00", " 01:02:03.456789"]
    days = ["0999-02-28", "1900-02-29", "2000-02-29", "2023-02-29"]
    lines = [*days, *(line for ending in endings for line in damaged("2024-02-29" + ending))]
    assert both_ways(lines, mapper=mapper, reducers=0)[1]["Map records compiled"] > 0.95 * len(lines)


def test_arithmetic_and_order():
    def mapper(offset, line, context):
        moment = datetime.fromisoformat(line)
        day, since = moment.date(), moment - START
        earlier = moment - timedelta(days=offset % 5, hours=7, milliseconds=-3) + HALF_HOUR
        context.write(str(earlier), (since.days, since.seconds, bool(since), since > HALF_HOUR, moment <= START))
        context.write(str(day - timedelta(hours=offset % 50)), ((day - DAY_ONE).days, day == DAY_ONE, day.toordinal()))
        context.write(f"{day + timedelta(hours=-1)}", day.isocalendar()[1])
        context.write(day.isocalendar().year, (earlier - moment).total_seconds())
        context.write(str(moment.replace(day=1, second=0)), str(min(moment, earlier, datetime(day.year, 2, 28, 5))))
        context.write(moment.replace(tzinfo=INDIA) < earlier.replace(tzinfo=UTC), day.replace(month=1).weekday())

    lines = [moment.isoformat() for moment in MOMENTS + EDGES]
    assert not both_ways(lines, mapper=mapper, reducers=0)[1]["Map records interpreted"]


def test_timestamps_across_changes_of_the_clocks(zone):
    def mapper(offset, line, context):
        moment = datetime.fromtimestamp(int(line))
        context.write(str(moment), (moment.timestamp(), (moment + HALF_HOUR).timestamp()))
        context.write(datetime.fromtimestamp(int(line), tz=INDIA).hour, str(datetime.fromtimestamp(-int(line), UTC)))

    changes = [datetime(2024, *day, tzinfo=UTC).timestamp() for day in ((3, 10), (4, 6), (10, 5), (11, 3))]
    lines = [int(change) + second for change in changes for second in range(0, 86_400, 599)]
    assert both_ways(lines, mapper=mapper, reducers=0)[1]["Map records compiled"] > 0.8 * len(lines)


@pytest.mark.parametrize(
    "step",
    [
        lambda moment: moment + timedelta(days=10**6 * moment.day),
        lambda moment: moment - timedelta(weeks=10**15),
        lambda moment: moment + timedelta(seconds=0.5),
        lambda moment: moment.replace(day=30),
        lambda moment: moment.replace(day=None),
        lambda moment: moment.replace(tzinfo=ZoneInfo("UTC")),
        lambda moment: moment.replace(tzinfo=timezone(HALF_HOUR, "Half")).strftime("%Z"),
        lambda moment: moment.replace(tzinfo=UTC) < moment,
        lambda moment: moment.replace(tzinfo=UTC) == moment,
        lambda moment: moment.date() == moment,
        lambda moment: moment.date() - moment,
        lambda moment: moment - START,
    ],
)
def test_the_rest_is_cpythons(step):
    def mapper(offset, line, context):
        context.write(offset, str(step(datetime.fromisoformat(line))))

    both_ways([moment.isoformat() for moment in MOMENTS], mapper=mapper, reducers=0)
