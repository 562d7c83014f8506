"""The encodings of an HTTP body."""

import gzip
import importlib
import zlib
from contextlib import suppress
from typing import Any

_LIBRARIES = {
    "gzip": ("gzip",),
    "x-gzip": ("gzip",),
    "deflate": ("zlib",),
    "br": ("brotli", "brotlicffi"),
    "zstd": ("zstandard", "compression.zstd", "backports.zstd"),
}


def _libraries(header: str) -> list[Any]:
    return [_library(name) for name in header.lower().replace(",", " ").split() if name != "identity"]


def _library(encoding: str) -> Any:
    for name in _LIBRARIES.get(encoding, ()):
        with suppress(ImportError):
            return importlib.import_module(name)
    raise LookupError(encoding)


def compress(body: bytes, header: str) -> bytes | None:
    """None if no library for this Content-Encoding is installed."""
    with suppress(LookupError):
        for library in _libraries(header):
            body = gzip.compress(body, mtime=0) if library is gzip else library.compress(body)
        return body
    return None


def decompress(body: bytes, header: str) -> bytes | None:
    """None if it cannot be read."""
    # Each library has an error of its own.
    with suppress(Exception):
        for library in reversed(_libraries(header)):
            if library.__name__ == "zstandard":
                body = library.ZstdDecompressor().stream_reader(body, read_across_frames=True).read()
            elif library is zlib and body[0] & 15 != zlib.DEFLATED:
                # Some servers leave out the wrapper.
                body = zlib.decompress(body, -zlib.MAX_WBITS)
            else:
                body = library.decompress(body)
        return body
    return None
