"""`sengi jar`: stands in for `hadoop jar`, for the Streaming jar alone."""

from __future__ import annotations

import os
import re

from sengi.cli import streaming
from sengi.console import HELP_FLAGS
from sengi.errors import UsageError

_HELP = """\
Usage: sengi jar PATH/hadoop-streaming.jar ARGS...

The same as `sengi streaming ARGS...`. The jar need not exist.

Example:
  sengi jar hadoop-streaming.jar -input logs -output lines -mapper cat -reducer 'wc -l'"""


def main(argv: list[str]) -> int:
    if not argv:
        raise UsageError("name the jar, as in: sengi jar hadoop-streaming.jar -input IN -output OUT ...")
    if argv[0] in HELP_FLAGS:
        print(_HELP)
        return 0
    # Its name has been hadoop-streaming-3.4.2.jar and hadoop-0.20.2-streaming.jar, and may be an unmatched glob.
    if not re.fullmatch(r"hadoop.*streaming.*jar", os.path.basename(argv[0])):
        raise UsageError(
            f"{argv[0]} is not the Hadoop Streaming jar, and Sengi runs no Java; "
            "write the job in Python and use `sengi run`, or as scripts and use `sengi streaming`"
        )
    return streaming.main(argv[1:])
