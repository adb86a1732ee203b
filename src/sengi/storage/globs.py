"""Hadoop's globs: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and `\\` to escape. No wildcard crosses a `/`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from sengi.storage import FileStatus, FileSystem, filesystem

_ESCAPE = r"\\." if os.sep == "/" else "(?!)"  # on Windows a backslash parts folders


def expand(pattern: str, through_links: bool = True) -> list[FileStatus]:
    """What the pattern matches, in name order. As much of it as exists is taken literally.

    Without `through_links`, a wildcard can match a link but never looks behind one.
    """
    system = filesystem(pattern)
    if status := system.status(pattern):
        return [status]
    base = _existing_parent(system, pattern)
    found = {
        status.path: status
        for choice in _without_braces(pattern[len(base) :])
        for status in _matches(system, base, base + choice, through_links)
    }
    return [found[path] for path in sorted(found)]


def split_list(text: str) -> list[str]:
    """Cut at the commas that are outside braces."""
    items, start, depth = [], 0, 0
    for token in re.finditer(_ESCAPE + "|[{},]", text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[0] == "," and depth <= 0:
            items.append(text[start : token.start()])
            start = token.end()
    return [*items, text[start:]]


def _without_braces(pattern: str) -> Iterator[str]:
    opened = -1
    for token in re.finditer(_ESCAPE + "|[{}]", pattern):
        if token[0] == "{":
            opened = token.start()
        elif token[0] == "}" and opened >= 0:
            for choice in split_list(pattern[opened + 1 : token.start()]):
                yield from _without_braces(pattern[:opened] + choice + pattern[token.end() :])
            return
    yield pattern


def _existing_parent(system: FileSystem, path: str) -> str:
    while (parent := system.split(path)[0]) not in ("", path) and not system.status(parent):
        path = parent
    return parent


def _matches(system: FileSystem, base: str, pattern: str, through_links: bool) -> list[FileStatus]:
    """`pattern` has no braces left, and starts with the literal text `base`."""
    if not _has_wildcard(rest := pattern[len(base) :]):
        status = system.status(base + re.sub(_ESCAPE, lambda escape: escape[0][1], rest))
        return [status] if status else []
    parent, name = system.split(pattern)
    follow = through_links or not _has_wildcard(parent[len(base) :])
    parents = _matches(system, base, parent, through_links) if parent else [FileStatus("", "", 0, is_folder=True)]
    folders = [status for status in parents if status.is_folder and (follow or not status.is_link)]
    if not name:  # a trailing slash
        return folders
    wanted = re.sub(_ESCAPE + r"|\[\^", lambda token: _fnmatch_spelling(token[0]), name)
    return [child for folder in folders for child in system.children(folder.path) if fnmatchcase(child.name, wanted)]


def _has_wildcard(pattern: str) -> bool:
    return any(mark in re.sub(_ESCAPE, "", pattern) for mark in "*?[")


def _fnmatch_spelling(token: str) -> str:
    if token == "[^":
        return "[!"
    return f"[{token[1]}]" if token[1] in "*?[" else token[1]
