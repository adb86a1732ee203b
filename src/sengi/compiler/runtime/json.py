"""`json.loads`. The document is checked first, and values are read when asked for."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sengi.compiler.primitives import Bail, refuse, replaces, routine
from sengi.compiler.runtime.json_patterns import nodes_of
from sengi.compiler.runtime.json_scanning import (
    ARRAY,
    ESCAPED,
    FLOAT,
    INT,
    KEY,
    KEY_SIZE,
    NEXT,
    NODE_SIZE,
    NULL,
    OBJECT,
    SIZE,
    START,
    STRING,
    TRUE,
    TYPE,
    unescaped,
)
from sengi.compiler.runtime.lists import Nested, checked_index
from sengi.compiler.runtime.parsing import parse_float, parse_int
from sengi.compiler.runtime.tables import LazyDict, dict_of
from sengi.compiler.runtime.text import Text, is_at, is_str
from sengi.compiler.words import load64

IS_NATIVE = True


@replaces("json.loads")
def loads(text: Any, /) -> Any:
    if not is_str(text):
        refuse("json.loads is compiled for a str")
    return _value(nodes_of(text.address, text.end()), text.narrow)


def _value(node: int, narrow: bool) -> Any:
    kind, start, size = load64(node + TYPE), load64(node + START), load64(node + SIZE)
    if kind == STRING:
        return Text(start, size, narrow)
    if kind == OBJECT:
        return _Object(node, narrow)
    if kind == ARRAY:
        return _Array(node, narrow)
    if kind == ESCAPED:
        return unescaped(start, size)
    if kind == INT:
        return _read_int(start, size)
    if kind == FLOAT:
        return _read_float(start, size)
    return None if kind == NULL else kind == TRUE


@routine
def _read_int(start: int, size: int) -> int:
    return parse_int(Text(start, size, True))


@routine
def _read_float(start: int, size: int) -> float:
    return parse_float(Text(start, size, True))


class _Container(Nested):
    node: int
    narrow: bool

    def __bool__(self) -> bool:
        return load64(self.node + NEXT) != self.node + NODE_SIZE

    def members(self) -> Iterator[int]:
        member = self.node + NODE_SIZE
        while member < load64(self.node + NEXT):
            yield member
            member = load64(member + NEXT)


class _Array(_Container):
    stands_for: ClassVar[type] = list

    def __len__(self) -> int:
        count = 0
        for _ in self.members():
            count += 1
        return count

    def __iter__(self) -> Iterator[Any]:
        for member in self.members():
            yield _value(member, self.narrow)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int:
            raise Bail
        index, member = checked_index(index, len(self)), self.node + NODE_SIZE
        while index:
            index, member = index - 1, load64(member + NEXT)
        return _value(member, self.narrow)


class _Object(_Container, LazyDict):
    def member_named(self, key: Any) -> int:
        """The last one, as in CPython, or 0."""
        if not is_str(key):
            raise Bail
        found = 0
        for member in self.members():
            if load64(member + KEY_SIZE) == key.size and is_at(load64(member + KEY), key):
                found = member
        return found

    def __contains__(self, key: Any) -> bool:
        return self.member_named(key) != 0

    def __getitem__(self, key: Any) -> Any:
        member = self.member_named(key)
        if not member:
            raise KeyError
        return _value(member, self.narrow)

    def get(self, key: Any, default: object = None, /) -> Any:
        member = self.member_named(key)
        return _value(member, self.narrow) if member else default

    def as_dict(self) -> Any:
        return dict_of(
            (Text(load64(member + KEY), load64(member + KEY_SIZE), False), _value(member, self.narrow))
            for member in self.members()
        )
