"""Byte counts as people write them, in decimal units."""

import re

MB = 10**6
GB = 10**9
UNITS = {"GB": GB, "MB": MB, "KB": 10**3, "B": 1}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([KMG]?B)", text.upper())
    size = round(float(match[1]) * UNITS[match[2]]) if match else 0
    if size < MB:
        raise ValueError(f"expected a size of 1MB or more, such as 50MB or 1GB, not {text!r}")
    return size


def format_size(size: int) -> str:
    """Use the largest unit that is exact, so that no two sizes share a name."""
    return next(f"{size // factor}{unit}" for unit, factor in UNITS.items() if size % factor == 0)
