"""The cases in conformance/ were recorded from Apache Hadoop; `check-conformance --help` describes them."""

import os
import runpy
import shlex
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
faults = runpy.run_path(str(HERE / "check-conformance"))["faults"]


@pytest.mark.parametrize("case", sorted(os.listdir(HERE / "conformance")))
def test_case_matches_hadoop(case, conf, tmp_path, monkeypatch):
    shim = tmp_path / "sengi"
    real = f"{shlex.quote(sys.executable)} -m sengi"
    option = f"-Dsengi.compile={conf['sengi.compile']}"
    shim.write_text(
        "#!/usr/bin/env bash\n"
        'case "$1" in\n'
        f'run) exec {real} run "$2" {option} "${{@:3}}";;\n'
        f'jar) exec {real} jar "$2" {option} "${{@:3}}";;\n'
        f'streaming) exec {real} streaming {option} "${{@:2}}";;\n'
        f'*) exec {real} "$@";;\n'
        "esac\n"
    )
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert faults(HERE / "conformance" / case) == []
