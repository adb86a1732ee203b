"""MapReduce for Python, faster than the databases."""

from importlib import import_module

TYPE_CHECKING = False  # `sengi fs` starts sooner without `typing`
if TYPE_CHECKING:
    from sengi.configuration import Configuration
    from sengi.context import Context
    from sengi.counters import Counters
    from sengi.errors import ConfigurationError, JobFailed, SengiError
    from sengi.formats.base import InputFormat, OutputFormat
    from sengi.job import Input, Job, JobResult
    from sengi.model import Mapper, Reducer
    from sengi.shuffle.keys import Descending
    from sengi.streaming.command import Command
    from sengi.tool import Tool

__all__ = [
    "Command",
    "Configuration",
    "ConfigurationError",
    "Context",
    "Counters",
    "Descending",
    "Input",
    "InputFormat",
    "Job",
    "JobFailed",
    "JobResult",
    "Mapper",
    "OutputFormat",
    "Reducer",
    "SengiError",
    "Tool",
]

_HOMES = (
    "errors",
    "configuration",
    "counters",
    "context",
    "model",
    "formats.base",
    "shuffle.keys",
    "job",
    "tool",
    "streaming",
)


def __getattr__(name: str) -> object:
    """Import public names on first use, so that each command pays only for what it needs."""
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"sengi.{home}"), name):
                globals()[name] = getattr(module, name)
                return globals()[name]
    raise AttributeError(f"module 'sengi' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
