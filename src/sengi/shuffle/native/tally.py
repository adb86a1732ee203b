"""A collector for what half of a mapper writes, which no reducer sees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sengi.compiler.folds import Fold
from sengi.errors import NotFoldable
from sengi.shuffle.base import Partitioning, Workspace
from sengi.shuffle.native.collector import NativeCollector
from sengi.shuffle.native.states import MOST_FLOAT_STEPS
from sengi.shuffle.native.table import Filing
from sengi.shuffle.runs import Run


class Tally(NativeCollector):
    """Folds the values of each key, and takes none that it cannot. Its runs have the keys in their first order."""

    def __init__(self, workspace: Workspace, fold: Fold) -> None:
        super().__init__(Partitioning(), workspace, fold, False, lambda state, _: state.item_count)
        write = self.write

        def write_or_give_up(key: Any, value: Any) -> None:
            try:
                write(key, value)
            except Exception:
                with self._fault:  # the mapper as it was written might not have raised, so it must not hide this
                    raise NotFoldable from None

        self.write = write_or_give_up

    def fits(self, sink: NativeCollector, runs: Sequence[Run]) -> bool:
        """Whether the sink can merge the partial results in these runs, in any order and any number of times.

        Negative floats would hide how large a sum may have been, and which zero came first.
        """
        magnitude = sum(run[0].folded.magnitude for run in runs if run[0].folded)
        is_exact = self._store.table.state.signs >= 0 and magnitude < MOST_FLOAT_STEPS
        return is_exact and sink.prepare_to_merge(self._store.filing.floats)

    def _use(self, filing: Filing) -> None:
        if not filing.terms:
            raise NotFoldable
        super()._use(filing)
        self._store.may_use_buckets = False

    def _write(self, wanted: int) -> Run:
        self._runs.append(run := self._store.spiller.write_unsorted())
        return run
