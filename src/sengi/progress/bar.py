"""The live bar. It has no thread, which would rule out forking, and one row, so it never erases what tasks print."""

from __future__ import annotations

import logging

from rich.console import Console
from rich.control import Control
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TimeRemainingColumn, TransferSpeedColumn
from rich.segment import ControlType


class Bar:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._progress = Progress(
            "{task.description}",
            BarColumn(),
            DownloadColumn(),
            TransferSpeedColumn(),
            TimeRemainingColumn(compact=True),
            "left",
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._row: tuple[str, TaskID] | None = None
        self._progress.start()
        self._console.show_cursor()  # or it would stay hidden at a breakpoint, and after a kill
        for handler in logging.getLogger("sengi").handlers:
            handler.addFilter(self._make_way)

    def show(self, text: str, phase: str, done: int, total: int) -> None:
        if self._row and self._row[0] != phase:
            self._progress.remove_task(self._row[1])
            self._row = None
        self._row = self._row or (phase, self._progress.add_task(text, total=total, completed=done))
        self._progress.update(self._row[1], description=text, completed=done, refresh=True)

    def close(self) -> None:
        for handler in logging.getLogger("sengi").handlers:
            handler.removeFilter(self._make_way)
        self._progress.stop()

    def _make_way(self, record: logging.LogRecord) -> bool:
        self._console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
        return True
