"""Deciding, as records go by, whether compiled code is still right, and whether it still pays."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from sengi.compiler.runner import Runner

# Credit is counted in records that CPython would have run. Native code earns it, and each return to CPython costs.
_FIRST_CREDIT, _MOST_CREDIT = 5_000, 50_000
_BAIL_COST, _CALLOUT_COST, _CHECK_COST, _TABLE_BYTES_PER_CREDIT = 15, 3, 150, 30
_RETRY_SHARE = 0.01  # of the work that CPython does, which may be spent on trying native code again


class Paced(ABC):
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.roots: dict[str, Any] = {}
        self._credit: float = _FIRST_CREDIT
        self._spent = 0.0
        self._is_ready = self._is_stale = False
        self._changes_nothing: bool | None = None

    @property
    def pays(self) -> bool:
        """What was spent on preparing the code is no reason to stop running it, but is one not to prepare it again."""
        return self._credit + (0 if self._is_stale else self._spent) >= 0

    def start_with(self, roots: dict[str, Any]) -> None:
        self.roots, self._changes_nothing = roots, None
        self.invalidate()

    def invalidate(self) -> None:
        self._is_stale = True

    def is_ready(self) -> bool:
        """Whether the runner may be run, and is worth it."""
        if self.pays and self._is_stale:
            self._is_stale = False
            self._spent = _CHECK_COST + self.runner.table_bytes / _TABLE_BYTES_PER_CREDIT
            self._credit -= self._spent
            self._is_ready = self._prepare()
            return self._is_ready
        return self.pays and self._is_ready

    def note_compiled(self, work: int, callouts: int) -> None:
        self._earn(work - _CALLOUT_COST * callouts)

    def note_bail(self, work: int = 1) -> None:
        """CPython has run one record, or a group of `work` values."""
        self._credit -= _BAIL_COST
        self.note_interpreted(work)

    def note_interpreted(self, work: int) -> None:
        self._earn(work * _RETRY_SHARE)
        if self._changes_nothing is None and self._is_ready:
            self._changes_nothing = self._is_harmless()
        if not self._changes_nothing:
            self.invalidate()

    def _prepare(self) -> bool:
        return self.runner.prepare(self.roots)

    @abstractmethod
    def _is_harmless(self) -> bool:
        """Whether CPython can run any record and change nothing that the code assumes."""

    def _earn(self, credit: float) -> None:
        self._credit = min(_MOST_CREDIT + self.runner.table_bytes, self._credit + credit)
