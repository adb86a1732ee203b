"""An S3 server: MinIO, from conda-forge. It checks signatures and the sizes of parts, as Amazon's does."""

import os
import shutil
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clusters import ROOTS
from clusters._servers import ClusterError, Unavailable, server

ADDRESS = "127.0.0.1:9400"
BUCKET = "sengi"


def fetch(cache: Path) -> None:
    if program(cache).exists():
        return
    if not (installer := shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")):
        raise Unavailable("the S3 server comes from conda-forge; install micromamba, mamba or conda")
    source = ["--override-channels", "--channel", "conda-forge", "minio-server=2025.01"]
    if subprocess.run([installer, "create", "--quiet", "--yes", "--prefix", cache / "minio", *source]).returncode:
        raise ClusterError("could not install minio-server from conda-forge")


@contextmanager
def start(cache: Path, folder: Path) -> Iterator[dict[str, str]]:
    user, password = "sengi-test", os.urandom(16).hex()
    (folder / "data" / BUCKET).mkdir(parents=True)
    settings = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [program(cache), "server", "--address", ADDRESS, "--certs-dir", folder / "certs", folder / "data"]
    with server(command, folder / "minio.log", is_ready, settings):
        yield {
            ROOTS: f"s3://{BUCKET}",
            "AWS_ENDPOINT_URL": f"http://{ADDRESS}",
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_DEFAULT_REGION": "us-east-1",
        }


def program(cache: Path) -> Path:
    return cache / "minio" / "bin" / "minio"


def is_ready() -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        direct.open(f"http://{ADDRESS}/minio/health/cluster", timeout=5).close()
    except OSError:
        return False
    return True
