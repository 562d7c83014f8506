"""Sends a worker's output, and a note of what it is doing, to files that outlive it."""

import faulthandler
import io
import mmap
import os
import sys
from contextlib import suppress

from specrunner.masking import mask

KEPT_AT_EACH_END = 16_000
_NOTE_SIZE = 1024
# Read past each cut, so that a secret that lies across it is still masked.
_MARGIN = 4096


class Capture:
    """The output of this process, and a note of what it is doing."""

    def __init__(self, scratch: str) -> None:
        self._path = os.path.join(scratch, str(os.getpid()))
        # An earlier process may have had the same id.
        with suppress(FileNotFoundError):
            os.remove(f"{self._path}.attempts")
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND | getattr(os, "O_BINARY", 0)
        self._output = os.open(f"{self._path}.out", flags)
        nothing = os.open(os.devnull, os.O_RDONLY)
        for source, target in ((nothing, 0), (self._output, 1), (self._output, 2)):
            os.dup2(source, target)
        os.close(nothing)
        if sys.platform == "win32":
            # The streams that Python has made for a console work on nothing else.
            for number, name in enumerate(("stdin", "stdout", "stderr")):
                stream = open(number, "w" if number else "r", closefd=False)  # noqa: SIM115
                vars(sys).update({name: stream, f"__{name}__": stream})
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n", line_buffering=True)
        faulthandler.enable(self._output)
        with open(f"{self._path}.note", "w+b") as file:
            # Written out, as a full disk would otherwise kill the process when it first takes a note.
            file.write(bytes(_NOTE_SIZE))
            file.flush()
            self._note = mmap.mmap(file.fileno(), _NOTE_SIZE)

    def announce(self, doing: str) -> None:
        self._note[:] = doing.encode(errors="replace")[:_NOTE_SIZE].ljust(_NOTE_SIZE, b"\0")

    def doing(self) -> str:
        return self._note[:].rstrip(b"\0").decode(errors="ignore")

    def take_output(self) -> str:
        for stream in (sys.stdout, sys.stderr):
            if not getattr(stream, "closed", True):
                stream.flush()
        if not os.fstat(self._output).st_size:
            return ""
        output = _read_output(f"{self._path}.out")
        os.ftruncate(self._output, 0)
        # On Windows a child process writes where the file stands, and not at its end.
        os.lseek(self._output, 0, os.SEEK_SET)
        return output


def left_behind(scratch: str, pid: int) -> tuple[str, str]:
    """The output of a process that has died, and what it was doing."""
    path = os.path.join(scratch, str(pid))
    try:
        with open(f"{path}.note", "rb") as note:
            return _read_output(f"{path}.out"), note.read().rstrip(b"\0").decode(errors="ignore")
    except OSError:
        return "", ""


def _read_output(path: str) -> str:
    size, reach = os.path.getsize(path), KEPT_AT_EACH_END + _MARGIN
    with open(path, "rb") as file:
        if size <= 2 * reach:
            return mask(file.read(size).decode(errors="replace"))
        head = mask(file.read(reach).decode(errors="replace"))
        file.seek(size - reach)
        tail = mask(file.read(reach).decode(errors="replace"))
    return f"{head[:-_MARGIN]}\n... (the middle of {size:,} bytes is left out) ...\n{tail[_MARGIN:]}"
