"""Telling the user about a `-D` property that had no effect."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from sengi import properties
from sengi.configuration import Configuration, lookups

log = logging.getLogger("sengi.conf")

_RESERVED = ("mapreduce.", "mapred.", "stream.", "sengi.", "textinputformat.", "yarn.", "io.", "fs.", "dfs.")


def defined_in(words: Iterable[str], conf: Configuration) -> list[tuple[str, str]]:
    """The settings that a command line's `-D` options gave to `conf`."""
    named = {properties.current_name(word.removeprefix("-D").partition("=")[0]) for word in words if "=" in word}
    return [setting for setting in conf.unexpanded().items() if setting[0] in named]


def excuse_users_own(conf: Configuration) -> None:
    """Count all but Hadoop's and Sengi's names as read, since a command may read them unseen."""
    lookups.update(setting for setting in conf.unexpanded().items() if not setting[0].startswith(_RESERVED))


def report_unused(settings: Iterable[tuple[str, str]]) -> None:
    """Warn of each setting, a name and its unexpanded value, that neither the driver nor a task has looked up."""
    for name, value in settings:
        if (name, value) not in lookups:
            log.warning("-D %s=%s had no effect: %s", name, _shown(name, value), _reason(name))


def _shown(name: str, value: str) -> str:
    from sengi.masking import masked_settings

    return masked_settings(Configuration({name: value}))[name]


def _reason(name: str) -> str:
    from difflib import get_close_matches

    if others := sorted({value for asked, value in lookups if asked == name and value is not None}):
        return f"the driver set it to {_shown(name, others[0])}"
    known = {asked for asked, _ in lookups} | set(properties.DEPRECATED) | set(properties.DEPRECATED.values())
    known |= {value for label, value in vars(properties).items() if label.isupper() and isinstance(value, str)}
    if name not in known:
        by_lower_case = {each.lower(): each for each in known}
        if near := get_close_matches(name.lower(), by_lower_case, 1, 0.85):
            return f"did you mean {by_lower_case[near[0]]}?"
    return "nothing read it"
