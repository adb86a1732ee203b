"""Moving one object's bytes: ranged reads, uploads that appear only when whole, and copies inside the server."""

from __future__ import annotations

import errno
import io
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from sengi.storage.remote import RemoteReader
from sengi.storage.s3_client import Bucket

_SHORTEST_RANGE = 1 << 18
_READ_ATTEMPTS = 4
_FIRST_PART = 8 << 20
_PARTS_IN_FLIGHT = 2
_COPIED_PART = 1 << 30  # one request may copy 5 GiB, but would outlast the read timeout on some servers


class Download(RemoteReader):
    """One version of an object. Ranges grow while reading goes straight on, so a probe stays small and a scan quick."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self._body: Any = None
        self._bucket, self._key = bucket, key
        self._range_end = 0
        head = bucket.call("head_object", Key=key)
        super().__init__(head["ContentLength"])
        self._version = head["ETag"]

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self._next(len(view))
        view[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._next(self._size), b""))

    def _next(self, wanted: int, attempts: int = _READ_ATTEMPTS) -> bytes:
        if not wanted or self._position >= self._size:
            return b""
        if not self._body:
            length = max(wanted, _SHORTEST_RANGE, 4 * (self._position - self._scan_start))
            self._range_end = min(self._position + length, self._size)
            span = f"bytes={self._position}-{self._range_end - 1}"
            self._body = self._bucket.call("get_object", Key=self._key, Range=span, IfMatch=self._version)["Body"]
        try:
            with self._bucket.errors():
                data: bytes = self._body.read(min(wanted, self._range_end - self._position))
            if not data:
                raise OSError(errno.EIO, "S3 sent less than it promised")
        except OSError:  # a server drops a connection that a slow mapper leaves idle
            self._hang_up()
            if attempts == 1:
                raise
            return self._next(wanted, attempts - 1)
        self._position += len(data)
        if self._position == self._range_end:
            self._hang_up()
        return data

    def _hang_up(self) -> None:
        if self._body:
            self._body.close()
        self._body = None


class Upload(io.RawIOBase):
    """The object appears on `close`. It does not if a `with` block ends by an exception, or the stream is dropped."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key = bucket, key
        self._held = bytearray()
        self._parts: _Parts | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        at = 0
        while at < len(view):
            # An upload has 10,000 parts at most, so they double in size after each thousand.
            size = _FIRST_PART << (self._parts.count // 1000 if self._parts else 0)
            room = size - len(self._held)
            self._held += view[at : at + room]
            at += room
            if len(self._held) == size:
                self._send()
        return len(view)

    def close(self) -> None:
        if self.closed:
            return
        try:
            if self._parts:
                if self._held:
                    self._send()
                self._parts.complete()
            else:
                self._bucket.call("put_object", Key=self._key, Body=self._held)
        finally:
            self._abandon()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error:
            self._abandon()
        self.close()

    def __del__(self) -> None:
        """Unlike other streams, it does not close itself, which would publish it."""

    def _send(self) -> None:
        self._parts = self._parts or _Parts(self._bucket, self._key)
        self._parts.add("upload_part", Body=self._held)
        self._held = bytearray()

    def _abandon(self) -> None:
        super().close()
        if self._parts:
            self._parts.end()


def copy(bucket: Bucket, source: str, target: str, size: int, part_size: int = _COPIED_PART) -> None:
    origin = {"Bucket": bucket.name, "Key": source}
    if size <= part_size:
        bucket.call("copy_object", Key=target, CopySource=origin)
        return
    parts = _Parts(bucket, target)
    try:
        for start in range(0, size, part_size):
            span = f"bytes={start}-{min(start + part_size, size) - 1}"
            parts.add("upload_part_copy", CopySource=origin, CopySourceRange=span)
        parts.complete()
    finally:
        parts.end()


class _Parts:
    """A multipart upload, whose parts travel while the next is being made."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self.count = 0
        self._bucket = bucket
        self._upload = {"Key": key, "UploadId": bucket.call("create_multipart_upload", Key=key)["UploadId"]}
        self._pool = ThreadPoolExecutor(_PARTS_IN_FLIGHT)
        self._flying: deque[Future[Any]] = deque()
        self._landed: list[dict[str, Any]] = []
        self._completed = False

    def add(self, operation: str, **arguments: Any) -> None:
        self._land(_PARTS_IN_FLIGHT - 1)
        self.count += 1
        arguments |= self._upload
        self._flying.append(self._pool.submit(self._bucket.call, operation, PartNumber=self.count, **arguments))

    def complete(self) -> None:
        self._land(0)
        self._bucket.call("complete_multipart_upload", MultipartUpload={"Parts": self._landed}, **self._upload)
        self._completed = True

    def end(self) -> None:
        self._pool.shutdown()
        if not self._completed:  # its parts would be stored, and billed, for ever
            with suppress(OSError):
                self._bucket.call("abort_multipart_upload", **self._upload)

    def _land(self, leaving: int) -> None:
        while len(self._flying) > leaving:
            answer = self._flying[0].result()  # a part that failed stays, so that the upload can never complete
            self._flying.popleft()
            tag = answer.get("CopyPartResult", answer)["ETag"]
            self._landed.append({"PartNumber": len(self._landed) + 1, "ETag": tag})
