"""COUNT: a number, or a range."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from specrunner.matchers.model import READ_NUMBER, Miss, NonEmpty, Phrase, Whole, about, refuse


class Count(NonEmpty):
    """A number, or a range given by min and max."""

    scalar_means: ClassVar[tuple[str, ...]] = ("min", "max")
    min: Whole | None = about("The least that is allowed.")
    max: Whole | None = about("The most that is allowed.")

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            refuse("min is greater than max, so nothing fits", "min")
        if self.min == 0 and self.max is None:
            refuse("every number is at least 0, so this checks nothing", "min", hint="For none, write max: 0.")
        return self

    def holds(self, number: float) -> bool:
        return (self.min is None or number >= self.min) and (self.max is None or number <= self.max)

    def miss(self, number: float) -> Miss | None:
        if self.holds(number):
            return None
        return Miss(f"is {number:,}, not {self}", Phrase(self), number)

    def __str__(self) -> str:
        if self.min == self.max:
            return f"{self.min:,}"
        if self.min is None:
            return f"at most {self.max:,}"
        return f"at least {self.min:,}" if self.max is None else f"from {self.min:,} to {self.max:,}"


Fractional = Annotated[float, Field(ge=0), READ_NUMBER]


class Duration(Count):
    """A range of seconds."""

    scalar_means = ("max",)
    min: Fractional | None = about("The fewest seconds allowed.")  # type: ignore[assignment]
    max: Fractional | None = about("The most seconds allowed.")  # type: ignore[assignment]
