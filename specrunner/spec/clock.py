"""Moments and waits in a spec."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, PlainValidator, WithJsonSchema

from specrunner.matchers.model import READ_NUMBER, refuse


def _read_moment(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(value.strip())
    except (AttributeError, ValueError):
        refuse("this is not a date and time", hint="Write it as 2026-03-13T09:00:00+09:00.")
    return moment if 1971 <= moment.year <= 2200 else refuse("the year must be from 1971 to 2200")


Moment = Annotated[datetime, PlainValidator(_read_moment), WithJsonSchema({"type": "string"})]
Delay = Annotated[float, Field(ge=0, le=31_536_000), READ_NUMBER]
DELAY = "Seconds on the agent's clock before it answers. The test does not really wait."
