"""Running calls side by side, each in a process of its own. No worker runs the user's `__main__` again."""

from __future__ import annotations

import _thread
import gc
import logging
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Container, Sequence
from contextlib import suppress
from typing import Any, NoReturn, Protocol, TypeVar

from sengi.engines import shipping
from sengi.errors import JobFailed, NotFoldable
from sengi.shuffle.runs import scratch_errors

log = logging.getLogger("sengi.engine")

T = TypeVar("T")

_GRACE = 2.0  # seconds for earlier calls to fail too, so that the error reported is the first in the input
_ALLOCATIONS_PER_COLLECTION = 20_000  # the shuffle makes many containers, and no cycles
_LONGEST_PAUSE = 0.02
_NO_ROOM = 74  # the exit status of a worker that could not write its outcome
_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from sengi.engines.processes import boot; boot(*sys.argv[1:3])"


class _Process(Protocol):
    def poll(self) -> int | None: ...
    def kill(self) -> None: ...
    def wait(self) -> int: ...


def run_in_processes(
    calls: Sequence[Callable[[], T]], limit: int, attempts: int, scratch: str, poll: Callable[[Container[int]], None]
) -> list[T]:
    """The results in order. A call whose process dies is tried again; one that raises stops the rest.

    `poll` is called many times a second, with the indexes of the calls that have finished.
    """
    waiting = list(reversed(range(len(calls))))
    running: dict[int, _Process] = {}
    tried = [0] * len(calls)
    results: dict[int, T] = {}
    errors: dict[int, BaseException] = {}
    started = failed = time.monotonic()
    try:
        while waiting or running:
            while waiting and len(running) < limit:
                index = waiting.pop()
                tried[index] += 1
                running[index] = _start(calls[index], os.path.join(scratch, f"call-{index}"))
            _pause(running.values(), time.monotonic() - started)
            poll(results)
            for index, process in list(running.items()):
                if (status := process.poll()) is None:
                    continue
                del running[index]
                try:
                    results[index] = _collect(os.path.join(scratch, f"call-{index}"), status)
                except _Died as death:
                    if tried[index] < attempts:
                        log.warning("A worker %s, so its tasks run again", death)
                        waiting.append(index)
                    else:
                        errors[index], failed = _given_up(death, tried[index]), time.monotonic()
                except (Exception, NotFoldable) as error:
                    errors[index], failed = error, time.monotonic()
            if errors:
                waiting.clear()
                if min(running, default=len(calls)) > min(errors) or time.monotonic() > failed + _GRACE:
                    raise errors[min(errors)]
        return [results[index] for index in range(len(calls))]
    finally:
        for process in running.values():
            process.kill()
            process.wait()


def _pause(processes: Collection[_Process], elapsed: float) -> None:
    """Until one ends, where the system can tell of that. Waking often would take time from the workers."""
    notices = [process.notice for process in processes if isinstance(process, Fork) and process.notice]
    if len(notices) < len(processes):
        time.sleep(min(_LONGEST_PAUSE, 0.0002 + elapsed / 300))
        return
    poller = select.poll()
    for notice in notices:
        poller.register(notice, select.POLLIN)
    poller.poll(_LONGEST_PAUSE * 1000)


def boot(path: str, driver: str) -> NoReturn:
    """The start of a worker that was not forked."""
    with open(path + ".in", "rb") as stream:
        packed = stream.read()
    _work(lambda: shipping.unpack(packed)(), path, int(driver))


class _Died(Exception):
    """The message says how."""


def _given_up(death: _Died, attempts: int) -> JobFailed:
    return JobFailed(
        f"a worker {death} on attempt {attempts} of {attempts}; look for a crash, an exit or too little memory"
    )


class Fork:
    """A forked child, with the methods of `subprocess.Popen`."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self.notice: int | None = None
        """A descriptor that can be read once it has ended."""
        with suppress(OSError, AttributeError):
            self.notice = os.pidfd_open(pid)

    def __del__(self) -> None:
        if self.notice is not None:
            os.close(self.notice)

    def poll(self) -> int | None:
        return self._status(os.WNOHANG)

    def kill(self) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        return self._status(0) or 0

    def _status(self, options: int) -> int | None:
        try:
            pid, status = os.waitpid(self._pid, options)
        except ChildProcessError:  # already collected, by the system if the program ignores SIGCHLD
            return 0
        return os.waitstatus_to_exitcode(status) if pid else None


def _start(call: Callable[[], Any], path: str) -> _Process:
    _flush_console()
    driver = os.getpid()
    if can_fork():
        if not (pid := os.fork()):
            _work(call, path, driver)
        return Fork(pid)
    import subprocess

    packed = shipping.pack(call)
    with scratch_errors(os.path.dirname(path)), open(path + ".in", "wb") as stream:
        stream.write(packed)
    python = [sys.executable, f"-Xutf8={sys.flags.utf8_mode}", *["-O"] * sys.flags.optimize]
    return subprocess.Popen([*python, "-c", _BOOT, path, str(driver), *sys.path], stdin=subprocess.DEVNULL)


def can_fork() -> bool:
    """Forking saves start-up time, but another thread's locks would stay locked in the child."""
    multiprocessing = sys.modules.get("multiprocessing")
    method = multiprocessing and multiprocessing.get_start_method(allow_none=True)
    alone = threading.active_count() == 1 and "hdfs_native" not in sys.modules  # whose threads Python does not count
    return sys.platform == "linux" and alone and method != "spawn"


def _work(call: Callable[[], Any], path: str, driver: int) -> NoReturn:
    status = 1
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver answers Ctrl-C, and ends its workers
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        gc.freeze()  # or each collection would walk, and so copy, what the fork shares
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        _thread.start_new_thread(_die_with, (driver,))
        outcome = shipping.outcome_of(call)
        _flush_console()
        with open(path + ".out", "wb") as stream:
            stream.write(outcome)
        os.rename(path + ".out", path)
        status = 0
    except OSError:
        status = _NO_ROOM
    finally:
        os._exit(status)


def _collect(path: str, status: int) -> Any:
    with scratch_errors(os.path.dirname(path)):
        if status == _NO_ROOM:
            raise OSError("a worker could not write there")
        if not os.path.exists(path):
            name = {each.value: each.name for each in signal.Signals}.get(-status, f"signal {-status}")
            raise _Died(f"was killed by {name}" if status < 0 else f"exited with status {status}")
        with open(path, "rb") as stream:
            outcome = stream.read()
        os.remove(path)
    return shipping.result_of(outcome)


def _die_with(driver: int) -> None:
    while os.name == "nt" or os.getppid() == driver:
        time.sleep(0.1)
    os._exit(1)


def _flush_console() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
