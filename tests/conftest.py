import os
import subprocess
import sys

import pytest
from hypothesis import settings

from sengi.tasks.native.tallying import Tallier

pytest.register_assert_rewrite("compiler_helpers")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("HADOOP_CONF_DIR", None)  # or bare paths would be on a real cluster
os.environ["XDG_CACHE_HOME"] = os.path.join(
    os.path.dirname(os.path.dirname(__file__)), ".pytest_cache"
)  # not the user's
os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["off", "always"])
def conf(request):
    """Settings for a job, once in CPython and once compiled."""
    return {"sengi.compile": request.param}


@pytest.fixture
def sengi():
    """Run the command line, and return the finished process with its output as text."""

    def run(*args, **options):
        command = [sys.executable, "-m", "sengi", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

    return run


@pytest.fixture
def tallied(monkeypatch):
    """Gets an item for each task that was tallied to its end."""
    done, whole = [], Tallier.map
    monkeypatch.setattr(Tallier, "map", lambda *args: (mapping := whole(*args)) and (done.append(1) or mapping))
    return done
