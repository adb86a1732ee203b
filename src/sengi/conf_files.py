"""Hadoop's XML configuration files."""

from collections.abc import Iterable, Iterator
from typing import Any, cast
from xml.etree import ElementInclude, ElementTree

from sengi import storage
from sengi.configuration import Configuration
from sengi.errors import ConfigurationError
from sengi.properties import current_name

_MAX_SIZE = 4 << 20


def load_files(conf: Configuration, paths: Iterable[str]) -> None:
    """Apply the files in order. A property that one marks final is not changed by a later one."""
    final: set[str] = set()
    for path in paths:
        for name, value, is_final in _properties(storage.resolve(path, Configuration())):
            if name not in final and value is not None:
                conf[name] = value
            if is_final:
                final.add(name)


def _properties(path: str) -> Iterator[tuple[str, str | None, bool]]:
    try:
        root = _load(path, "xml")
        ElementInclude.include(root, cast(Any, _load), base_url=path)
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        raise ConfigurationError(f"cannot read the configuration file {path}: {error}") from None
    if root.tag != "configuration":
        raise ConfigurationError(f"{path} has <{root.tag}> as its outer element, but needs <configuration>")
    for number, element in enumerate(root.iter("property"), 1):
        name, value, final = (element.findtext(part, element.get(part)) for part in ("name", "value", "final"))
        if not name or not name.strip():
            raise ConfigurationError(f"{path}: property number {number} needs a <name>")
        yield current_name(name), value, (final or "").strip().lower() == "true"


def _load(href: str, parse: str, encoding: str | None = None) -> Any:
    with storage.filesystem(href).open(href) as stream:
        data = stream.read(_MAX_SIZE + 1)
    if len(data) > _MAX_SIZE:
        raise ValueError(f"{href} is over the limit of {_MAX_SIZE >> 20} MiB; ship data with -files instead")
    return ElementTree.fromstring(data) if parse == "xml" else data.decode(encoding or "utf-8")
