"""Hands a request to an ASGI or WSGI app as a server would, and keeps the exception behind a failed response."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any

import httpx

from specrunner.adapters.base import Mismatch
from specrunner.harness import errors, hooks
from specrunner.transcript import Raised

_ASGI = {"version": "3.0", "spec_version": "2.3"}
_CLIENT = ("127.0.0.1", 50000)


class AppTransport(httpx.AsyncBaseTransport):
    """An app in this process. The attributes are about its latest request."""

    error: BaseException | None = None
    """The last exception that it raised, logged or answered for. Most frameworks turn each into a response."""
    described: Raised | None = None
    """Made at once, as a framework may drop the traceback."""
    has_escaped = False
    """Whether it left the app before the response was complete."""

    def __init__(self, app: Any) -> None:
        self._app = app

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    def _note(self, error: BaseException | None, has_escaped: bool = False) -> None:
        if error is not None:
            # An HTTPException(500) only stands for the exception that was being handled.
            if type(error).__name__ == "HTTPException" and getattr(error, "status_code", 0) == 500:
                error = error.__cause__ or error.__context__ or error
            self.error, self.described, self.has_escaped = error, errors.describe(error), has_escaped

    @contextmanager
    def _watching(self) -> Iterator[None]:
        self.error, self.described, self.has_escaped = None, None, False
        make_record = logging.getLogRecordFactory()

        def make_and_note(*args: Any, **kwargs: Any) -> logging.LogRecord:
            if (record := make_record(*args, **kwargs)).levelno >= logging.ERROR:
                self._note((record.exc_info or sys.exc_info())[1])
            return record

        logging.setLogRecordFactory(make_and_note)
        try:
            yield
        finally:
            if logging.getLogRecordFactory() is make_and_note:
                logging.setLogRecordFactory(make_record)


class WsgiTransport(AppTransport):
    """It never awaits, so the app runs with no event loop, as under a WSGI server."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        status, headers, body = 500, httpx.Headers(), list[bytes]()
        with self._watching():
            try:
                response = httpx.WSGITransport(self._call).handle_request(request)
                status, headers = response.status_code, response.headers
                try:
                    body.extend(response.iter_raw())
                finally:
                    response.close()
            except Exception as error:
                self._note(error, has_escaped=True)
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(b"".join(body)))

    def _call(self, environ: dict[str, Any], start_response: Any) -> Iterator[bytes]:
        """httpx gives the path as text, not as WSGI's Latin-1, and does not close a body that it has begun to read."""
        environ["PATH_INFO"] = environ["PATH_INFO"].encode().decode("latin-1")
        body = self._app(environ, start_response)
        try:
            # Unlike `yield from`, this leaves the closing to us.
            for part in body:  # noqa: UP028
                yield part
        finally:
            getattr(body, "close", lambda: None)()


class AsgiTransport(AppTransport):
    """httpx's own runs no start-up, and waits for the work that an app does after its response."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._state: dict[str, Any] = {}
        lifespan = _Lifespan(self._app, self._state)
        if error := await lifespan.ask("startup"):
            raise error
        try:
            yield
        finally:
            error = await lifespan.ask("shutdown")
        if error:
            mismatch = Mismatch(f"the app's shutdown raised {(raised := errors.describe(error))}", ("agent",))
            mismatch.finding = replace(mismatch.finding, frames=raised.frames)
            raise mismatch

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        start: dict[str, Any] = {"status": 500}
        unread, body, is_over = [await request.aread()], list[bytes](), asyncio.Event()

        async def receive() -> dict[str, Any]:
            if unread:
                return {"type": "http.request", "body": unread.pop(), "more_body": False}
            await is_over.wait()
            return {"type": "http.disconnect"}

        async def send(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                start.update(message)
                self._note(sys.exc_info()[1])
            elif message["type"] == "http.response.body":
                body.append(message.get("body", b""))
                # After its error page, an app raises the exception again for the server to log.
                if not (message.get("more_body") or start["status"] == 500):
                    is_over.set()

        async def serve() -> None:
            try:
                await self._app(self._scope(request), receive, send)
                if not (is_over.is_set() or (body and start["status"] == 500)):
                    raise RuntimeError("the app returned before its response was complete")
            except BaseException as error:
                if is_over.is_set():
                    hooks.note_background_error(error)
                else:
                    self._note(error, has_escaped=True)
            is_over.set()

        with self._watching():
            hooks.follow(asyncio.create_task(serve()))
            await is_over.wait()
        stream = httpx.ByteStream(b"" if request.method == "HEAD" else b"".join(body))
        return httpx.Response(start["status"], headers=list(start.get("headers", ())), stream=stream)

    def _scope(self, request: httpx.Request) -> dict[str, Any]:
        url = request.url
        return {
            "type": "http",
            "asgi": _ASGI,
            "http_version": "1.1",
            "method": request.method,
            "scheme": url.scheme,
            "path": url.path,
            "raw_path": url.raw_path.partition(b"?")[0],
            "query_string": url.query,
            "root_path": "",
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
            "client": _CLIENT,
            "server": (url.host, 443),
            "state": self._state.copy(),
        }


class _Lifespan:
    """An app's start-up and shutdown."""

    def __init__(self, app: Any, state: dict[str, Any]) -> None:
        self._asked: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._said: asyncio.Queue[BaseException | None] = asyncio.Queue()
        self._task = asyncio.create_task(self._run(app, {"type": "lifespan", "asgi": _ASGI, "state": state}))

    async def _run(self, app: Any, scope: dict[str, Any]) -> None:
        try:
            await app(scope, self._asked.get, self._send)
        except BaseException as error:
            # An app that has no lifespan, such as Django's, refuses it without reading the question.
            self._said.put_nowait(error if self._asked.empty() else None)
        else:
            self._said.put_nowait(None)

    async def _send(self, message: dict[str, Any]) -> None:
        has_failed = message["type"].endswith(".failed")
        self._said.put_nowait((sys.exc_info()[1] or RuntimeError(message.get("message"))) if has_failed else None)

    async def ask(self, step: str) -> BaseException | None:
        """What went wrong in it."""
        if self._task.done() and self._said.empty():
            return None
        self._asked.put_nowait({"type": f"lifespan.{step}"})
        return await self._said.get()
