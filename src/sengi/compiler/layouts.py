"""Named 64-bit words that Python and native code both read and write."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ctypes import Structure as _Structure
else:

    class _Words(type(ctypes.Structure)):
        def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
            super().__init__(name, bases, namespace)
            cls._fields_ = [(field, ctypes.c_int64) for field in namespace.get("__annotations__", ())]

    class _Structure(ctypes.Structure, metaclass=_Words):
        pass


class Layout(_Structure):
    """Each annotated name is a word. A compiled entry point takes one of these, and uses its attributes."""


def address_of(buffer: Any) -> int:
    """Where a writable buffer's bytes are, for as long as it lives."""
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))
