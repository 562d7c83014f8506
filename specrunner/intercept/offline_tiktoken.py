"""A made-up vocabulary for tiktoken, which would download the real one when an agent first counts tokens."""

import functools
import itertools
import os
import types
from typing import Any

_ENCODINGS = ("gpt2", "r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")
_LETTERS = b" abcdefghijklmnopqrstuvwxyz"


def add_plugin(modules: dict[str, Any]) -> None:
    """tiktoken finds its encodings in a plugin module, so standing in for that costs no import."""
    if "TIKTOKEN_CACHE_DIR" not in os.environ:
        plugin = types.ModuleType("tiktoken_ext.openai_public")
        vars(plugin)["ENCODING_CONSTRUCTORS"] = {name: functools.partial(_encoding, name) for name in _ENCODINGS}
        modules[plugin.__name__] = plugin


def _encoding(name: str) -> dict[str, Any]:
    pieces = [bytes([each]) for each in range(256)]
    pieces += [bytes(each) for length in (2, 3) for each in itertools.product(_LETTERS, repeat=length)]
    return {
        "name": name,
        "pat_str": r" ?\S+|\s",
        "mergeable_ranks": {piece: rank for rank, piece in enumerate(pieces)},
        "special_tokens": {"<|endoftext|>": len(pieces)},
    }
