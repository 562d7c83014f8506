"""Whatever the texts are, the files give them back."""

import tempfile

from hypothesis import given
from hypothesis import strategies as st

from specrunner.snapshots.changes import changes
from specrunner.snapshots.entries import Entry, visible
from specrunner.snapshots.folder import Folder, key_of

LINES = st.sampled_from(["", " ", "# a", "@ settings", "| b", "  tool: c", "A line that many prompts have, " * 4])
TEXTS = st.lists(LINES | st.text(max_size=8), max_size=5).map("\n".join).map(visible)
LABELS = st.sampled_from(["model call", "  settings", "  tool", "  system message", "  user message", "answer"])
ENTRIES = st.lists(st.builds(Entry, LABELS, TEXTS), min_size=1, max_size=5).map(tuple)
TESTS = st.dictionaries(st.text(min_size=1, max_size=5).map(key_of), ENTRIES, min_size=1, max_size=3)


@given(TESTS, TESTS)
def test_what_is_written_is_read_back(before, after):
    with tempfile.TemporaryDirectory() as path:
        for tests in (before, after):
            Folder(path).write(files := {f"{path}/a.txt": tests})

            assert Folder(path).everything() == files


@given(ENTRIES, ENTRIES)
def test_every_difference_is_a_change(old, new):
    assert bool(list(changes(old, new))) == (old != new)
