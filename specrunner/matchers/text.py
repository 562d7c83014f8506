"""TEXT: the whole text, or conditions on it."""

from collections.abc import Iterator

from specrunner.matchers.data import Data, json_miss
from specrunner.matchers.model import Miss, about
from specrunner.matchers.operators import TextOperators
from specrunner.result import Finding


class Text(TextOperators):
    """The whole text as typed, or conditions that must all be met."""

    scalar_means = ("equals",)
    equals: str | None = about("The whole text.")
    json_: Data = about("The text is JSON for this data.", alias="json")

    def misses(self, actual: str) -> Iterator[Miss]:
        if self.equals is not None and self.fold(self.equals) != self.fold(actual):
            yield Miss("is different", self.equals, actual, ("equals",))
        yield from self.operator_misses(actual)
        if "json_" in self.model_fields_set and (miss := json_miss(self.json_, actual)):
            yield miss.under("json")

    def holds(self, actual: str) -> bool:
        return next(self.misses(actual), None) is None

    def findings(self, actual: str, subject: str, *at: str | int) -> Iterator[Finding]:
        return (miss.finding(subject, *at) for miss in self.misses(actual))
