import gzip
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from sengi import ConfigurationError, InputFormat, Job, JobFailed, properties
from sengi.formats.text import TextInput

MANUAL = Path(__file__).parents[2] / "docs" / "formats.md"


def readings(*pairs):
    return b"".join(struct.pack("<Id", *pair) for pair in pairs)


def test_the_manuals_example():
    Path("job.py").write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1])
    Path("in").mkdir()
    Path("in/a").write_bytes(readings((2, 1.5), (1, 20)))
    Path("in/b.gz").write_bytes(gzip.compress(readings((2, 7))))
    subprocess.run([sys.executable, "job.py"], check=True)
    assert Path("out/part-r-00000.bin").read_bytes() == readings((1, 20), (2, 7))


class Settings(TextInput):
    def parse(self, offset, line):
        if line.startswith("#"):
            return None
        name, value = line.split("=")
        return name, int(value)


def test_a_line_format_is_split_and_names_bad_lines(conf):
    conf[properties.SPLIT_MAX] = 5
    Path("in").write_text("# sizes\nb=2\na=1\n")
    assert list(Job(conf, input="in", output="out", input_format=Settings).run()) == [("a", "1"), ("b", "2")]
    Path("in").write_text("# sizes\nb=2\na=one\n")
    with pytest.raises(JobFailed, match="in, line 3: invalid literal"):
        Job(conf, input="in", output="bad", input_format=Settings).run()


def test_a_formats_own_failure_names_the_file(conf):
    class Fragile(InputFormat):
        def read(self, stream, split):
            yield 1, 2
            raise KeyError("kind")

    Path("in").touch()
    with pytest.raises(JobFailed, match=r"Fragile failed in .*in after 1 record"):
        Job(conf, input="in", output="out", input_format=Fragile).run()


@pytest.mark.parametrize("role", ["input_format", "output_format"])
def test_an_unknown_format_lists_the_known(role):
    Path("in").touch()
    with pytest.raises(ConfigurationError, match=r"'avro' is not .*csv"):
        Job(input="in", output="out", **{role: "avro"}).plan()
