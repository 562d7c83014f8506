"""Clients of the SDK, their settings, and their failures in plain words."""

import json
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import langsmith
from dotenv import find_dotenv
from langsmith.utils import LangSmithConflictError, LangSmithNotFoundError, LangSmithRetry

from specrunner import masking
from specrunner.intercept.environment import read_dotenv
from specrunner.phrasing import shorten

_PUBLIC = "https://api.smith.langchain.com"
_TIMEOUT_MS = (10_000, 30_000)
_LONGEST_WAIT = 60
_CHECK_THE_KEY = "Check LANGSMITH_API_KEY, and that LANGSMITH_ENDPOINT and LANGSMITH_WORKSPACE_ID belong to it."
_ADVICE = {
    401: _CHECK_THE_KEY,
    403: _CHECK_THE_KEY,
    429: "A limit on requests or on usage is reached, and waiting did not help.",
}

# Each failure is said once, in our words.
logging.getLogger("langsmith").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", module="langsmith")


class Failure(Exception):
    """LangSmith did not do what it was asked. `status` is None if it gave no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(masking.mask(message))
        self.status = status

    @property
    def is_outage(self) -> bool:
        return self.status is None or self.status == 429 or self.status >= 500

    @property
    def is_general(self) -> bool:
        """Whether any other request would fail too."""
        return self.is_outage or self.status in (401, 403)


class Account(NamedTuple):
    """An address, and the headers that say who is asking."""

    url: str
    headers: tuple[tuple[str, str], ...]

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]


class Settings:
    """LangSmith's variables, from the environment or else from the nearest `.env` at or above the working folder."""

    def __init__(self) -> None:
        self._in_file = read_dotenv(*os.path.split(find_dotenv(usecwd=True)))
        masking.learn(self._in_file)

    def get(self, name: str) -> str:
        places = (os.environ, self._in_file)
        values = (each.get(f"{prefix}_{name}", "") for each in places for prefix in ("LANGSMITH", "LANGCHAIN"))
        return next(filter(None, (value.strip().strip("\"'") for value in values)), "")

    @property
    def account(self) -> Account:
        headers = {"x-api-key": self.get("API_KEY"), "x-tenant-id": self.get("WORKSPACE_ID")}
        url = (self.get("ENDPOINT") or _PUBLIC).rstrip("/")
        return Account(url, tuple((name, value) for name, value in headers.items() if value))


class _Retry(LangSmithRetry):
    """A rate limit is waited for, for a minute if it names no time. A server that is down gets three tries."""

    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        return status_code == 429 or (status_code in (408, 500, 502, 503, 504) and len(self.history) < 2)

    def get_retry_after(self, response: Any) -> float | None:
        asked = response.headers.get("retry-after", "")
        return min(float(asked), _LONGEST_WAIT) if re.fullmatch(r"\d+(\.\d+)?", asked) else None


class Service:
    """LangSmith, as one account sees it."""

    def __init__(self, account: Account) -> None:
        self.account, headers = account, dict(account.headers)
        if not re.fullmatch(r"https?://[^\s/\[\]]+(/\S*)?|https?://\[[\da-f:]+\]\S*", account.url):
            raise Failure(f"LANGSMITH_ENDPOINT is {account.url}, which is no address such as {_PUBLIC}.", 401)
        if not headers and account.host.endswith(".langchain.com"):
            raise Failure("There is no key. Set LANGSMITH_API_KEY, in the environment or in .env.", 401)
        with self.asking():
            key = headers.get("x-api-key", "")
            self.client = langsmith.Client(account.url, api_key=key, auto_batch_tracing=False, timeout_ms=_TIMEOUT_MS)
        # LANGSMITH_RUNS_ENDPOINTS would outrank these.
        self.client.api_url, self.client.api_key = account.url, key or None
        # Older versions of the SDK know no workspace, and leave their own settings for retries unused.
        self.client.session.headers.update(headers)
        retry = _Retry(7, connect=2, read=1, other=0, backoff_factor=0.5, allowed_methods=None, raise_on_status=False)
        for adapter in self.client.session.adapters.values():
            adapter.max_retries = retry  # type: ignore[attr-defined]

    @contextmanager
    def asking(self) -> Iterator[None]:
        try:
            yield
        except Failure:
            raise
        except Exception as error:
            raise self._failure(error) from None

    def post(self, path: str, body: Any) -> None:
        """The SDK's own methods for batches only log a failure. What is there already came by an earlier try."""
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        given = {"data": data, "headers": dict(self.account.headers)}
        with self.asking():
            self.client.request_with_retries("POST", path, request_kwargs=given, to_ignore=[LangSmithConflictError])

    def _failure(self, error: BaseException) -> Failure:
        chain, host = [error], self.account.host
        while earlier := chain[-1].__cause__ or chain[-1].__context__:
            chain.append(earlier)
        answers = [answer for each in chain if (answer := getattr(each, "response", None)) is not None]
        if answers and (status := answers[0].status_code) >= 400:
            said = shorten(" ".join(masking.mask(answers[0].text).split()), 200)
            advice = _ADVICE.get(status, "Try again later." if status >= 500 else "")
            return Failure(f"{host} answered {status}{f': {said}' if said else ''}. {advice}".rstrip(), status)
        if isinstance(error, LangSmithNotFoundError):
            return Failure(f"{error}.", 404)
        if isinstance(chain[-1], OSError):
            return Failure(f"{host} gave no answer: {chain[-1]}. Check LANGSMITH_ENDPOINT and the network.")
        return Failure(
            f"The answer of {host} was not understood: {shorten(' '.join(str(error).split()), 200)}. Check "
            f"LANGSMITH_ENDPOINT, or upgrade the package langsmith, of which you have {langsmith.__version__}."
        )
