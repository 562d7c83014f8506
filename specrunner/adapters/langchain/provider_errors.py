"""The exception that each provider's class raises for an HTTP status."""

import http
import importlib
from typing import Any

from specrunner.adapters.langchain.replies import family_of

_BEDROCK_CODES = {
    400: "ValidationException",
    401: "AccessDeniedException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


class ModelStatusError(Exception):
    """For a model whose provider's own exceptions are not known."""

    def __init__(self, message: str, status_code: int) -> None:
        super().__init__(f"Error code: {status_code} - {message}")
        self.status_code = status_code


def status_error(model: Any, status: int, message: str) -> Exception:
    message = message or next((each.phrase for each in http.HTTPStatus if each == status), "Error")
    family = family_of(type(model))
    if family in ("openai", "anthropic"):
        client = model.root_client if family == "openai" else model._client
        httpx = importlib.import_module(type(client.base_url).__module__.partition(".")[0])
        response = httpx.Response(
            status, json={"error": {"message": message}}, request=httpx.Request("POST", client.base_url)
        )
        module = "langchain_openai.chat_models.base" if family == "openai" else "langchain_anthropic.chat_models"
        handler = f"_handle_{family}_{'bad_request' if status == 400 else 'api_error'}"
        return as_langchain_raises(client._make_status_error_from_response(response), module, handler)
    if family == "google_genai":
        errors = importlib.import_module("google.genai.errors")
        error = (errors.ClientError if status < 500 else errors.ServerError)(
            status, {"error": {"code": status, "message": message}}
        )
        if status < 500:
            return as_langchain_raises(
                error, "langchain_google_genai.chat_models", "_handle_client_error", {"model": model.model}
            )
        return as_langchain_raises(error, "langchain_google_genai.chat_models", "_handle_server_error")
    if family in ("bedrock", "bedrock_converse"):
        code = _BEDROCK_CODES.get(status, "InternalServerException")
        answer = {"Error": {"Code": code, "Message": message}, "ResponseMetadata": {"HTTPStatusCode": status}}
        error = model.client.exceptions.from_code(code)(answer, "Converse")
        return as_langchain_raises(error, "langchain_aws.chat_models.bedrock_converse", "_handle_bedrock_error")
    if family == "ollama":
        return importlib.import_module("ollama").ResponseError(message, status)  # type: ignore[no-any-return]
    return ModelStatusError(message, status)


def as_langchain_raises(error: Exception, module: str, handler: str, *args: Any) -> Exception:
    """Newer integrations wrap the SDK's error in one of their own, which retry middleware goes by."""
    translate = getattr(importlib.import_module(module), handler, None)
    try:
        try:
            raise error
        except Exception:
            if translate:
                translate(error, *args)
            raise
    except Exception as raised:
        return raised
