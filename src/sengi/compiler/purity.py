"""Which functions only compute a result, and which objects are only data."""

from __future__ import annotations

import math
from enum import Enum
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType
from typing import Any

from sengi.compiler.guards import is_constant

_PURE_BUILTINS = (
    *(abs, all, any, bool, chr, divmod, float, format, frozenset, int, len, max, min, ord, range, repr, round),
    *(sorted, str, sum, tuple, str.maketrans),
)
_PURE_FUNCTIONS = {
    *("re.compile", "re.escape"),
    *(f"pathlib.{home}{name}" for home in ("", "_local.") for name in ("Path", "PurePath")),
    *(f"{os}path.{name}" for os in ("posix", "nt") for name in ("basename", "dirname", "join", "split", "splitext")),
}
_PATH_PARTS = ("name", "stem", "suffix", "parent", "parts")
_SETTING_GETTERS = ("get", "get_int", "get_float", "get_bool", "get_list", "get_choice")
_READERS = ("get", "count", "index")
_SCALARS = frozenset((str, bytes, int, float))
_SAMPLE = 1000


def qualified_name(function: Any) -> str:
    """Where a function or class was really defined, whatever `functools.wraps` says."""
    if isinstance(function, FunctionType):
        return f"{function.__globals__.get('__name__')}.{function.__code__.co_qualname}"
    if isinstance(function, BuiltinFunctionType) and isinstance(owner := function.__self__, type):
        return f"{qualified_name(owner)}.{function.__name__}"
    if isinstance(function, type | BuiltinFunctionType):
        return f"{function.__module__}.{function.__qualname__}"
    return ""


def is_pure(function: Any) -> bool:
    """Whether calling it on plain data only computes a result."""
    if isinstance(function, MethodDescriptorType):
        return function.__objclass__ in (str, bytes, int, float, tuple, frozenset)
    in_math = isinstance(function, BuiltinFunctionType) and function.__self__ is math
    return in_math or any(function is pure for pure in _PURE_BUILTINS) or qualified_name(function) in _PURE_FUNCTIONS


def is_pure_attribute(owner: Any, name: str) -> bool:
    """Whether reading the attribute, or calling it on plain data if it is a method, only computes a result."""
    if _is_path(owner) or _is_settings(owner):
        return name in (_PATH_PARTS if _is_path(owner) else _SETTING_GETTERS)
    if isinstance(owner, Enum):
        return name in ("name", "value")
    return is_constant(owner) or (is_plain(owner) and name in _READERS)


def is_plain(value: Any) -> bool:
    """Whether Python's own operations on it can run no code of the user's. Large containers go by a sample."""
    kind = type(value)
    if kind in (tuple, list, set, frozenset):
        return _are_plain(value)
    if kind is dict or (isinstance(value, dict) and kind.__module__ == "collections"):
        return _are_plain(value) and _are_plain(value.values())
    if isinstance(value, Enum):
        hooks = (member for name, member in vars(kind).items() if name.startswith("__") and name != "__new__")
        return not any(isinstance(member, FunctionType) for member in hooks)
    return is_constant(value) or kind is slice or _is_path(value) or _is_settings(value)


def _are_plain(items: Any) -> bool:
    return _SCALARS.issuperset(map(type, islice(items, _SAMPLE))) or all(map(is_plain, islice(items, _SAMPLE)))


def _is_path(value: Any) -> bool:
    return type(value).__module__.startswith("pathlib") and hasattr(value, "stem")


def _is_settings(value: Any) -> bool:
    return qualified_name(type(value)) == "sengi.configuration.Configuration"
