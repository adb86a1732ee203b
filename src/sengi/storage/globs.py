"""Hadoop's globs: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and `\\` to escape. No wildcard crosses a `/`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from sengi.storage import FileStatus, FileSystem, filesystem

_ESCAPE = r"\\." if os.sep == "/" else "(?!)"  # on Windows a backslash parts folders


def expand(pattern: str) -> list[FileStatus]:
    """What the pattern matches, in name order. A path that exists is taken literally."""
    system = filesystem(pattern)
    if status := system.status(pattern):
        return [status]
    found = {status.path: status for choice in _without_braces(pattern) for status in _matches(system, choice)}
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


def _matches(system: FileSystem, pattern: str) -> list[FileStatus]:
    if not _has_wildcard(pattern):
        status = system.status(re.sub(_ESCAPE, lambda escape: escape[0][1], pattern))
        return [status] if status else []
    parent, name = system.split(pattern)
    folders = [status for status in _matches(system, parent) if status.is_folder] if parent else None
    if not name:  # a trailing slash
        return folders or []
    wanted = re.sub(_ESCAPE + r"|\[\^", lambda token: _fnmatch_spelling(token[0]), name)
    return [
        child
        for folder in ([""] if folders is None else [status.path for status in folders])
        for child in system.children(folder)
        if fnmatchcase(child.name, wanted)
    ]


def _has_wildcard(pattern: str) -> bool:
    return any(mark in re.sub(_ESCAPE, "", pattern) for mark in "*?[")


def _fnmatch_spelling(token: str) -> str:
    if token == "[^":
        return "[!"
    return f"[{token[1]}]" if token[1] in "*?[" else token[1]
