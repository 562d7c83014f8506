"""Finds in a prompt the answers that the agent's own code may be waiting for."""

import json
import re
from contextlib import suppress

from specrunner.transcript import ModelCall

_MOST = 6
_ASKS_FOR_A_WORD = re.compile(r"(?im)^.*\b(?:answer|reply|respond|say|return|output|classify)\b.*(?:\n[-*] .*)*")
_OPTION = re.compile(r"""["'`]([\w-]{2,30})["'`]|\b([A-Z][A-Z_]{2,29})\b|\b(\w+)(?=,? or \w+\b)|\bor (\w+)\b""")
_FLAT_OBJECT = re.compile(r'\{\s*"\w+"\s*:[^{}]*\}')
_FIELD = re.compile(r'"(\w+)"\s*:\s*("[^"]*"|\[|[^,\n}]*)')


def options_in(call: ModelCall) -> list[str]:
    """The words of a sentence such as: Answer "yes" or "no"."""
    sentences = (
        each for each in _ASKS_FOR_A_WORD.findall(call.prompt) if re.search(r"\bor\b|one of|only|exactly", each)
    )
    words = ("".join(found) for sentence in sentences for found in _OPTION.findall(sentence))
    return [word for word in dict.fromkeys(words) if word != "JSON"][:_MOST]


def examples_in(call: ModelCall) -> list[str]:
    """JSON with the keys that the prompt shows. Its own example is seldom valid JSON."""
    shown = _FLAT_OBJECT.findall(call.prompt) if "json" in call.prompt.lower() else []
    return [json.dumps({key: _value_for(text) for key, text in _FIELD.findall(each)}) for each in shown[:2]]


def _value_for(shown: str) -> object:
    with suppress(ValueError):
        value = json.loads(shown)
        return re.split(r"\s*[|/]\s*", value)[0] if isinstance(value, str) else value
    if re.search("(?i)true|false|bool", shown):
        return True
    return [] if shown == "[" else 1 if re.search(r"(?i)\d|\bint|float|number", shown) else "sample"
