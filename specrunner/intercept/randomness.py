"""Notes the random values that a test draws, so that a replay can tell the ids which it made from all others."""

from typing import Any

from specrunner.harness import session


def _note(value: object) -> None:
    if running := session.running:
        if isinstance(value, list):
            running.made.add("".join(str(each) for each in value[:256] if isinstance(each, str | int)))
        elif isinstance(value, str) and len(value) == 1:
            running.made.add_letter(value)
        elif isinstance(value, str | bytes | int | float) or hasattr(type(value), "urn"):
            running.made.add(value)
            if type(value) is int and 0 <= value <= 9:
                running.made.add_letter(str(value))


def draw(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    _note(value := original(*args, **kwargs))
    return value


def build(original: Any, made: Any, /, *args: Any, **kwargs: Any) -> None:
    original(made, *args, **kwargs)
    _note(made)
