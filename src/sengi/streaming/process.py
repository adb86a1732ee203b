"""One run of a command, with its three pipes.

A thread of its own feeds stdin, while the task's thread reads stdout and stderr, so the command may use them in any
order and amount.
"""

from __future__ import annotations

import io
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from typing import Any, BinaryIO, NamedTuple, cast

from sengi.configuration import Configuration
from sengi.errors import JobFailed
from sengi.streaming.reporter import Reporter

TIMEOUT = "mapreduce.task.timeout"
EXIT_IS_FAILURE = "stream.non.zero.exit.is.failure"

_PIPE_SIZE = 1 << 20
_BUFFER_SIZE = 1 << 16
_PATIENCE_MS = 50  # between looks at the clock, and at whether the task has ended
_NAP_SECONDS = 0.002  # lets a large pipe fill or empty; else each small write or read by the command would wake Sengi
_PROMPT_WAKINGS = 16  # with no nap before them, which is all that a small task needs

# The guard leads the command's process group, and kills it when its own stdin closes: that happens however Sengi's
# process ends. Some commands, `timeout` for one, start a group of their own, so it kills that too.
_GUARD = "trap '' HUP INT TERM; read command; read _; kill -s KILL -- -$command; kill -s KILL 0"


class Limits(NamedTuple):
    timeout_ms: int
    exit_is_failure: bool

    @classmethod
    def of(cls, conf: Configuration) -> Limits:
        return cls(conf.get_int(TIMEOUT, 600_000), conf.get_bool(EXIT_IS_FAILURE, True))


class Process(ExitStack):
    """Leaving the `with` block ends the command and all that it started."""

    def __init__(self, title: str, limits: Limits, reporter: Reporter) -> None:
        super().__init__()
        self._title = title
        self._limits = limits
        self._reporter = reporter
        self._poll = select.poll()
        self._last_heard = time.monotonic()
        self._has_ended = False
        self._is_drained = False
        self._wakings = 0
        self.stdout = cast(BinaryIO, io.BufferedReader(_Reader(self._read), _BUFFER_SIZE))
        """Reaching its end means that the command succeeded, and that all its input could be read."""

    def start(self, argv: Sequence[str], environment: Mapping[str, str], feed: Callable[[BinaryIO], int]) -> None:
        """Start the command, and `feed`, which writes its input and returns a count of it."""
        feeder = self.enter_context(ThreadPoolExecutor(1))
        self._group = self.enter_context(ExitStack())
        try:
            self._child = self._group.enter_context(_guarded(argv, environment))
        except (OSError, ValueError) as error:
            raise JobFailed(f"{self._title} could not start: {error}") from error
        self._output = self.enter_context(cast(io.FileIO, self._child.stdout))
        self._errors = self.enter_context(cast(io.FileIO, self._child.stderr))
        self._poll.register(self._output, select.POLLIN)
        self._poll.register(self._errors, select.POLLIN)
        self._is_roomy = _enlarge(self._output.fileno())
        self._stdin = _Stdin(cast(io.FileIO, self._child.stdin))
        self.callback(self._stdin.abandon)
        self._feeding = feeder.submit(copy_context().run, self._stdin.run, feed)  # so that its reading is metered

    @property
    def fed(self) -> int:
        """What `feed` returned."""
        return self._feeding.result()

    def _read(self, buffer: memoryview) -> int:
        self._last_heard = time.monotonic()  # the time that Sengi took over the last records is not the command's
        while not self._has_ended:
            self._wakings += 1
            if self._is_roomy and self._is_drained and self._wakings > _PROMPT_WAKINGS:
                time.sleep(_NAP_SECONDS)
            self._is_drained = True
            if self._output.fileno() in self._listen(_PATIENCE_MS):
                if size := self._output.readinto(buffer):
                    self._is_drained = size < len(buffer)
                    return size
                self._finish()
        return 0

    def _listen(self, milliseconds: int) -> list[int]:
        """Wait for the pipes, pass on stderr, and return those that were ready."""
        ready = [descriptor for descriptor, _ in self._poll.poll(milliseconds)]
        if self._errors.fileno() in ready:
            self._reporter.take(data := self._errors.read(_BUFFER_SIZE))
            self._is_drained &= len(data) < _BUFFER_SIZE // 2
            if not data:
                self._poll.unregister(self._errors)
        now = time.monotonic()
        self._last_heard = now if ready else max(self._last_heard, self._stdin.last_read())
        if 0 < self._limits.timeout_ms < (now - self._last_heard) * 1000:
            raise self._failure(
                f"read, wrote and reported nothing for {self._limits.timeout_ms} ms; "
                f"print reporter:status: lines on stderr while it works, or raise {TIMEOUT}"
            )
        return ready

    def _finish(self) -> None:
        self._has_ended = True
        self._poll.unregister(self._output)
        pause = 0
        while (status := self._child.poll()) is None:
            self._listen(min(pause := pause + 1, _PATIENCE_MS))
        self._group.close()
        while self._listen(0):
            pass
        self._reporter.take(b"")
        if self._feeding.done():
            self._feeding.result()  # input that broke off may be why the command failed
        if status and self._limits.exit_is_failure:
            raise self._failure(_describe(status))
        self._stdin.discard_rest()
        self._feeding.result()

    def _failure(self, what: str) -> JobFailed:
        return JobFailed(f"{self._title} {what}{self._reporter.last_words()}")


class _Reader(io.RawIOBase):
    def __init__(self, read: Callable[[memoryview], int]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._read(buffer)


class _Stdin(io.RawIOBase):
    """Takes everything, even once the command has stopped reading, so that the counters never depend on timing."""

    def __init__(self, pipe: io.FileIO) -> None:
        self._pipe = pipe
        self._poll = select.poll()
        self._poll.register(pipe, select.POLLOUT)
        self._is_roomy = _enlarge(pipe.fileno())
        self._is_read = True
        self._is_abandoned = False
        self._waiting_since: float | None = None
        os.set_blocking(pipe.fileno(), False)

    def run(self, feed: Callable[[BinaryIO], int]) -> int:
        try:
            with self._pipe, io.BufferedWriter(self, _BUFFER_SIZE) as stream:
                return feed(cast(BinaryIO, stream))
        finally:
            self._waiting_since = time.monotonic()

    def last_read(self) -> float:
        """When the command last took input. While Sengi is still preparing more, that is as good as now."""
        return self._waiting_since or time.monotonic()

    def discard_rest(self) -> None:
        self._is_read = False

    def abandon(self) -> None:
        self._is_read, self._is_abandoned = False, True

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        while rest and self._is_read:
            self._waiting_since = self._waiting_since or time.monotonic()
            try:
                rest = rest[os.write(self._pipe.fileno(), rest) :]
                self._waiting_since = None
            except BrokenPipeError:
                self._is_read = False
            except BlockingIOError:
                if self._is_roomy:
                    time.sleep(_NAP_SECONDS)
                self._poll.poll(_PATIENCE_MS)
        self._waiting_since = None
        if self._is_abandoned:
            raise JobFailed("the task has ended")
        return len(data)


@contextmanager
def _guarded(argv: Sequence[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(["/bin/sh", "-c", _GUARD], bufsize=0, stdin=pipe, stderr=nowhere, process_group=0) as guard:
        assert guard.stdin
        child = subprocess.Popen(
            argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, process_group=guard.pid
        )
        try:
            with suppress(BrokenPipeError):  # the command may have killed its group already
                guard.stdin.write(b"%d\n" % child.pid)
            yield child
        finally:
            child.kill()
            child.wait()


def _enlarge(pipe: int) -> bool:
    """A larger pipe lets both ends work for longer between switches."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            return bool(fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE))
    return False


def _describe(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
