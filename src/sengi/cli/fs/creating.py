"""`-mkdir` and `-touchz`. A name to be made is never a glob."""

from __future__ import annotations

from sengi.cli.fs.command import Command
from sengi.cli.fs.paths import EXISTS, IS_FOLDER, NOT_FOLDER, PathError
from sengi.cli.fs.shell import Shell


def mkdir(shell: Shell, operands: list[str]) -> None:
    for argument in operands:
        with shell.attempt(argument):
            place = shell.place(argument).normalized()
            if (status := place.status()) and not status.is_folder:
                raise PathError(place, NOT_FOLDER)
            if "-p" not in shell.flags:
                if status:
                    raise PathError(place, EXISTS)
                place.parent().require_folder()
            place.system.make_folder(place.path)


def touchz(shell: Shell, operands: list[str]) -> None:
    for argument in operands:
        with shell.attempt(argument):
            place = shell.place(argument).normalized()
            if (status := place.status()) and (status.is_folder or status.size):
                raise PathError(place, IS_FOLDER if status.is_folder else "Not a zero-length file")
            place.parent().require_folder()
            place.system.create(place.path).close()


COMMANDS = {
    "-mkdir": Command(
        mkdir, "<path> ...", "Make directories.", {"-p": "Make parents too, and accept one that exists."}
    ),
    "-touchz": Command(touchz, "<path> ...", "Make empty files. A file with anything in it is an error."),
}
