"""Picks the pieces of a text that a check can rely on."""

import re

from specrunner.harness.recording.looks import MONTH, WEEKDAY

_LONGEST_PHRASE = 70
_CALENDAR = rf"{WEEKDAY}|{MONTH}|[AP]M|o'clock"
_AMOUNT = r"[$€£₩]?\d{1,3}(?:,\d{3})*%?[.,;]?(?!\S)"
# Dates and ids change by themselves in a prompt. A plain amount is a rule. Braces would be read as a template.
_CHANGING = re.compile(
    rf"(?:(?<!\S)\d\S* )?\b(?:{_CALENDAR})\b(?:[.,]? +\d\S*)?|(?<!\S)(?!{_AMOUNT})\S*[\d{{}}<>]\S*|\*\*\*+"
)


def phrases_of(text: str, absent_from: str = "") -> list[str]:
    """Short pieces of the text that should still be there tomorrow: the start of each sentence."""
    pieces = re.split(r"\n|(?<=[.!?])\s", _CHANGING.sub("\n", text))
    cut = (each.strip(" \t\r#*-:,;\"'[]") for each in pieces)
    short = (each if len(each) <= _LONGEST_PHRASE else each[:_LONGEST_PHRASE].rsplit(" ", 1)[0] for each in cut)
    usable = [each for each in short if re.search(r"\w\w", each) and each.isprintable() and each not in absent_from]
    sentences = [each for each in usable if len(each.split()) >= 3 or each.endswith((".", "!", "?", "。"))]
    return list(dict.fromkeys(sentences)) or sorted(usable, key=len)[-1:]


def phrase_of(text: str, absent_from: str = "") -> str | None:
    return next(iter(phrases_of(text, absent_from)), None)
