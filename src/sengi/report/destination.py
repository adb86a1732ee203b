"""Where a job's report goes."""

from __future__ import annotations

import logging
import stat
from collections import Counter
from pathlib import Path

from sengi import properties, storage
from sengi.errors import ConfigurationError

log = logging.getLogger("sengi.report")

_MARK = b'<meta name="generator" content="Sengi">'
_written: Counter[Path] = Counter()


class Destination:
    """Made before the job runs, so that a wrong name costs no work. A process's second job gets `NAME-2.html`."""

    def __init__(self, name: str) -> None:
        if storage.scheme_of(name):
            raise ConfigurationError(f"{properties.REPORT} is {name}, but must be a local path")
        self._path = self._first = Path(name).absolute()
        if earlier := _written[self._first]:
            self._path = self._first.with_stem(f"{self._first.stem}-{earlier + 1}")
        try:
            if not stat.S_ISREG(self._path.stat().st_mode):
                raise ConfigurationError(f"the report {self._path} is not a plain file; name one, as in report.html")
            with self._path.open("rb") as stream:
                start = stream.read(256)
        except FileNotFoundError:
            return
        except OSError as error:
            raise ConfigurationError(f"cannot write the report {self._path}: {error.strerror}") from error
        if start and _MARK not in start:
            raise ConfigurationError(f"will not overwrite {self._path}: it is not a job report; name another file")

    def write(self, page: str) -> None:
        """The output is published by now, so a failure here is only a warning."""
        _written[self._first] += 1
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(page, "utf-8", "backslashreplace")
        except OSError as error:
            log.warning("Cannot write the report %s: %s", self._path, error.strerror or error)
        else:
            log.info("The report is in %s", self._path)
