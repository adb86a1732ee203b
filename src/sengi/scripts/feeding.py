"""Giving a loop's lines to its compiled twin, and the rest to the loop itself."""

from __future__ import annotations

import ast
import marshal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain
from types import FunctionType
from typing import Any

from sengi import memory
from sengi.compiler import source
from sengi.compiler.effects import is_harmless
from sengi.compiler.kinds import is_immutable, kind_of
from sengi.compiler.layouts import address_of
from sengi.compiler.pacing import Paced
from sengi.compiler.runner import Runner
from sengi.scripts.streams import OUTPUTS, Stdin, Turn, is_utf8

ENTRY = "sengi.scripts.kernel:run_lines"

Values = tuple[Any, ...]

_ROOM = 1 << 26  # for each output, and for what one chunk's lines build
_MOST_SAMPLES = 32


class Feeder(Paced):
    def __init__(self, stdin: Stdin, llvm_home: str, tally_path: str) -> None:
        self._state = state = Turn(capacity=_ROOM)
        super().__init__(Runner(ENTRY, state, _ROOM, {}))
        self._stdin = stdin
        self._llvm_home = llvm_home
        self._tally_path = tally_path
        self._compiled = 0
        self._samples: list[Values] = []
        self._buffers = {name: memory.allocate(_ROOM, sparse=True) for name in (*OUTPUTS, "result")}
        for name, buffer in self._buffers.items():
            setattr(state, name, address_of(buffer))

    def lines(
        self,
        trees: Sequence[ast.FunctionDef],
        number: int,
        twin: FunctionType,
        get: Callable[[], Values],
        put: Callable[[Values], None],
        stream: Iterable[str],
    ) -> Iterable[str]:
        """What the loop iterates over in place of `stream`."""
        if stream is not self._stdin.text or not self._stdin.is_shared or not is_utf8(stream):
            self._stdin.is_shared = False
            return stream
        source.rewritten[twin], self._samples = trees[number], []
        self.start_with({"call": twin, "sys": sys})
        return chain.from_iterable(self._stretches(get, put))

    def _stretches(self, get: Callable[[], Values], put: Callable[[Values], None]) -> Iterator[Iterable[str]]:
        stdin = self._stdin
        try:
            # The first line is CPython's, which shows the types that the variables will have.
            while self.pays and (line := stdin.text.readline()):
                yield (line,)
                self.note_bail()
                while stdin.has_more() and self._run(get, put) and stdin.at == stdin.end:
                    pass
        finally:
            with suppress(OSError), open(self._tally_path, "w") as tally:
                tally.write(str(self._compiled))
        stdin.is_shared = False
        yield stdin.text

    def _run(self, get: Callable[[], Values], put: Callable[[Values], None]) -> bool:
        """Do as many of the chunk's lines as native code can."""
        try:
            carried = get()
        except NameError:  # one has not been assigned yet
            return False
        if not self._can_carry(carried) or not self.is_ready():
            return False
        state, stdin, base = self._state, self._stdin, address_of(self._stdin.buffer)
        given = bytearray(marshal.dumps(carried, 2) + bytes(memory.PADDING))
        state.carried, state.at, state.end = address_of(given), base + stdin.at, base + stdin.end
        if not self.runner.run() or not state.lines:
            return False
        stdin.at = state.at - base
        put(marshal.loads(self._buffers["result"][: state.result_size]))
        for name in OUTPUTS:
            if size := getattr(state, f"{name}_size"):
                stream = getattr(sys, f"__{name}__")
                stream.flush()
                stream.buffer.write(memoryview(self._buffers[name])[:size])
                stream.flush()
        self._compiled += state.lines
        self.note_compiled(state.lines, state.asked)
        return True

    def _can_carry(self, carried: Values) -> bool:
        """The code is compiled for the types seen so far, and again if others turn up."""
        kind = kind_of([*self._samples, carried])
        if kind != self.roots.get("kind") and is_immutable(kind) and len(self._samples) < _MOST_SAMPLES:
            self._samples.append(carried)
            self.roots["kind"] = kind
            self.invalidate()
        return kind == self.roots.get("kind")

    def _prepare(self) -> bool:
        # The script's Python may have no llvmlite, or one that does not suit it. Its loop then runs as it always did.
        with suppress(Exception):
            sys.path.insert(0, self._llvm_home)
            try:
                import_module("llvmlite")
            finally:
                del sys.path[0]
            return super()._prepare()
        return False

    def _is_harmless(self) -> bool:
        return is_harmless(self.roots["call"], allowed=(print, sys.__stdout__, sys.__stderr__))
