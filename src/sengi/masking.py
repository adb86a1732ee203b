"""Keeping passwords and keys out of what Sengi shows of a configuration."""

from __future__ import annotations

import re

from sengi.configuration import Configuration
from sengi.properties import is_secret

MASK = "********"

_SECRET = (
    r"(?:secret|passw|passphrase|pwd|(?<![a-z])(?:pass|sas|sig)(?![a-z])|token(?!iz)|credential|auth(?!or(?!iz))"
    r"|signature|cookie|(?:access|account|api|encryption|license|master|private|session|signing|ssh)[._-]?key|[._-]key$)"
)
_SECRET_NAME = re.compile(_SECRET, re.IGNORECASE)
_SECRET_IN_VALUE = re.compile(
    rf"""({_SECRET}[\w.-]{{0,80}}["']?\s?[=:]\s?(?:bearer\s|basic\s)?|--[\w-]{{0,80}}{_SECRET}[\w-]{{0,80}}\s)"""
    r"""(?:"[^"]*"|'[^']*'|[^\s&;]+)""",
    re.IGNORECASE,
)
_PASSWORD_IN_URI = re.compile(r"(://[^/:@\s]*:)[^\s]+(?=@)")


def masked_settings(conf: Configuration) -> dict[str, str]:
    """Every property by name, as it was written: a reference to the environment is shown, and not what it gives."""
    settings = conf.unexpanded()
    secret = [name for name in settings if _SECRET_NAME.search(name) or is_secret(name)]
    for name in secret:  # grows, since what a secret refers to is secret too
        secret += [other for other in settings if other not in secret and f"${{{other}}}" in settings[name]]
    return {name: MASK if name in secret else masked_text(settings[name]) for name in sorted(settings)}


def masked_text(text: str) -> str:
    """Mask `user:password@` in a URI, and what follows the likes of `password=` and `--token`."""
    return _SECRET_IN_VALUE.sub(rf"\1{MASK}", _PASSWORD_IN_URI.sub(rf"\1{MASK}", text))
