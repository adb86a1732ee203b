"""Pure operations that native code asks CPython to do, because they are rare or intricate.

A question is the marshalled tuple `(name, *args)`. Its answer is a marshalled value, nothing for a `ValueError`, or
`UNANSWERED` if the whole record must go to CPython.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from sengi.compiler.guards import sliced

UNANSWERED = b"?"


def answer(more: Mapping[str, Callable[..., Any]], question: bytes) -> bytes:
    name, *args = marshal.loads(question)
    home, _, function = name.rpartition(".")
    try:
        if own := more.get(name) or _OWN.get(name):
            return marshal.dumps(own(*args), 2)
        owner = import_module(home) if home else args.pop(0)
        return marshal.dumps(getattr(owner, function)(*args), 2)
    except Exception as error:
        return b"" if type(error) is ValueError else UNANSWERED


def numbers_of(value: Any) -> Any:
    """A date or a time as seven numbers, and then its offset in seconds or `None`. A span as microseconds."""
    if not hasattr(value, "year"):
        return value // value.resolution
    if not hasattr(value, "hour"):
        return (*value.timetuple()[:6], 0, None)
    offset = None if value.tzinfo is None else offset_of(value.tzinfo)
    if value.fold:
        raise NotImplementedError
    return (*value.timetuple()[:6], value.microsecond, offset)


def offset_of(zone: Any) -> float:
    """Raises unless the offset says all about the zone."""
    from datetime import timezone

    if type(zone) is not timezone or repr(zone) != repr(timezone(zone.utcoffset(None))):
        raise NotImplementedError
    return zone.utcoffset(None).total_seconds()


def _make_moment(kind: str, name: str, *args: Any) -> Any:
    return numbers_of(getattr(getattr(import_module("datetime"), kind), name)(*args))


def _moment(fields: tuple[Any, ...]) -> Any:
    from datetime import datetime, timedelta, timezone

    return datetime(*fields[:7]).replace(tzinfo=None if fields[7] is None else timezone(timedelta(seconds=fields[7])))


_OWN: dict[str, Callable[..., Any]] = {
    "in_set_order": lambda items: list(set(items)),
    "sliced": sliced,
    "of_url": lambda url, name: getattr(import_module("urllib.parse").urlparse(url), name),
    "make_moment": _make_moment,
    "of_moment": lambda fields, name, *args: getattr(_moment(fields), name)(*args),
    "of_date": lambda fields, name, *args: getattr(_moment(fields).date(), name)(*args),
}
