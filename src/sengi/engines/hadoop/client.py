"""Running Hadoop's client, following its log, and cancelling what it submitted."""

from __future__ import annotations

import logging
import os
import re
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from sengi import properties
from sengi.engines.hadoop.carrier import QUICK_START
from sengi.engines.hadoop.installation import Installation
from sengi.engines.hadoop.wire import REPORTED
from sengi.errors import JobFailed
from sengi.masking import masked_text

log = logging.getLogger("sengi.engine")

_PAUSE = 0.1  # seconds, as are the next two
_PATIENCE = 8  # with a ResourceManager that does not answer; the client's own is a quarter of an hour
_CANCEL_PATIENCE = 60
# Not the `yarn` command, a name that Node's package manager has too.
_KILL = ("org.apache.hadoop.yarn.client.cli.ApplicationCLI", "application", "-kill")
_NOISE = re.compile(r"^\s+at |Job not successful|Streaming Command Failed")
_PYTHON_CURE = (
    f"install Sengi with its hdfs extra on every node and name its interpreter in {properties.HADOOP_PYTHON}, "
    f"or send a packed environment with {properties.HADOOP_ENVIRONMENT}"
)


class ApplicationFailed(JobFailed):
    """Hadoop's log does not say why. A task may have left an account of its own."""


def submit(hadoop: Installation, arguments: Sequence[str], check: Callable[[], None]) -> None:
    """Run a Streaming job to its end. If `check`, which is called now and then, or a signal raises, it is cancelled."""
    transcript = _Transcript()
    with tempfile.NamedTemporaryFile() as written, open(written.name, errors="replace") as lines:
        client = _start(hadoop, ["jar", hadoop.streaming_jar, *arguments], written.fileno())
        try:
            while client.poll() is None:
                time.sleep(_PAUSE)
                transcript.add(lines.read())
                transcript.check_connection()
                check()
        except BaseException:
            _stop(client)  # first, so that it submits nothing after its log has been read
            transcript.add(lines.read())
            _cancel(hadoop, transcript.application)
            raise
        transcript.add(lines.read() + "\n")
    if client.returncode:
        if transcript.submitted and not transcript.ended:
            _cancel(hadoop, transcript.application)
        raise transcript.failure(client.returncode)


def _start(hadoop: Installation, arguments: Sequence[str], output: int) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl-C reaches the driver alone."""
    options = f"{QUICK_START} {os.environ.get('HADOOP_CLIENT_OPTS', '')}"
    variables = os.environ | {"HADOOP_ROOT_LOGGER": "INFO,console", "HADOOP_CLIENT_OPTS": options}
    command = [hadoop.command, *arguments]
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=variables, start_new_session=True
    )


def _stop(client: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(client.pid, signal.SIGTERM)  # which lets it remove its temporary files
        with suppress(subprocess.TimeoutExpired):
            client.wait(2)
        os.killpg(client.pid, signal.SIGKILL)
    client.wait()


def _cancel(hadoop: Installation, application: str) -> None:
    if not application:
        return
    log.info("Cancelling %s", application)
    killer = _start(hadoop, [*_KILL, application], subprocess.DEVNULL)
    with suppress(subprocess.TimeoutExpired):
        killer.wait(_CANCEL_PATIENCE)
    if killer.poll() != 0:
        _stop(killer)
        log.warning("If it is still running, end it with: yarn application -kill %s", application)


class _Transcript:
    def __init__(self) -> None:
        self.application = ""
        """Known from just before it is submitted."""
        self.submitted = self.ended = False
        self._rest = ""
        self._server = "the address in yarn-site.xml"
        self._refused_since = self._refused_at = 0.0
        self._complaints: deque[str] = deque(maxlen=200)

    def add(self, text: str) -> None:
        *lines, self._rest = (self._rest + text).split("\n")
        for line in map(masked_text, lines):
            log.debug("%s", line)
            self._note(line)

    def check_connection(self) -> None:
        if self._refused_since and not self.application and self._refused_at > self._refused_since + _PATIENCE:
            raise JobFailed(
                f"cannot reach YARN at {self._server}; start the ResourceManager, or correct HADOOP_CONF_DIR"
            )

    def failure(self, status: int) -> JobFailed:
        account = "\n".join(self._complaints)
        reason = self._complaints[-1] if self._complaints else f"its client exited with status {status}"
        if not self.submitted:
            if "Cannot initialize Cluster" in account:
                return JobFailed("Hadoop's client lacks the framework; for Tez, put its jars in HADOOP_CLASSPATH")
            return JobFailed(f"Hadoop did not take the job: {reason[:500]}\n-verbose shows its client's log")
        logs = f"For more, run: yarn logs -applicationId {self.application}"
        if found := re.search(r'Cannot run program "([^"]*)"', account):
            return JobFailed(f"the workers have no Python at {found[1]}; {_PYTHON_CURE}")
        codes = [int(code) for code in re.findall(r"subprocess failed with code (\d+)", account)]
        if not codes or codes[-1] == REPORTED:
            return ApplicationFailed(f"{self.application} failed: {reason[:500]}\n{logs}")
        if codes[-1] == 1:
            return JobFailed(f"the workers' Python could not run Sengi; {_PYTHON_CURE}\n{logs}")
        return JobFailed(
            f"a worker ended with status {codes[-1]}; look for a crash, an exit or too little memory\n{logs}"
        )

    def _note(self, line: str) -> None:
        if found := re.search(r"Submitting tokens for job: job(_\d+_\d+)", line):
            self.application = f"application{found[1]}"
        elif found := re.search(r"Submitted application (application_\d+_\d+)", line):
            self.application, self.submitted = found[1], True
            log.info("%s", found[0])
        elif found := re.search(r"The url to track the job: .*|map \d+% reduce \d\d?%|Task Id : .*FAILED", line):
            log.info("%s", found[0])
        elif found := re.search(r"Retrying connect to server: (\S+?)\.? |ConnectException|UnknownHostException", line):
            self._server = found[1] or self._server
            self._refused_at = time.monotonic()
            self._refused_since = self._refused_since or self._refused_at
        self.ended = self.ended or "failed with state" in line
        if re.search(r"Exception|ERROR|Error|failed with state", line) and not _NOISE.search(line):
            self._complaints.append(re.sub(r"^.*? (INFO|WARN|ERROR) \S+: ", "", line).strip())
