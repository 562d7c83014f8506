"""CALL: a tool's name, and perhaps its arguments and result."""

from typing import Any, Self

from pydantic import model_validator

from specrunner.matchers.data import Data, data_miss
from specrunner.matchers.model import Miss, Model, Phrase, Words, about, as_written, refuse
from specrunner.matchers.text import Text
from specrunner.phrasing import call_text
from specrunner.transcript import ModelCall


def is_in_node(call: ModelCall, node: str) -> bool:
    """`node` is one name on the way to the call, or several as outer/inner."""
    return f"/{node}/" in f"/{'/'.join(call.nodes)}/"


class Named(Model):
    """A name."""

    scalar_means = ("name",)
    name: Words = about("The name.", ...)

    def fits(self, actual: Any) -> bool:
        return self.name == actual.name and self.detail_miss(actual) is None

    def detail_miss(self, actual: Any) -> Miss | None:
        """How something of the right name falls short."""
        return None

    def __str__(self) -> str:
        return self.name


class Call(Named):
    """A tool's name, or its name and arguments."""

    name: Words = about("The tool's name.", ...)
    args: Data = about("All the arguments. Use $includes to name only some.")

    @model_validator(mode="after")
    def _could_fit(self) -> Self:
        if "args" in self.model_fields_set and self.args is None:
            refuse("args has no value", "args", hint="For any arguments, leave it out. For none, write args: {}.")
        return self

    def detail_miss(self, actual: Any) -> Miss | None:
        if "args" in self.model_fields_set and (miss := data_miss(self.args, actual.args)):
            return miss.within("args")
        return None

    def __str__(self) -> str:
        return call_text(self.name, as_written(self.args)) if "args" in self.model_fields_set else self.name


class RunCall(Call):
    """A tool's name, or its name with arguments and result."""

    result: Text | None = about("What the tool returned.")

    def detail_miss(self, actual: Any) -> Miss | None:
        if (miss := super().detail_miss(actual)) or self.result is None:
            return miss
        if actual.result is None:
            return Miss("has no result, as the tool raised", self.result, Phrase(actual.error), ("result",))
        miss = next(self.result.misses(actual.result), None)
        return miss and miss.within("result")
