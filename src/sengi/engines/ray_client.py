"""Importing Ray, and joining a cluster that someone else has started."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from typing import Any

from sengi import properties
from sengi.configuration import Configuration
from sengi.engines import joining
from sengi.errors import ConfigurationError, JobFailed, missing_extra

__all__ = ["connect", "ray"]

os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # or `uv run` would upload the current folder
try:
    import ray
except ImportError as error:
    raise missing_extra("the ray engine", "Ray", "ray") from error


def connect(conf: Configuration) -> None:
    """The connection lasts as long as the process, so that later jobs find their workers started."""
    if ray.is_initialized():
        return
    address = conf.get(properties.RAY_ADDRESS) or os.environ.get("RAY_ADDRESS")
    if not address or address == "local":
        raise ConfigurationError(
            "the ray engine joins a cluster and never starts one; "
            f"give its head's HOST:PORT, or auto, in RAY_ADDRESS or with -D {properties.RAY_ADDRESS}=..."
        )
    if address != "auto":
        joining.check_reachable("Ray", address, f"RAY_ADDRESS or {properties.RAY_ADDRESS}")
    try:
        with joining.signals_kept():
            ray.init(address=address, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise JobFailed(f"cannot join Ray at {address}: {error}") from error
    _keep_stdout_clean()


def _keep_stdout_clean() -> None:
    """Ray prints its notices of dead workers and nodes to stdout, which is the user's, and has no setting for that."""
    with suppress(AttributeError):
        show = ray._private.worker.print_to_stdstream

        def to_stderr(data: dict[str, Any], *arguments: Any, **options: Any) -> None:
            show(data | {"is_err": True} if data.get("pid") == "raylet" else data, *arguments, **options)

        ray._private.worker.print_to_stdstream = to_stderr
