"""Masks bytes that are not UTF-8 text: text in a wide encoding, a packed file, or anything else."""

import importlib
import io
import json
from contextlib import suppress

from specrunner.masking.text import mask_keeping_numbers, mask_known

_PACKERS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}


def mask_bytes(body: bytes) -> bytes:
    """The same bytes, unless they hold a secret."""
    # It may only start like a packed file, and each library has an error of its own.
    with suppress(Exception):
        if name := next((name for start, name in _PACKERS.items() if body.startswith(start)), None):
            library = importlib.import_module(name)
            masked = mask_bytes(plain := library.decompress(body))
            return body if masked == plain else bytes(library.compress(masked))
        if body.startswith(b"PK"):
            return _mask_archive(body)
    with suppress(UnicodeError):
        if "\0" not in (text := body.decode(charset := charset_of(body))):
            return mask_keeping_numbers(text).encode(charset)
    return mask_known(body.decode("latin-1")).encode("latin-1")


def charset_of(body: bytes) -> str:
    """One that keeps a byte order mark as it is."""
    charset = json.detect_encoding(body).removesuffix("-sig")
    return f"{charset}-{'le' if body[0] == 0xFF else 'be'}" if charset in ("utf-16", "utf-32") else charset


def _mask_archive(body: bytes) -> bytes:
    import zipfile

    packed, has_changed = io.BytesIO(), False
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(packed, "w") as new:
        for member in old.infolist():
            masked = mask_bytes(plain := old.read(member))
            has_changed |= masked != plain
            new.writestr(member, masked)
    return packed.getvalue() if has_changed else body
