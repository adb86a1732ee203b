"""Requests to one S3 bucket, with Hadoop's `fs.s3a.*` settings, and with `OSError` for every failure."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sengi.configuration import Configuration
from sengi.errors import ConfigurationError, missing_extra

try:
    import botocore.config
    import botocore.exceptions as faults
    import botocore.session
except ImportError as error:
    raise missing_extra("S3", "botocore", "s3") from error

PARALLEL_REQUESTS = 8
_CREDENTIALS = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, on every machine that runs tasks"


class Bucket:
    def __init__(self, name: str, conf: Configuration) -> None:
        if not name or "@" in name:
            raise ConfigurationError(f"an S3 URI is s3://BUCKET/KEY, with no credentials in it; {_CREDENTIALS}")
        self.name = name
        try:
            self._client = _client(name, conf)
        except (faults.BotoCoreError, ValueError) as error:
            raise ConfigurationError(f"cannot set up S3 for the bucket {name}: {error}") from error

    def call(self, operation: str, **arguments: Any) -> Any:
        with self.errors():
            return getattr(self._client, operation)(Bucket=self.name, **arguments)

    def pages(self, operation: str, **arguments: Any) -> Iterator[Any]:
        with self.errors():
            yield from self._client.get_paginator(operation).paginate(Bucket=self.name, **arguments)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except faults.ClientError as error:
            raise self._refusal(error.response) from None
        except faults.NoCredentialsError:
            raise PermissionError(errno.EACCES, f"no credentials for S3; {_CREDENTIALS}") from None
        except faults.SSLError as error:
            raise OSError(errno.EIO, f"{error}; check the endpoint's scheme, or set AWS_CA_BUNDLE") from None
        except faults.ConnectionError:
            cure = "check fs.s3a.endpoint or AWS_ENDPOINT_URL, and the network"
            raise OSError(errno.EHOSTUNREACH, f"cannot reach S3 at {self._client.meta.endpoint_url}; {cure}") from None
        except faults.BotoCoreError as error:
            raise OSError(errno.EIO, " ".join(str(error).split())) from None

    def _refusal(self, response: Any) -> OSError:
        status, fault = response.get("ResponseMetadata", {}).get("HTTPStatusCode"), response.get("Error", {})
        code = fault.get("Code")
        if code == "NoSuchBucket":
            return FileNotFoundError(
                errno.ENOENT, f"there is no bucket {self.name} at {self._client.meta.endpoint_url}"
            )
        if status == 404 and code != "NoSuchUpload":
            return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        if status == 403:
            return PermissionError(errno.EACCES, f"S3 denied access ({code}); check the credentials and their rights")
        if status == 412:
            return OSError(errno.ESTALE, "it was replaced while it was being read; try again")
        return OSError(errno.EIO, f"S3 answered {code}: {fault.get('Message')}")


def _client(bucket: str, conf: Configuration) -> Any:
    def name(setting: str) -> str:
        return own if (own := f"fs.s3a.bucket.{bucket}.{setting}") in conf else f"fs.s3a.{setting}"

    endpoint = conf.get(name("endpoint"))
    if endpoint and "://" not in endpoint:
        endpoint = f"{'https' if conf.get_bool(name('connection.ssl.enabled'), True) else 'http'}://{endpoint}"
    anonymous = "AnonymousAWSCredentialsProvider" in conf.get(name("aws.credentials.provider"), "")
    config = botocore.config.Config(
        signature_version=botocore.UNSIGNED if anonymous else None,
        s3={"addressing_style": "path"} if conf.get_bool(name("path.style.access"), False) else None,
        retries={"mode": "standard", "total_max_attempts": conf.get_int(name("attempts.maximum"), 5)},
        connect_timeout=10,
        max_pool_connections=4 * PARALLEL_REQUESTS,
        request_checksum_calculation="when_required",  # many servers other than Amazon's reject the newer checksums
        response_checksum_validation="when_required",
    )
    return botocore.session.Session().create_client(
        "s3",
        endpoint_url=endpoint or None,
        region_name=conf.get(name("endpoint.region")) or None,
        aws_access_key_id=conf.get(name("access.key")) or None,
        aws_secret_access_key=conf.get(name("secret.key")) or None,
        aws_session_token=conf.get(name("session.token")) or None,
        config=config,
    )
