"""The private folders in which a job keeps its temporary files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sengi import properties
from sengi.configuration import Configuration
from sengi.shuffle.runs import scratch_errors
from sengi.storage.claims import claimed_folder


@contextmanager
def scratch_folder(conf: Configuration) -> Iterator[str]:
    import tempfile

    parent = os.path.abspath(conf.get(properties.SCRATCH) or tempfile.gettempdir())
    with ExitStack() as stack:
        with scratch_errors(parent):
            os.makedirs(parent, exist_ok=True)
            folder = stack.enter_context(claimed_folder(parent, "sengi-scratch-", 0o700))
        yield folder
