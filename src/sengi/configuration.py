"""Job settings, with Hadoop's rules for names, `${}` references and typed values."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, TypeVar, overload

from sengi.errors import ConfigurationError
from sengi.properties import current_name

T = TypeVar("T")
D = TypeVar("D")

_REFERENCE = r"\$\{([^${} ]+)\}"
_MAX_REFERENCES = 1000  # expansions of one value; only a cycle or an expansion bomb gets there
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "0": "\0", "\\": "\\"}

lookups: set[tuple[str, str | None]] = set()
"""Each name that this process or its workers have asked for, with the unexpanded value that was found."""


class Configuration(MutableMapping[str, Any]):
    """Properties by name. Values are stored as text, and a deprecated name is the same setting as its new name."""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        self._values: dict[str, str] = {}
        if isinstance(values, Configuration):
            self.overlay(values)
        elif values:
            self.update(values)

    def __getitem__(self, name: str) -> str:
        if (value := self._look_up(name)) is None:
            raise KeyError(f"{name} is not set; give it with -D {name}=VALUE")
        return self._expand(value, name)

    def __setitem__(self, name: str, value: object) -> None:
        if value is None:
            raise ConfigurationError(f"{name} cannot be None; to unset it, write del conf[{name!r}]")
        if isinstance(value, bool):
            value = str(value).lower()
        elif isinstance(value, list | tuple):
            value = ",".join(map(str, value))
        self._values[current_name(name)] = str(value)

    def __delitem__(self, name: str) -> None:
        del self._values[current_name(name)]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._look_up(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Configuration({self._values!r})"

    def copy(self) -> Configuration:
        return Configuration(self)

    def overlay(self, other: Configuration) -> None:
        """Take every property of `other`, with its references still unexpanded."""
        self._values.update(other._values)

    def unexpanded(self) -> dict[str, str]:
        """Every property as it was written. This does not count as looking them up."""
        return self._values.copy()

    def expanded(self) -> dict[str, str]:
        """Every property as it reads. This does not count as looking them up."""
        return {name: self._expand(value, name) for name, value in self._values.items()}

    @overload
    def get(self, name: str) -> str | None: ...
    @overload
    def get(self, name: str, default: D) -> str | D: ...
    def get(self, name: str, default: Any = None) -> Any:
        if name in self:
            return self[name]
        return self._expand(default, name) if isinstance(default, str) else default

    @overload
    def get_int(self, name: str) -> int | None: ...
    @overload
    def get_int(self, name: str, default: D) -> int | D: ...
    def get_int(self, name: str, default: Any = None) -> Any:
        return self._parse(name, default, _parse_int, "a whole number")

    @overload
    def get_float(self, name: str) -> float | None: ...
    @overload
    def get_float(self, name: str, default: D) -> float | D: ...
    def get_float(self, name: str, default: Any = None) -> Any:
        return self._parse(name, default, float, "a number")

    @overload
    def get_bool(self, name: str) -> bool | None: ...
    @overload
    def get_bool(self, name: str, default: D) -> bool | D: ...
    def get_bool(self, name: str, default: Any = None) -> Any:
        return self._parse(name, default, lambda text: _BOOLEANS[text.lower()], "true or false")

    @overload
    def get_list(self, name: str) -> list[str]: ...
    @overload
    def get_list(self, name: str, default: D) -> list[str] | D: ...
    def get_list(self, name: str, default: Any = ...) -> Any:
        """The trimmed items between commas or newlines; empty items are dropped."""
        if name not in self:
            return [] if default is ... else default
        return [item for part in re.split("[,\n]", self[name]) if (item := part.strip())]

    def get_size(self, name: str, default: int) -> int:
        """A byte count, which may end in `k`, `m`, `g` or `t` for a power of 1024."""
        return self._parse(name, default, _parse_size, "a size such as 4096 or 64m")

    def get_choice(self, name: str, choices: Sequence[str]) -> str:
        """One of `choices`, the first of which is the default."""
        wanted = "one of " + ", ".join(choices)
        return self._parse(name, choices[0], lambda text: choices[choices.index(text.lower())], wanted)

    def get_separator(self, name: str, default: str) -> str:
        r"""Text in which `\t`, `\n`, `\r`, `\0`, `\\`, `\xHH`, `\uHHHH` and `\001` stand for the character."""
        escape = r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[tnr0\\])"
        text = self.get(name, default)
        return re.sub(escape, lambda found: _unescape(found[1]), text) if "\\" in text else text

    def _look_up(self, name: str) -> str | None:
        name = current_name(name)
        lookups.add((name, value := self._values.get(name)))
        return value

    def _parse(self, name: str, default: D, parse: Callable[[str], T], wanted: str) -> T | D:
        if name not in self:
            return default
        try:
            return parse(self[name].strip())
        except ConfigurationError:
            raise
        except (KeyError, ValueError):
            raise ConfigurationError(f"{current_name(name)} is {self[name]!r}, but must be {wanted}") from None

    def _expand(self, text: str, owner: str) -> str:
        """Replace references, innermost first. One that is unknown, or names its own property, stays as written."""
        position = expansions = 0
        while "${" in text and (found := re.compile(_REFERENCE).search(text, position)):
            value = self._referent(found[1])
            if value is None or found[0] in value:
                position = found.end()
                continue
            expansions += 1
            if expansions > _MAX_REFERENCES:
                raise ConfigurationError(f"the references in {owner} never end; look for a cycle through {found[0]}")
            text = text[: found.start()] + value + text[found.end() :]
            position = 0
        return text

    def _referent(self, name: str) -> str | None:
        if found := re.fullmatch(r"env\.(\w+)(?:(:?)-(.*))?", name):
            variable, colon, fallback = found.groups()
            value = os.environ.get(variable)
            return fallback if value is None or (colon and not value) else value
        if name in ("user.name", "user.home", "user.dir") and name not in self._values:
            import getpass

            return {"user.name": getpass.getuser(), "user.home": os.path.expanduser("~"), "user.dir": os.getcwd()}[name]
        return self._look_up(name)


def _parse_int(text: str) -> int:
    if "_" in text or not text.isascii():
        raise ValueError(text)
    return int(text, 16 if "x" in text.lower() else 10)


def _parse_size(text: str) -> int:
    power = "kmgt".find(text[-1:].lower()) + 1
    return _parse_int(text[:-1] if power else text) << 10 * power


def _unescape(code: str) -> str:
    return _ESCAPES.get(code) or chr(int(code[1:], 16) if code[0] in "xu" else int(code, 8))
