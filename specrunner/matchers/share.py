"""A share of a whole, kept exact so that rounding cannot decide a verdict."""

import re
from fractions import Fraction
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from specrunner.matchers.model import refuse
from specrunner.tree import Bare, Cell, scalar_value

_PERCENT = r"^(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?) ?%$"


def read_share(text: str) -> Fraction | None:
    text = text.strip()
    if re.search(_PERCENT, text):
        return Fraction(text.rstrip("% ")) / 100
    number = scalar_value(text)
    return Fraction(text) if number is not None and not isinstance(number, bool) and 0 <= number <= 1 else None


def _validate(value: Any) -> Fraction:
    share = read_share(value) if isinstance(value, Bare | Cell) or str(value).endswith("%") else None
    if share is None:
        refuse("this is not a share", hint="Write a number from 0 to 1, such as 0.9, or a percentage, such as 90%.")
    return share or refuse("a share of nothing is always met, so it checks nothing")


Share = Annotated[
    Fraction,
    PlainValidator(_validate),
    WithJsonSchema(
        {"anyOf": [{"type": "number", "exclusiveMinimum": 0, "maximum": 1}, {"type": "string", "pattern": _PERCENT}]}
    ),
]


def percent(share: Fraction, beside: Fraction | None = None) -> str:
    """The share as a percentage, with enough decimals to be seen on the right side of `beside`."""
    for decimals in range(9):
        rounded = round(share, decimals + 2)
        if rounded == share or (beside is not None and 0 < rounded < 1 and (rounded < beside) == (share < beside)):
            break
    return f"{float(rounded * 100):.{decimals}f}%"
