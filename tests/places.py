"""The engines and folders that `python -m clusters` has started, and a folder on any file system to test in."""

import os
from contextlib import contextmanager, suppress

import pytest

from sengi import storage

ENGINES = [name for name in os.environ.get("SENGI_TEST_ENGINES", "").split(",") if name]
ROOTS = [root for root in os.environ.get("SENGI_TEST_ROOTS", "").split(",") if root]


def on_cluster(value, label):
    return pytest.param(value, id=label, marks=pytest.mark.cluster)


class Folder:
    def __init__(self, path):
        self.path = path
        self.system = storage.filesystem(path)

    def __truediv__(self, name):
        return self.system.join(self.path, name)

    def write(self, name, data):
        if self.system.renames_folders:
            self.system.make_folder(self.system.split(self / name)[0])
        with self.system.create(self / name) as stream:
            stream.write(data.encode() if isinstance(data, str) else data)
        return self / name

    def read(self, name):
        with self.system.open(self / name) as stream:
            return stream.read()

    def names(self, name=""):
        return [entry.name for entry in self.system.children(self / name)]

    def files(self, name):
        return {each: Folder(self / name).read(each) for each in self.names(name)}

    def all_files(self, name=""):
        """The path of every file below, hidden or not."""
        entries = self.system.children(self / name)
        below = [path for entry in entries if entry.is_folder for path in self.all_files(f"{name}{entry.name}/")]
        return sorted(below + [name + entry.name for entry in entries if not entry.is_folder])


@contextmanager
def new_folder(root):
    folder = Folder(f"{str(root).rstrip('/')}/t{os.urandom(6).hex()}")
    folder.system.make_folder(folder.path)
    try:
        yield folder
    finally:
        with suppress(FileNotFoundError):
            folder.system.remove(folder.path)
