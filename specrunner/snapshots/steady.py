"""Takes out of a text what differs from run to run and from machine to machine."""

import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from specrunner.harness.recording.looks import BOOKKEEPING
from specrunner.harness.recording.made_ids import SURE, MadeIds
from specrunner.harness.recording.masks import hide_keys
from specrunner.harness.recording.moments import READING, in_one_word
from specrunner.harness.recording.normalizer import OF_THE_PROCESS, any_of
from specrunner.snapshots.entries import visible

# A shorter random value would stand in other texts by chance.
_SHORTEST_ID = 4
_A_YEAR = 366 * 86_400
_MAY_VARY = re.compile(r"\d|_kwargs=|_metadata=")
_MINUTE_AND_REST = re.compile(r"(\d\d?:|\d\d[_.-]?)(\d\d)(.*)")


def steadied(
    texts: list[str], made: MadeIds, ignored: Iterable[str], clock: list[tuple[float, float]], fixed: str = ""
) -> Iterator[list[str]]:
    """The texts of one test. `clock` has the agent's time at the start and the end of each turn.

    A short id may be a price or a year that some random value starts with by chance. So the likeliest reading comes
    first, and then each in which one was no id. Nothing short that also stands in the text `fixed` is an id.
    """
    folders = {os.getcwd(): "<project>", tempfile.gettempdir(): "<temp>", os.path.expanduser("~"): "<home>"}
    minutes = {each % 5 for start, end in clock for each in range(int(start) // 60, int(end) // 60 + 1)[:5]}
    steady = {text: _without_folders(hide_keys(text), folders) for text in dict.fromkeys(texts)}
    for text, changed in steady.items():
        for pattern in ignored:
            changed = re.sub(pattern, "<ignored>", changed)
        if _MAY_VARY.search(changed):
            changed = in_one_word(re.sub(f"{BOOKKEEPING}|{OF_THE_PROCESS}", "*", changed))
            changed = re.sub(READING, lambda found: _without_seconds(found[0], minutes), changed)
        steady[text] = changed
    ids = [each for each in made.found_in(steady.values()) if len(each) >= SURE or _may_be_an_id(each, fixed)]
    for by_chance in (None, *(each for each in ids if len(each) < SURE)):
        numbered = _numbered(steady, [each for each in ids if each != by_chance])
        yield [numbered[text] for text in texts]


def _may_be_an_id(short: str, fixed: str) -> bool:
    is_a_word = re.fullmatch(r"[A-Z]?[a-z]+", short) and not re.fullmatch(r"[a-f]+", short)
    return len(short) >= _SHORTEST_ID and not is_a_word and not re.search(any_of([short]), fixed)


def _numbered(texts: dict[str, str], ids: list[str]) -> dict[str, str]:
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        return f"<id {numbers.setdefault(found[0], len(numbers) + 1)}>"

    return {text: visible(re.sub(any_of(ids), number, changed) if ids else changed) for text, changed in texts.items()}


def _without_folders(text: str, folders: dict[str, str]) -> str:
    """A short folder, such as /app or /root, also stands in addresses, so it must start a path."""
    for folder in sorted(folders, key=len, reverse=True):
        for form in dict.fromkeys((folder.replace("\\", "\\\\"), folder, folder.replace("\\", "/"))):
            if len(form) > 1 and form in text:
                path = rf"(?<![\w.-]){re.escape(form)}(?![\w-])([\w.\\/-]*)"
                text = re.sub(path, lambda found, name=folders[folder]: name + re.sub(r"\\+", "/", found[1]), text)  # type: ignore[misc]
    return re.sub(r"(?<=<temp>/)([\w.-]*?)[a-z0-9_]{8}(?![\w-])", r"\1<random>", text)


def _without_seconds(reading: str, minutes: set[int]) -> str:
    """For a time that the clock has shown, or that lies a round span from one, as a deadline does."""
    whole = reading.partition(".")[0]
    if whole.isdigit() and len(whole) in (10, 13, 16, 19):
        seconds = int(whole[:10])
        is_near = abs(seconds - time.time()) < _A_YEAR and seconds // 60 % 5 in minutes
        return f"<{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC>" if is_near else reading
    found = _MINUTE_AND_REST.fullmatch(reading)
    return f"{found[1]}{found[2]}<seconds>" if found and found[3] and int(found[2]) % 5 in minutes else reading
