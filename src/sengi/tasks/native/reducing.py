"""Feeding merged groups to a compiled reducer or combiner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sengi.compiler.kinds import OTHER, Kind, kind_of, kind_of_items
from sengi.shuffle.interpreted import pieces_of
from sengi.shuffle.keys import Descending
from sengi.shuffle.native.merge import NativeMerge
from sengi.shuffle.runs import fragments
from sengi.shuffle.values import Piece
from sengi.tasks.native.session import Session
from sengi.tasks.native.states import BAILED, Step
from sengi.tasks.reducing import Reducing

ENTRY = "sengi.tasks.native.kernels.reducing:reduce_groups"

_SAMPLED_KEYS, _SAMPLED_VALUES = 100, 30  # from a stretch of groups, and from each group
_MOST_SAMPLINGS = 8
_KEY_DEPTH = -1  # a key may nest one level deeper than a value


def kind_roots(keys: list[Any], values: list[Any]) -> dict[str, Kind]:
    return {"key_kind": key_kind(keys), "value_kind": _readable(kind_of_items(values))}


def key_kind(keys: Iterable[Any]) -> Kind:
    return _readable(kind_of(list(map(_with_lists, keys)), _KEY_DEPTH))


def _with_lists(key: Any) -> Any:
    """As `encoding.read_key` wants a Descending described."""
    if type(key) is Descending:
        return [_with_lists(key.value)]
    return tuple(map(_with_lists, key)) if type(key) is tuple else key


def _readable(kind: Kind) -> Kind:
    return tuple(option for option in kind if option != OTHER)


class ReduceSession(Session[Step]):
    """The code is compiled for the types in the first groups, and again if others turn up."""

    def __init__(self, task_memory: int) -> None:
        super().__init__(ENTRY, Step(), task_memory)
        self._keys: list[Any] = []
        self._values: list[Any] = []
        self._kinds: dict[str, Kind] = {}
        self._samplings = 0

    def reduce(self, reducing: Reducing, merge: NativeMerge) -> None:
        self.roots.update(self._kinds)
        while merge.fill():
            whole = merge.state.last_group if merge.is_cut else merge.state.size
            self._reduce_groups(reducing, merge, whole)
            if merge.is_cut:
                reducing.interpret(_huge_group(merge))
                self.note_interpreted(1)

    def _reduce_groups(self, reducing: Reducing, merge: NativeMerge, end: int) -> None:
        state, base = self.state, merge.state.output
        state.at, state.end = base, base + end
        if end and not self._kinds:
            self._sample(_pieces(merge, 0, end))
        while state.at < state.end:
            if not self.is_ready():
                reducing.interpret(_pieces(merge, state.at - base, end))
                self.note_interpreted((state.end - state.at) // 32)
                return
            status = self.run()
            reducing.compiled += state.records
            if status == BAILED:
                start, stop, state.at = state.at - base, state.following - base, state.following
                if self._samplings < _MOST_SAMPLINGS:
                    self._sample(_pieces(merge, start, stop))
                reducing.interpret(_pieces(merge, start, stop))
                self.note_bail((stop - start) // 32)

    def _sample(self, pieces: Iterable[Piece]) -> None:
        self._samplings += 1
        for key, values in islice(pieces, _SAMPLED_KEYS):
            self._keys.append(key)
            self._values += [*values[:_SAMPLED_VALUES], *{type(value): value for value in values}.values()]
            if len(values) > _SAMPLED_KEYS * _SAMPLED_VALUES:
                break
        if (kinds := kind_roots(self._keys, self._values)) != self._kinds:
            self._kinds = kinds
            self.roots.update(kinds)
            self.invalidate()


def _pieces(merge: NativeMerge, start: int, end: int) -> Iterator[Piece]:
    return pieces_of(fragments(merge.output, start, end))


def _huge_group(merge: NativeMerge) -> Iterator[Piece]:
    """The group that did not fit, read as the reducer asks for it."""
    yield from _pieces(merge, merge.state.last_group, merge.state.size)
    while merge.is_cut:
        merge.fill(1)
        yield from _pieces(merge, 0, merge.state.size)
