"""hdfs-native's files as Python's raw streams, and its errors as the system's own."""

from __future__ import annotations

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sengi.storage.remote import RemoteReader

# Text in the name or message of an exception, which is all that comes through from the NameNode.
_CAUSES = {
    "Path is not a file": errno.EISDIR,
    "already exists as a directory": errno.EISDIR,
    "FileNotFoundError": errno.ENOENT,
    "FileExistsError": errno.EEXIST,
    "ParentNotDirectoryException": errno.ENOTDIR,
    "PathIsNotEmptyDirectoryException": errno.ENOTEMPTY,
    "destination directory is not empty": errno.ENOTEMPTY,
}
_REMOTE_ERROR = re.compile(r'RPCError\("([\w.$]+)", "(.*?)(?:\\n|"\)$)')


@contextmanager
def os_errors() -> Iterator[None]:
    """Raise an `OSError` of the usual kind, without the server's Java stack."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        remote = _REMOTE_ERROR.search(str(error))
        kind = remote[1] if remote else type(error).__name__
        message = remote[2].replace('\\"', '"') if remote else str(error).partition("\n")[0]
        if kind.endswith("AccessControlException"):
            raise PermissionError(errno.EACCES, message) from None
        if kind.endswith("InvalidPathException"):
            raise OSError(errno.EINVAL, "HDFS does not allow this name; look for a colon in it") from None
        for sign, number in _CAUSES.items():
            if sign in kind or (" " in sign and sign in message):
                raise OSError(number, os.strerror(number)) from None
        raise OSError(getattr(error, "errno", None) or errno.EIO, f"HDFS failed: {message}") from None


class Reader(RemoteReader):
    """Reads on through one connection, which is twice as fast as asking for each range."""

    def __init__(self, file: Any) -> None:
        super().__init__(file.size)
        self._file = file
        self._packets: Iterator[bytes] | None = None
        self._held = memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        view, held = memoryview(buffer).cast("B"), self._held or memoryview(self._packet())
        count = min(len(view), len(held))
        view[:count] = held[:count]
        self._held = held[count:]
        self._position += count
        return count

    def _hang_up(self) -> None:
        self._packets, self._held = None, memoryview(b"")

    def _packet(self) -> bytes:
        if self._packets:
            try:
                return next(self._packets)
            except (OSError, RuntimeError, StopIteration):
                pass  # a DataNode hangs up on a slow mapper, so connect again
        with os_errors():
            self._packets = self._file.read_range_stream(self._position, self._size - self._position)
            if not (packet := next(self._packets, b"")):
                raise OSError("the file's data end before its length")
            return packet


class Writer(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file = file
        self._written = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def write(self, data: Any) -> int:
        with os_errors():
            count: int = self._file.write(bytes(data))
        self._written += count
        return count

    def close(self) -> None:
        if not self.closed:
            super().close()
            with os_errors():
                self._file.close()
