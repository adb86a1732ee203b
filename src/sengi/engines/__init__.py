"""Where tasks run. An engine only schedules tasks and moves their runs."""

from importlib import import_module

from sengi import properties
from sengi.configuration import Configuration
from sengi.engines.base import Engine

# framework name: "module:class" in this package; the first is the default
_ENGINES = {"local": "local:LocalEngine", "ray": "ray:RayEngine", "spark": "spark:SparkEngine"}
_ENGINES |= dict.fromkeys(("yarn", "yarn-tez"), "hadoop.engine:HadoopEngine")


def engine_for(conf: Configuration) -> Engine:
    module, _, kind = _ENGINES[conf.get_choice(properties.FRAMEWORK, list(_ENGINES))].partition(":")
    engine: Engine = getattr(import_module(f"sengi.engines.{module}"), kind)(conf)
    return engine
