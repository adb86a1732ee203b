"""How the binary formats' files start, so that one given to the wrong format is refused by name."""

from sengi.errors import InputError

SIGNATURES = {"sequencefile": b"SEQ\x06", "parquet": b"PAR1\x15", "pairs": b"\x89SENGI\x1a"}
LONGEST = max(map(len, SIGNATURES.values()))


def refuse_binary(path: str, head: bytes) -> None:
    """Raise if a file that starts with `head` is in one of these formats."""
    for name, signature in SIGNATURES.items():
        if head.startswith(signature):
            raise InputError(
                f'{path} is in the {name} format. Read it with input_format="{name}", '
                f"or -D mapreduce.job.inputformat.class={name}"
            )
