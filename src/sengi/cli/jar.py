"""`sengi jar`: stands in for `hadoop jar`, for the Streaming jar alone."""

from __future__ import annotations

import os
import re
import sys

from sengi.cli import streaming
from sengi.errors import UsageError

_HELP = """\
Usage: sengi jar PATH/hadoop-streaming.jar ARGS...

The same as `sengi streaming ARGS...`. The jar need not exist."""


def main(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "-help", "--help"):
        print(_HELP, file=sys.stdout if argv else sys.stderr)
        return 0 if argv else 2
    # Its name has been hadoop-streaming-3.4.2.jar and hadoop-0.20.2-streaming.jar, and may be an unmatched glob.
    if not re.fullmatch(r"hadoop.*streaming.*jar", os.path.basename(argv[0])):
        raise UsageError(
            f"{argv[0]} is not the Hadoop Streaming jar, and Sengi runs no Java; "
            "write the job in Python and use `sengi run`, or as scripts and use `sengi streaming`"
        )
    return streaming.main(argv[1:])
