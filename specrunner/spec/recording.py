"""A recording: what real models and services said, in the form of `responses` and `http_mocks`."""

from typing import Annotated, Literal

from specrunner.matchers.model import READ_WHOLE, Flag, Model, Positive, about
from specrunner.matchers.values import Value
from specrunner.spec.responses import Response
from specrunner.spec.world import HttpMock

VERSION = 1


class RecordedRequest(Model):
    """What a model was sent."""

    continues: Positive | None = about(
        "An earlier response, from 1. Its request comes first, and gives what is left out."
    )
    model: str | None = about("The model's name.")
    tools: list[Value] | None = about("The tools offered.")
    format: Value = about("The JSON Schema that the reply had to fit.")
    messages: list[dict[str, str]] = about("The messages, each as role: text.", [])
    branch: str | None = about("Tells apart parallel branches that sent the same.")


class Exchange(Response):
    """A response, with the request that it answered."""

    sent: RecordedRequest = about("What the model was sent.", ...)
    original: dict[str, Value] | None = about("The reply as its provider wrote it, under the name of the protocol.")


class Recording(Model):
    version: Annotated[Literal[1], READ_WHOLE] = about("The version of this format.", ...)
    test: str = about("The test's name.", ...)
    outcome: Literal["passed", "failed"] = about("How the test came out when it was recorded.", ...)
    models: dict[str, str] = about("The models that answered, by role.", {})
    responses: list[Exchange] = about("The agent's model.", [])
    user: list[Exchange] = about("The simulated user.", [])
    judge: list[Exchange] = about("The judge.", [])
    http_mocks: list[HttpMock] = about("What services answered.", [])
    embeddings: dict[str, str] = about("Vectors, as 32-bit floats in Base64, by a digest of their text.", {})
    out_of_time: Flag = about("The conversation ended because its time was up.", False)
