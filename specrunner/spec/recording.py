"""A recording: what real models and services said, in the form of `responses` and `http_mocks`."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from specrunner.matchers.model import READ_WHOLE, Flag, Model, Positive, about, refuse
from specrunner.matchers.values import Value
from specrunner.spec.clock import Delay, Moment
from specrunner.spec.responses import Response
from specrunner.spec.world import HttpMock

VERSION = 2


class RecordedRequest(Model):
    """What a model was sent."""

    continues: Positive | None = about(
        "An earlier response, from 1. Its request comes first, and gives what is left out."
    )
    model: str | None = about("The model's name.")
    settings: dict[str, Value] | None = about("The temperature, and all else that bears on the reply.")
    tools: list[Value] | None = about("The tools offered.")
    format: Value = about("The JSON Schema that the reply had to fit.")
    messages: list[dict[str, str]] = about("The messages, each as role: text.", [])
    attachments: list[str] = about("Images and files, each by its address or a digest.", [])
    branch: str | None = about("Tells apart parallel branches that sent the same.")


class Exchange(Response):
    """A response, with the request that it answered."""

    sent: RecordedRequest = about("What the model was sent.", ...)
    original: dict[str, Value] | None = about("The reply as its provider wrote it, under the name of the protocol.")


class Credential(Model):
    """How a request showed who sent it."""

    by: str = about("The header, cookie or parameter.", ...)
    variable: str | None = about("The environment variable that its value came from.")


class RecordedHttp(HttpMock):
    """A request to a service, and its answer."""

    parts: dict[str, Value] = about("The fields and files of a multipart body.", {})
    digest: str | None = about("Of a body that is not text.")
    scope: dict[str, str] = about("The headers that chose an account, a language, a range or a version.", {})
    authorized: list[Credential] = about("The credentials that were sent.", [])
    branch: str | None = about("Tells apart parallel branches that sent the same.")


class RecordedClock(Model):
    """The agent's clock."""

    now: Moment = about("When the test began.", ...)
    imported: Moment = about("Where the clock stood while the agent was imported.", ...)
    zone: str | None = about("The time zone, as the variable TZ names it.")
    seconds: Delay = about("How long the test took.", 0)


class Recording(Model):
    version: Annotated[Literal[1, 2], READ_WHOLE] = about("The version of this format.", ...)
    test: str = about("The test's name.", ...)
    outcome: Literal["passed", "failed"] = about("How the test came out when it was recorded.", ...)
    clock: RecordedClock | None = about("When it was recorded. A replay runs at that time again.")
    models: dict[str, str] = about("The models that answered, by role.", {})
    responses: list[Exchange] = about("The agent's model.", [])
    user: list[Exchange] = about("The simulated user.", [])
    judge: list[Exchange] = about("The judge.", [])
    http_mocks: list[RecordedHttp] = about("What services answered.", [])
    embeddings: dict[str, str] = about("Vectors, as 32-bit floats in Base64, by a digest of their text.", {})
    embedded: list[str] = about("Those of the texts that hold an id or a time.", [])
    made: list[str] = about("The ids in its requests that the run made itself.", [])
    out_of_time: Flag = about("The conversation ended because its time was up.", False)

    @model_validator(mode="after")
    def _has_a_clock(self) -> Self:
        if self.version > 1 and not self.clock:
            refuse("clock is missing")
        return self
