"""Hadoop's generic options, which every command accepts."""

from collections.abc import Sequence

from sengi import properties
from sengi.configuration import Configuration
from sengi.errors import UsageError

HELP = """\
Generic options, anywhere before a "--":
  -D NAME=VALUE     set a property (also -DNAME=VALUE)
  -conf FILE        read properties from a Hadoop XML file
  -fs URI           the file system that bare paths are on
  -files A,B#ALIAS  files to place in each task's working folder
  -archives A#DIR   archives to unpack there"""

_LISTS = {"-files": properties.CACHE_FILES, "-archives": properties.CACHE_ARCHIVES}
_JAVA_ONLY = ("-libjars", "-jt", "-tokenCacheFile")


def parse_generic_options(
    argv: Sequence[str], base: Configuration | None = None, leave: Sequence[str] = ()
) -> tuple[Configuration, list[str]]:
    """Split a command line into its settings, laid over `base`, and the remaining arguments.

    Options for Java jobs are refused, but for those in `leave`.
    """
    files: list[str] = []
    defined = Configuration()
    rest: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            rest.extend(words)
        elif word in _JAVA_ONLY and word not in leave:
            raise UsageError(f"{word} is for Java jobs; leave it out")
        elif word in ("-D", "-conf", "-fs", *_LISTS):
            value = next(words, None)
            if value is None:
                raise UsageError(f"{word} needs a value")
            if word == "-D":
                define(defined, value)
            elif word == "-conf":
                files.append(value)
            elif word == "-fs":
                defined[properties.DEFAULT_FS] = value
            else:
                defined[_LISTS[word]] = [*defined.get_list(_LISTS[word]), value]
        elif word.startswith("-D"):
            define(defined, word[2:])
        else:
            rest.append(word)

    conf = Configuration(base)
    if files:
        from sengi.conf_files import load_files

        load_files(conf, files)
    conf.overlay(defined)
    return conf, rest


def define(conf: Configuration, assignment: str) -> None:
    name, equals, value = assignment.partition("=")
    if not equals or not name.strip():
        raise UsageError(f"-D {assignment} must have the form -D NAME=VALUE")
    conf[name] = value
