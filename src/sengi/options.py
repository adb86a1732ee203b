"""The generic options: Hadoop's, which every command accepts, and Sengi's own for commands that run jobs."""

from collections.abc import Sequence

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import UsageError
from sengi.site_files import with_site_storage

HELP = """\
Generic options, anywhere before a "--":
  -D NAME=VALUE     set a property (also -DNAME=VALUE)
  -conf FILE        read properties from a Hadoop XML file
  -fs URI           the file system that bare paths are on
  -files A,B#ALIAS  files to place in each task's working folder
  -archives A#DIR   archives to unpack there"""
JOB_HELP = f"""\
{HELP}
  -quiet            log only warnings and errors
  -verbose          also log the settings, the splits and each task's time
  -report FILE      write an HTML report on the job"""

FOR_JOBS = ("-quiet", "-verbose", "-report")

_LEVELS = {"-quiet": "warning", "-verbose": "debug"}
_SINGLES = {"-fs": properties.DEFAULT_FS, "-report": properties.REPORT}
_LISTS = {"-files": properties.CACHE_FILES, "-archives": properties.CACHE_ARCHIVES}
_JAVA_ONLY = ("-libjars", "-jt", "-tokenCacheFile")


def parse_generic_options(
    argv: Sequence[str], base: Configuration | None = None, leave: Sequence[str] = ()
) -> tuple[Configuration, list[str]]:
    """Split a command line into its settings, laid over `base`, and the remaining arguments.

    Options for Java jobs are refused. Any option in `leave` counts as an argument.
    """
    files: list[str] = []
    defined = Configuration()
    rest: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            rest.extend(words)
        elif word in leave:
            rest.append(word)
        elif word in _LEVELS:
            defined[properties.LOG_LEVEL] = _LEVELS[word]
        elif word in _JAVA_ONLY:
            raise UsageError(f"{word} is for Java jobs; leave it out")
        elif word in ("-D", "-conf", *_SINGLES, *_LISTS):
            value = next(words, None)
            if value is None:
                raise UsageError(f"{word} needs a value")
            if word == "-D":
                define(defined, value)
            elif word == "-conf":
                files.append(value)
            elif word in _SINGLES:
                defined[_SINGLES[word]] = value
            else:
                defined[_LISTS[word]] = [*defined.get_list(_LISTS[word]), value]
        elif word.startswith("-D"):
            define(defined, word[2:])
        else:
            rest.append(word)

    conf = with_site_storage(Configuration(base))
    if files:
        from sengi.conf_files import load_files

        load_files(conf, files)
    conf.overlay(defined)
    return conf, rest


def log_level(conf: Configuration) -> str:
    """The name of the level that was asked for, as `logging` spells it, or "" if none was."""
    if properties.LOG_LEVEL not in conf:
        return ""
    return conf.get_choice(properties.LOG_LEVEL, ("info", "warning", "debug")).upper()


def define(conf: Configuration, assignment: str) -> None:
    name, equals, value = assignment.partition("=")
    if not equals or not name.strip():
        raise UsageError(f"-D {assignment} must have the form -D NAME=VALUE")
    conf[name] = value
