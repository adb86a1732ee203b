"""Carrying the user's own modules to a machine that does not have them. Installed packages stay behind."""

from __future__ import annotations

import ast
import linecache
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from types import ModuleType
from typing import NamedTuple

from sengi.engines.shipping import UNIMPORTABLE_JOB

_INSTALLED = tuple(
    os.path.join(folder, "")
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
)
_ON_EVERY_WORKER = {"sengi", "pyspark", "py4j", "ray", *sys.stdlib_module_names}


class Module(NamedTuple):
    path: str | None
    """`None` for a package with no `__init__.py`."""
    is_package: bool
    source: str


def collect() -> dict[str, Module]:
    """The user's loaded modules by name, and those that an `import` in any of them could load later."""
    found: dict[str, Module] = {}
    wanted = list(sys.modules)
    for script in ("__main__", UNIMPORTABLE_JOB):  # pickled by value, but their functions may import
        if path := getattr(sys.modules.get(script), "__file__", None):
            wanted += _imports("".join(linecache.getlines(path)), "")
    seen = {"__main__", "__mp_main__", UNIMPORTABLE_JOB}
    folders: dict[str, list[str]] = {"": sys.path}
    while wanted:
        parent = (name := wanted.pop()).rpartition(".")[0]
        if name in seen or name.partition(".")[0] in _ON_EVERY_WORKER:
            continue
        if parent and parent not in seen:
            wanted += [name, parent]
            continue
        seen.add(name)
        if parent in folders and (spec := _spec(name, folders[parent])) and (module := _own(spec)):
            found[name] = module
            if module.is_package:
                folders[name] = list(spec.submodule_search_locations or ())
            wanted += _imports(module.source, name if module.is_package else parent)
    return found


@contextmanager
def importable(modules: dict[str, Module]) -> Iterator[None]:
    """Inside the block, `import` finds these modules first. The next job in this process may bring other versions."""
    sys.meta_path.insert(0, importer := _Importer(modules))
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        for name in modules:
            if getattr(sys.modules.get(name), "__loader__", None) is importer:
                del sys.modules[name]


class _Importer(MetaPathFinder, Loader):
    def __init__(self, modules: dict[str, Module]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not (module := self._modules.get(name)):
            return None
        spec = ModuleSpec(name, self, origin=module.path, is_package=module.is_package)
        spec.has_location = module.path is not None
        if module.is_package and module.path:  # where the folder is shared, its extension modules are found too
            spec.submodule_search_locations = [os.path.dirname(module.path)]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        path, _, source = self._modules[module.__name__]
        if path:  # under the driver's file name, which is the one to show in a traceback
            linecache.cache[path] = (len(source), None, [line + "\n" for line in source.split("\n")], path)
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))


def _spec(name: str, folders: list[str]) -> ModuleSpec | None:
    if name in sys.modules:
        spec = getattr(sys.modules[name], "__spec__", None)
        return spec if isinstance(spec, ModuleSpec) else None
    return PathFinder.find_spec(name.rpartition(".")[2], folders)


def _own(spec: ModuleSpec) -> Module | None:
    folders = spec.submodule_search_locations
    places = [spec.origin] if spec.origin else list(folders or ())
    if not places or any(place.startswith(_INSTALLED) or "site-packages" in place for place in places):
        return None
    if not spec.origin:
        return Module(None, True, "")
    if spec.origin.endswith(".py"):
        with suppress(OSError, SyntaxError, ValueError), open(spec.origin, "rb") as stream:
            return Module(spec.origin, folders is not None, decode_source(stream.read()))
    return None


def _imports(source: str, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # reported if the module is ever imported
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package.rsplit(".", node.level - 1)[0] if node.level else ""
                base = ".".join(filter(None, (above, node.module)))
                yield from (f"{base}.{alias.name}" for alias in node.names)
