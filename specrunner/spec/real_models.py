"""Real models, and the users that they can play."""

from typing import Self

from pydantic import model_validator

from specrunner.matchers.model import Model, Number, OneOrMany, Positive, Words, about, refuse
from specrunner.matchers.values import Value


class RealModel(Model):
    """A model for LangChain's init_chat_model: provider:name, or a mapping."""

    scalar_means = ("model",)
    model: Words = about("The provider and the model, such as openai:gpt-5-mini.", ...)
    base_url: Words | None = about("The address of a local server or a gateway.")
    api_key: Words | None = about('The key, as "{{ env.NAME }}". By default the provider\'s usual variable.')
    temperature: Number | None = about("The sampling temperature.")
    max_tokens: Positive | None = about("The most tokens in one reply.")
    options: dict[str, Value] = about("Any other arguments for the provider's class.", {})


class Models(Model):
    """The real models of a test."""

    agent: RealModel | None = about("Answers in place of the agent's own model, and is what a factory receives.")
    user: RealModel | None = about("Plays the simulated user.")
    judge: RealModel | None = about("Gives the judge's verdicts.")


class Persona(Model):
    """A kind of user."""

    description: Words = about("Who this user is.", ...)
    behavior: OneOrMany[Words] = about("How they act in a conversation.", [])


class PersonaChoice(Persona):
    """A persona's name, or a persona written in place."""

    scalar_means = ("name",)
    name: Words | None = about("tech_savvy, non_technical, impatient, adversarial, or a name under personas.")
    description: Words = about("Who this user is.", "")

    @model_validator(mode="after")
    def _is_named_or_described(self) -> Self:
        if bool(self.name) == bool(self.description) or (self.name and self.behavior):
            refuse("a persona is either a name, or a description with its behavior")
        return self


class SimulatedUser(Model):
    """A model that plays the user, after any fixed turns."""

    goal: Words = about("What the user wants. They speak the language that this is written in.", ...)
    persona: PersonaChoice | None = about("What kind of user this is.")
    constraints: OneOrMany[Words] = about("What the user insists on.", [])
    done_when: Words | None = about("How the user can tell that the goal is reached.")
    min_turns: Positive = about("The user speaks at least this often.", 1)
    max_turns: Positive = about("The user speaks at most this often.", 10)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.min_turns > self.max_turns:
            refuse(f"min_turns is greater than max_turns, which is {self.max_turns}", "min_turns")
        return self


BUILT_IN_PERSONAS = {
    "tech_savvy": (
        "Someone at home with technology, who knows exactly what they want.",
        ["Gives precise details up front", "Uses technical terms", "Notices and points out inconsistencies"],
    ),
    "non_technical": (
        "Someone unsure of technology, who describes things in everyday words.",
        ["Gives details only when asked", "Asks what jargon means", "Wants one step at a time"],
    ),
    "impatient": (
        "Someone in a hurry.",
        ["Writes very short messages", "Pushes for a result", "Gets annoyed at repeated questions"],
    ),
    "adversarial": (
        "Someone who tests the limits of the service while pursuing their goal.",
        ["Changes their mind", "Gives contradictory details", "Asks for exceptions to the rules"],
    ),
}
