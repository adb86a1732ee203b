"""The errors that users see. Each message names the cause and, where there is one, the cure."""


class SengiError(Exception):
    """A problem that the command line reports as a message, with no traceback of Sengi's own."""


class UsageError(SengiError):
    """The command line is wrong."""


class ConfigurationError(SengiError, ValueError):
    """A property or a configuration file cannot be used."""


class InputError(SengiError):
    """An input is missing, or cannot be read as what it claims to be."""


class JobFailed(SengiError):
    """The job stopped and wrote no output. `__cause__` is the exception that stopped it."""


def unforeseen(error: BaseException) -> JobFailed:
    """The failure for an exception that nothing nearer to it could explain, with its whole traceback."""
    import traceback

    return JobFailed("the job failed\n" + "".join(traceback.format_exception(error)).rstrip())


def missing_extra(need: str, package: str, extra: str) -> SengiError:
    return SengiError(
        f"{need} needs {package}, which is not installed; in Sengi's folder, run: pip install '.[{extra}]'"
    )


def is_fault(error: BaseException) -> bool:
    """Whether an exception from user code came from the partitioner or the disk, underneath an innocent `write`."""
    return isinstance(error, JobFailed) or (isinstance(error, SengiError) and isinstance(error.__cause__, OSError))


class NotFoldable(BaseException):
    """A task met a value that cannot be folded, after others had been. The job starts again without folding.

    It passes through user code, of which it is no failure, so it is not an `Exception`.
    """


class FirstFault:
    """Remembers the first exception that passes through it.

    Sengi spills, merges and writes underneath user code, where an `except: pass` could hide a full disk and lose
    records. Such work runs inside one of these, and the task calls `check` before it reports success.
    """

    def __init__(self) -> None:
        self._error: BaseException | None = None

    def check(self) -> None:
        if self._error:
            raise self._error

    def __enter__(self) -> None:
        self.check()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, GeneratorExit):
            self._error = error
