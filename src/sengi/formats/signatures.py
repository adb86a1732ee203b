"""How binary files start, so that one given to the wrong format is refused by name."""

import re

from sengi import properties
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


def refuse_wide_text(path: str, head: bytes) -> None:
    """Without a byte order mark, UTF-16 and UTF-32 are often valid UTF-8, with NULs among the letters."""
    if b"\0" not in head:
        return
    spacing = len(re.findall(rb"[ \t\r\n]", head))
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "ignore")
        is_spaced = 2 * len(re.findall(r"[ \t\r\n]", text)) > max(spacing, 2)
        is_latin = 2 * len(re.findall(r"[ -~\t\r\n]", text)) > max(len(text), 2)
        if (is_spaced or is_latin) and not re.search(r"[\0-\x08]", text):
            name = encoding[:-3] if text.startswith("\ufeff") else encoding
            raise InputError(
                f"{path} looks like {encoding[:-3].upper()} text. Read it with -D {properties.INPUT_ENCODING}={name}, "
                f"or if its NUL bytes are meant, with -D {properties.INPUT_ENCODING}=utf-8"
            )


def _match(signatures: dict[str, bytes], head: bytes) -> str:
    return next((name for name, signature in signatures.items() if head.startswith(signature)), "")
