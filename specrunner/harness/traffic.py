"""An HTTP request and its answer, in no client's terms."""

import http.client
from typing import NamedTuple
from urllib.error import URLError

Headers = list[tuple[str, str]]


class TimedOut(TimeoutError):
    """What a socket raises. Each client turns it into an error of its own."""


class Refused(URLError, ConnectionRefusedError):
    """What a socket raises, in the form that urllib passes on."""


class Dropped(http.client.RemoteDisconnected):
    """The server hung up without an answer."""


class Redirected(BaseException):
    """Hands a provider's redirect to the agent's client. The request that it then makes is the model call."""

    def __init__(self, answer: "Incoming") -> None:
        self.answer = answer


class Outgoing(NamedTuple):
    """A request, as it would be sent."""

    method: str
    url: str
    headers: Headers
    body: bytes
    timeout: float | None = None
    """How long the client waits for an answer."""

    def header(self, name: str) -> str:
        return _find(self.headers, name)


class Incoming(NamedTuple):
    """An answer. Its body is as it came, so perhaps compressed, but not in chunks."""

    status: int
    headers: Headers
    body: bytes
    breaks_with: BaseException | None = None
    """It is raised when the client has read the body, in place of its end."""

    def header(self, name: str) -> str:
        return _find(self.headers, name)

    @property
    def phrase(self) -> str:
        return next((each.phrase for each in http.HTTPStatus if each == self.status), "Unknown")

    def uncompressed(self) -> "Incoming":
        """As it is, if its encoding is not known."""
        if not (self.body and self.header("content-encoding")):
            return self
        import httpx

        body = httpx.Response(self.status, headers=self.headers, content=self.body).content
        headers = [each for each in self.headers if each[0].lower() not in ("content-encoding", "content-length")]
        return self if body == self.body else self._replace(headers=headers, body=body)

    def body_for(self, method: str) -> bytes:
        """Some answers have none on the wire, whatever a mock gives."""
        return b"" if method == "HEAD" or self.status in (204, 304) else self.body

    def framed(self, method: str) -> Headers:
        """The headers, with one that says where the body ends. The answer to a HEAD tells of a body that it lacks."""
        if method == "HEAD" and self.header("content-length"):
            return self.headers
        kept = [each for each in self.headers if each[0].lower() not in ("content-length", "transfer-encoding")]
        length = len(self.body if method == "HEAD" else self.body_for(method))
        return [*kept, ("transfer-encoding", "chunked") if self.breaks_with else ("content-length", str(length))]

    def as_bytes(self, method: str) -> bytes:
        lines = [f"HTTP/1.1 {self.status} {self.phrase}", *(f"{name}: {value}" for name, value in self.framed(method))]
        body = b"%x\r\n%b\r\n" % (len(self.body), self.body) if self.breaks_with else self.body_for(method)
        return "\r\n".join([*lines, "", ""]).encode("latin-1", errors="replace") + body


def _find(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key.lower() == name), "")
