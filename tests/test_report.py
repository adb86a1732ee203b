"""The HTML job report."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from job_helpers import SPLIT_SIZE, WORKERS, collect, failure_of, parts, run, save, save_lines, total, words

from sengi import Configuration
from sengi.masking import MASK, masked_settings

REPORT = {"sengi.report": "report.html"}
HOSTILE = '"><img src=x onerror=alert(1)></title><script>alert(2)</script>{{7*7}}'
CHROMIUM = os.environ.get("SENGI_CHROMIUM") or shutil.which("chromium")


def rows(name, page="report.html"):
    """The cells' text in the table or section with this id."""
    text = Path(page).read_text(encoding="utf-8")
    body = re.search(rf'id="{name}">(.*?)</table>', text, re.DOTALL)[1]
    cells = [re.findall(r"<td[^>]*>(.*?)</td>", row, re.DOTALL) for row in body.split("<tr")]
    return [[html.unescape(re.sub(r"<[^>]*>", "", cell)).strip() for cell in row] for row in cells if row]


def test_partitions_and_hottest_keys_are_counted(conf):
    run(conf | REPORT | {SPLIT_SIZE: 8}, ["a b a", "a c c", "a"], mapper=words, reducer=collect, reducers=2)
    assert [row[:3] for row in rows("partitions")] == [["0", "2", "6"], ["1", "1", "1"]]
    assert [row[:3] for row in rows("keys")] == [["'a'", "0", "4"], ["'c'", "0", "2"], ["'b'", "1", "1"]]
    assert [row[0] for row in rows("phases")] == ["Plan and start", "Map", "Reduce", "Commit"]
    assert ["Map output records", "7"] in rows("counters")
    [compiled, interpreted] = rows("compiled")[0][1:3]
    assert int(compiled) + int(interpreted) == 3


def test_a_combiner_does_not_hide_the_hottest_keys(conf):
    result = run(conf | REPORT, ["a b a a"], mapper=words, combiner=total, reducer=total)
    assert [row[:3] for row in rows("keys")] == [["'a'", "3", "75.0%"], ["'b'", "1", "25.0%"]]
    assert result.counters == run(conf, output="plain", mapper=words, combiner=total, reducer=total).counters
    assert parts() == parts("plain")


def test_the_page_says_what_was_compiled_and_which_line_was_not():
    def dynamic(key, values, context):
        context.write(key, eval("sum")(values))

    run(REPORT | {"sengi.compile": "always"}, ["a b", "a"], mapper=words, reducer=dynamic)
    assert [row[:3] for row in rows("compiled")] == [["Map records", "2", "0"], ["Reduce groups", "0", "2"]]
    page = Path("report.html").read_text(encoding="utf-8")
    assert re.search(r"mapper words</h3>\s*<p[^>]*>compiled", page)
    assert re.search(r"reducer dynamic</h3>\s*<p[^>]*>not compiled[^<]*eval\(", page)


@pytest.mark.parametrize(("lines", "reducers"), [([], 2), (["a"], 0)])
def test_a_job_with_no_shuffle_has_a_report(lines, reducers, conf):
    run(conf | REPORT, lines, reducers=reducers)
    assert "Nothing was shuffled" in Path("report.html").read_text(encoding="utf-8")


def test_each_job_of_a_process_has_its_own_page():
    run(REPORT, ["a"], name="first")
    run(REPORT, output="again", name="second")
    assert ["mapreduce.job.name", "first"] in rows("configuration")
    assert ["mapreduce.job.name", "second"] in rows("configuration", "report-2.html")


def test_a_command_replaces_its_earlier_report(sengi):
    save_lines("in", ["a"])
    for job in ("wordcount", "avgwordlength"):
        assert "The report is in" in sengi("run", job, "-report", "pages/job.html", "in", job).stderr
    assert ["mapreduce.job.name", "LetterMapper"] in rows("configuration", "pages/job.html")


@pytest.mark.parametrize(
    ("name", "message"),
    [("in", "not a job report"), (".", "not a plain file"), ("in/x.html", "cannot write"), ("s3://a/b", "local path")],
)
def test_a_bad_place_for_the_report_stops_the_job_at_once(name, message):
    assert message in str(failure_of({"sengi.report": name}, ["precious"]))
    assert Path("in").read_text() == "precious\n"


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"fs.s3a.secret.key": "x", "DB_PASSWORD": "x", "maps.key": "x", "apiKey": "x"}, [MASK] * 4),
        ({"url": "postgres://ada:p@ss@db/shop?token=x&a=1"}, [f"postgres://ada:{MASK}@db/shop?token={MASK}&a=1"]),
        ({"command": "load --password x --fast"}, [f"load --password {MASK} --fast"]),
        ({"a": "x", "db.password": "${a}"}, [MASK, MASK]),
        ({"home": "${env.PATH}"}, ["${env.PATH}"]),
        ({"author": "Ada", "tokenizer": "words"}, ["Ada", "words"]),
    ],
)
def test_secrets_are_masked(settings, shown):
    assert list(masked_settings(Configuration(settings)).values()) == shown


# The report allows no script, so a page around it looks at what the browser made of it.
INSPECTOR = """
<iframe src="report.html" width="1000" height="800"></iframe><pre></pre>
<script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title, text: page.body.innerText, width: page.documentElement.scrollWidth,
    active: all("script, img, link, iframe, [src], [href], [onerror]").length,
    headings: all("h2").map(each => each.textContent),
    tasks: all("#timeline .bar.map").map(each => each.title),
    bars: all("#keys .bar").map(each => each.getBoundingClientRect().width),
  });
};
</script>
"""


@pytest.mark.browser
@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH, or SENGI_CHROMIUM")
def test_a_browser_draws_the_page_and_users_text_stays_text(tmp_path):
    def hostile(offset, line, context):
        context.counter(HOSTILE, HOSTILE).increment()
        context.write(line, None)

    odd_name = 'in/"><img src=x>'
    save_lines("in/a", [HOSTILE] * 4)
    save_lines(odd_name, ["cool", "x" * 900])
    settings = REPORT | {WORKERS: 2, HOSTILE: HOSTILE, "db.password": "hunter2"}
    run(settings, name=HOSTILE, mapper=hostile, reducer=collect, reducers=2)
    assert "hunter2" not in Path("report.html").read_text(encoding="utf-8")

    save("inspector.html", INSPECTOR)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)  # Chromium refuses to start as root otherwise
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path}/profile", (tmp_path / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    page = json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dom)[1]))

    assert page["title"] == f"{HOSTILE}: Sengi job report"
    assert page["active"] == 0
    assert page["text"].count(HOSTILE) == 7  # heading, key, counter and group, property and value, job name
    assert page["headings"][:3] == ["Phases", "Task timeline", "Partition skew"]
    assert len(page["tasks"]) == 2 and any(odd_name in title for title in page["tasks"])
    assert page["bars"][0] == pytest.approx(4 * page["bars"][1], abs=1) and page["bars"][1] > 20
    assert page["width"] <= 1000
