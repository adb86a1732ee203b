"""Sizes and permissions as Hadoop prints them."""

import stat

from sengi.storage import FileStatus

HUMAN_SIZES = {"-h": "Print sizes such as 1.5 M."}
NO_ERASURE_CODING = "This file system does not support Erasure Coding"


def size_text(size: int, human: bool) -> str:
    """With `human`, `1 K` when exact and otherwise `120.6 K`, a half being rounded up."""
    if human and size >= 1024:
        for power, prefix in enumerate("KMGTPE", 1):
            unit = 1024**power
            tenths = (size * 10 + unit // 2) // unit
            if tenths < 10240:
                return f"{size // unit if size % unit == 0 else tenths / 10} {prefix}"
    return str(size)


def permission_text(status: FileStatus) -> str:
    return stat.filemode(status.permissions)[1:]
