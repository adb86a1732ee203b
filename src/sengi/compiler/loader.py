"""Finding a program whose guards hold, in memory, on disk or by compiling, and calling it."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from sengi.compiler import cache, elf
from sengi.compiler.guards import Roots, fingerprint
from sengi.compiler.layouts import Layout
from sengi.compiler.program import ENTRY, Program

_MOST_LOADED = 64
_SIGNATURE = ctypes.c_int64, ctypes.c_void_p
_VECTOR_CALL = 0x82  # METH_FASTCALL | METH_KEYWORDS

_recent: dict[str, list[Program]] = {}  # for a process that has no cache on disk
_kernels: dict[str, Function] = {}  # never replaced, since their addresses are handed out
_lock = threading.RLock()  # for those, and for building, which raises the recursion limit
_of_thread = threading.local()  # a program's variables are for one thread at a time


class _MethodDef(ctypes.Structure):
    _fields_ = ("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p)


class Function:
    def __init__(self, program: Program) -> None:
        self._loaded = _load(program)
        self.address: int = self._loaded.address
        calls_python = any(name.startswith("Py") for name in program.imports)
        self._call = (ctypes.PYFUNCTYPE if calls_python else ctypes.CFUNCTYPE)(*_SIGNATURE)(self.address)

    def __call__(self, state: Layout) -> int:
        result: int = self._call(ctypes.addressof(state))
        return result

    def bound(self, state: Layout) -> Callable[[], int]:
        """A faster way to call. The caller keeps this object and the state alive."""
        return partial(self._call, ctypes.addressof(state))

    def builtin(self, name: str, owner: object) -> Callable[..., Any]:
        """As a function of CPython's own kind, for a kernel that takes `owner` and then a vector call's arguments."""
        new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
        definition = vars(self).setdefault("_definition", _MethodDef(name.encode(), self.address, _VECTOR_CALL))
        made: Callable[..., Any] = new(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.byref(definition), owner, None)
        return made


def _load(program: Program) -> Any:
    try:
        return elf.Loaded(program.code, ENTRY)
    except elf.NeedsLinker:
        from sengi.compiler import llvm

        return llvm.Loaded(program.code, program.imports, ENTRY)


def find_program(entry: str, roots: Roots, varying: Collection[str] = ()) -> Program:
    """`varying` has the keys of recipes whose values the code must not depend on."""
    call = roots.get("call")
    constants = {
        name: fingerprint(getattr(call, "__func__", call) if name == "call" else roots[name]) for name in roots
    }
    key = repr((entry, constants, sorted(varying)))
    seen: dict[str, Any] = {}
    program = _first_fit(_recent.get(key, ()), roots, seen) or _first_fit(cache.read(key), roots, seen)
    if not program:
        from sengi.compiler.build import build

        with _lock:
            cache.add(key, program := build(entry, roots, varying))
    if len(_recent) >= _MOST_LOADED:
        _recent.clear()
    _recent[key] = [program]
    return program


def _first_fit(programs: Iterable[Program], roots: Roots, seen: dict[str, Any]) -> Program | None:
    return next((program for program in programs if not program.broken_guard(roots, seen)), None)


def function_of(program: Program) -> Function:
    loaded: dict[bytes, Function] = vars(_of_thread).setdefault("loaded", {})
    if program.code not in loaded:
        if len(loaded) >= _MOST_LOADED:
            loaded.clear()
        loaded[program.code] = Function(program)
    return loaded[program.code]


def kernel(entry: str, **constants: Any) -> Function:
    """An entry point that runs no code of the user's and has no variables."""
    with _lock:
        if (key := f"{entry} {constants}") not in _kernels:
            program = find_program(entry, constants)
            assert not program.notes, program.notes
            _kernels[key] = Function(program)
        return _kernels[key]
