"""What a team adds to the secrets that are masked."""

from typing import Self

from pydantic import model_validator

from specrunner.matchers.model import NonEmpty, Words, about, refuse
from specrunner.matchers.regex import SelectiveRegex


class Redaction(NonEmpty):
    """The name of a variable or a field whose value is a secret, or a pattern that secrets have."""

    scalar_means = ("name",)
    name: Words | None = about("A variable, a header or a field. The same as a bare name.")
    matches: SelectiveRegex | None = about("A regular expression for the secret itself. Use single quotes.")

    @model_validator(mode="after")
    def _is_one_of_them(self) -> Self:
        if self.name and self.matches:
            refuse("name is not allowed beside matches", "matches", hint="Make two items of them.")
        return self
