"""`sengi fs`: Hadoop's file shell."""

from __future__ import annotations

import shutil
import sys

from sengi import storage
from sengi.errors import UsageError
from sengi.formats.codecs import codec_of_file
from sengi.options import parse_generic_options
from sengi.storage import globs


def main(argv: list[str]) -> int:
    conf, args = parse_generic_options(argv)
    listing = args[:2] == ["-ls", "-C"]
    if not listing and args[:1] not in (["-cat"], ["-text"]):
        raise UsageError("usage: sengi fs -cat PATH... | -text PATH... | -ls -C PATH...")
    for pattern in args[1 + listing :]:
        matches = globs.expand(storage.resolve(pattern, conf))
        if not matches:
            raise UsageError(f"`{pattern}': No such file or directory")
        for file in matches:
            system = storage.filesystem(file.path)
            if listing:
                print(*(child.path for child in (system.children(file.path) if file.is_folder else [file])), sep="\n")
                continue
            codec = codec_of_file(file.path) if args[0] == "-text" else None
            with system.open(file.path) as stream:
                shutil.copyfileobj(codec.reader(stream) if codec else stream, sys.stdout.buffer)
    return 0
