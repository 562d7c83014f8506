"""The folder `_snapshots` beside some specs: a file for each spec, and one for what their tests share."""

import os
from datetime import UTC, datetime
from functools import cached_property

from specrunner.snapshots.entries import Entries, Entry, visible
from specrunner.snapshots.file_format import REPAIR, Piece, Sections, Stored, read_sections, sections_text
from specrunner.snapshots.sharing import share
from specrunner.source import Problem, Span, line_span, read_text, write_whole

NAME = "_snapshots"
_SHARED = "_shared.txt"
_CLOCK = "the clock"


def files_for(spec: str) -> tuple[str, str]:
    """The spec's own file, and the shared one."""
    folder, name = os.path.split(spec)
    own = name.removesuffix(".yaml") if not name.startswith("_") else name
    return os.path.join(folder, NAME, f"{own}.txt"), os.path.join(folder, NAME, _SHARED)


def key_of(test_name: str) -> str:
    return visible(test_name).replace("\n", "<U+000A>")


class Folder:
    """It reads each file once. Its methods raise Problem for a file that cannot be read."""

    def __init__(self, path: str) -> None:
        self.path, self._shared_path = path, os.path.join(path, _SHARED)
        self._files: dict[str, Sections | Problem] = {}

    def _sections(self, file: str) -> Sections:
        if file not in self._files:
            try:
                self._files[file] = read_sections(file) if os.path.exists(file) else {}
            except Problem as problem:
                self._files[file] = problem
        if isinstance(found := self._files[file], Problem):
            raise found
        return found

    @cached_property
    def _texts(self) -> dict[str, str]:
        sections = self._sections(self._shared_path).items()
        return {name: "\n".join(text for each in entries for text, _ in each.pieces) for name, entries in sections}

    @cached_property
    def now(self) -> str:
        """When the agent's clock starts. A new folder takes noon, so that no test runs past midnight."""
        if _CLOCK not in self._texts:
            return datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0).isoformat()
        try:
            return datetime.fromisoformat(self._texts[_CLOCK]).isoformat()
        except ValueError:
            line = next((each.line for each in self._sections(self._shared_path)[_CLOCK]), 0)
            raise Problem("this is not a date and time", line_span(self._shared_path, line), REPAIR) from None

    def entries(self, file: str, key: str) -> Entries | None:
        if (stored := self._sections(file).get(key)) is None:
            return None
        for each in stored:
            if lost := next((text for text, is_name in each.pieces if is_name and text not in self._texts), None):
                raise Problem(f"{_SHARED} has no text named {lost}", line_span(file, each.line), REPAIR)
        return tuple(
            Entry(each.label, "\n".join(self._texts[text] if is_name else text for text, is_name in each.pieces))
            for each in stored
        )

    def span(self, file: str, key: str, index: int) -> Span:
        stored = self._sections(file)[key]
        return line_span(file, stored[min(index, len(stored) - 1)].line if stored else 0)

    def everything(self) -> dict[str, dict[str, Entries]]:
        names = sorted(os.listdir(self.path)) if os.path.isdir(self.path) else []
        files = (os.path.join(self.path, name) for name in names if name.endswith(".txt") and name != _SHARED)
        return {file: {key: self.entries(file, key) or () for key in self._sections(file)} for file in files}

    def write(self, files: dict[str, dict[str, Entries]]) -> None:
        """All its snapshots. A file that would stay the same is not touched."""
        now, earlier = self.now, {name: text for name, text in self._texts.items() if name != _CLOCK}
        pieces, texts = share((entry for tests in files.values() for each in tests.values() for entry in each), earlier)
        shared = {name: [Stored("text", list(map(Piece, text.split("\n"))))] for name, text in texts.items()}
        shared[_CLOCK] = [Stored("now", [Piece(now)])]
        _store(self._shared_path, shared if any(files.values()) else {})
        for file, tests in files.items():
            _store(file, {key: [Stored(each.label, pieces[each]) for each in tests[key]] for key in tests})
        if not os.listdir(self.path):
            os.rmdir(self.path)


def _store(file: str, sections: Sections) -> None:
    if not sections and os.path.exists(file):
        os.remove(file)
    elif sections:
        text = sections_text(sections)
        if not os.path.exists(file) or read_text(file, 10**6).replace("\r\n", "\n") != text:
            write_whole(file, text)
