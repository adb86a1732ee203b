"""Recognising named tuples and dataclasses whose instances only hold what they were given."""

from __future__ import annotations

from collections import namedtuple
from types import FunctionType, MemberDescriptorType
from typing import Any

from sengi.compiler.guards import MISSING, class_attribute

_TUPLE_FIELD = type(namedtuple("Sample", "field").field)  # type: ignore[attr-defined]


def field_names(kind: Any) -> tuple[str, ...]:
    """In the order of the constructor's parameters. Nothing for any other class."""
    if type(kind) is not type or class_attribute(kind, "__del__") is not MISSING:
        return ()
    is_tuple = issubclass(kind, tuple)
    maker, other = (class_attribute(kind, name) for name in ("__new__", "__init__")[:: 1 if is_tuple else -1])
    maker = getattr(maker, "__func__", maker)
    declared = class_attribute(kind, "_fields" if is_tuple else "__dataclass_fields__")
    if (
        declared is MISSING
        or not _is_generated(maker)
        or other is not vars(object)["__init__" if is_tuple else "__new__"]
    ):
        return ()
    names = maker.__code__.co_varnames[1 : maker.__code__.co_argcount]
    hooks = (class_attribute(kind, name) for name in ("__getattribute__", "__setattr__", "__post_init__"))
    if names != tuple(declared) or any(isinstance(hook, FunctionType) and not _is_generated(hook) for hook in hooks):
        return ()
    members = [class_attribute(kind, name) for name in names]
    if is_tuple:
        places = tuple(range(len(names)))
        are_fields = all(type(one) is _TUPLE_FIELD and one.__get__(places) == at for at, one in enumerate(members))
    else:
        are_stored = all(field._field_type.name == "_FIELD" for field in declared.values())
        are_fields = are_stored and all(
            type(one) is MemberDescriptorType or not hasattr(one, "__get__") for one in members
        )
    return names if are_fields else ()


def _is_generated(function: Any) -> bool:
    return (
        isinstance(function, FunctionType)
        and function.__code__.co_filename == "<string>"
        and (function.__code__.co_name == "<lambda>" or "__create_fn__" in function.__code__.co_qualname)
    )
