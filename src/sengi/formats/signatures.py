"""How binary files start, so that one given to the wrong format is refused by name."""

from sengi.errors import InputError

SIGNATURES = {"sequencefile": b"SEQ\x06", "parquet": b"PAR1\x15", "pairs": b"\x89SENGI\x1a"}
_COMPRESSED = {".gz": b"\x1f\x8b\x08", ".bz2": b"BZh91AY&SY", ".zst": b"\x28\xb5\x2f\xfd", ".xz": b"\xfd7zXZ\x00"}
LONGEST = max(map(len, (SIGNATURES | _COMPRESSED).values()))


def format_of(head: bytes) -> str:
    """The name of the binary format whose files start with `head`, or ""."""
    return _match(SIGNATURES, head)


def compressed_extension(head: bytes) -> str:
    """The extension of the codec whose files start with `head`, or ""."""
    return _match(_COMPRESSED, head)


def refuse_other_format(path: str, head: bytes) -> None:
    if name := format_of(head):
        caution = ", but only if you trust it: reading it can run code" if name == "pairs" else ""
        raise InputError(
            f'{path} is in the {name} format. Read it with input_format="{name}", '
            f"or -D mapreduce.job.inputformat.class={name}{caution}"
        )


def require_text(path: str, head: bytes) -> None:
    refuse_other_format(path, head)
    if extension := compressed_extension(head):
        raise InputError(f"{path} holds compressed data. Decompress it, or add {extension} to its name")
    if head.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive or a workbook. Unpack it, or save it as CSV")


def _match(signatures: dict[str, bytes], head: bytes) -> str:
    return next((name for name, signature in signatures.items() if head.startswith(signature)), "")
