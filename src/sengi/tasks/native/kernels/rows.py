"""The rows of a CSV file. The root `table` is the delimiter, the quote, where the rows start, their width, and the
`repr` of their names or `None`.
"""

from ast import literal_eval
from typing import Any

from sengi.compiler.primitives import Bail, known, root
from sengi.compiler.runtime.delimited import reader
from sengi.compiler.runtime.lists import List, list_of
from sengi.compiler.runtime.tables import LazyDict, dict_of
from sengi.compiler.runtime.text import Text, is_str

IS_NATIVE = True


def parse_row(offset: int, line: Text) -> tuple[int, Any]:
    """Leaves CPython the header, and any row that is blank or of the wrong width."""
    delimiter, quote, start, width, names = root("table")
    fields: Any = next(reader(list_of((line,)), delimiter=delimiter, quotechar=quote))  # type: ignore[call-overload]
    if offset < start or len(fields) != width or (not fields[0].strip() and not "".join(fields).strip()):
        raise Bail
    return offset, fields if names is None else _Row(fields)


def _names() -> Any:
    return tuple(literal_eval(root("table")[-1]))


class _Row(LazyDict):
    """A column that is named outright is found at compile time."""

    cells: List

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: Any) -> bool:
        return name in _names() if known(name) and is_str(name) else name in self.as_dict()

    def __getitem__(self, name: Any) -> Any:
        if known(name) and is_str(name) and name in _names():
            return self.cells.at(_names().index(name))
        return self.as_dict()[name]

    def get(self, name: Any, default: object = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def as_dict(self) -> Any:
        return dict_of((name, self.cells.at(place)) for place, name in enumerate(_names()))
