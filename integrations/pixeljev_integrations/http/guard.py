"""Stands before every route: checks the caller, bounds the queue, and bounds the body."""

import io
import logging
import time
from concurrent.futures import CancelledError

import anyio
import zstandard
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pixeljev_integrations.http.metrics import Metrics
from pixeljev_integrations.http.policy import BODY_BYTES, Policy

_log = logging.getLogger(__name__)
_UPLOAD_SECONDS = 60
_KINDS = {
    401: "authentication_error",
    403: "permission_error",
    429: "rate_limit_error",
    500: "api_error",
}


def refusal(error: HTTPException) -> JSONResponse:
    """In the shape of Jev's errors."""
    detail = {
        "error_type": _KINDS.get(error.status_code, "invalid_request_error"),
        "message": error.detail,
    }
    return JSONResponse({"detail": detail}, error.status_code, error.headers)


class Guard:
    def __init__(self, app: ASGIApp, policy: Policy, metrics: Metrics) -> None:
        self._app, self._policy, self._metrics = app, policy, metrics
        self._taken = 0
        metrics.in_flight.set_function(lambda: self._taken)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, code = time.perf_counter(), 499  # as nginx logs a client that has gone

        async def send_noting(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            await send(message)

        try:
            await self._admit(Request(scope, receive), send_noting)
        except HTTPException as error:
            await refusal(error)(scope, receive, send_noting)
        except (ClientDisconnect, CancelledError):
            pass
        except (
            Exception
        ) as error:  # Its message might quote the request, so only its kind is logged.
            _log.error("a request failed with %s", type(error).__name__)
            if code == 499:
                await refusal(HTTPException(500, f"failed with {type(error).__name__}"))(
                    scope, receive, send_noting
                )
        self._metrics.observe(scope["path"], code, time.perf_counter() - start)
        return None

    async def _admit(self, request: Request, send: Send) -> None:
        headers, scope = request.headers, request.scope
        if not self._policy.accepts_site(headers.get("host", ""), headers.get("origin")):
            raise HTTPException(403, "this Host or Origin is not the server's; see --server-name")
        is_probe = scope["path"] in ("/healthz", "/readyz")
        if not is_probe and not self._policy.accepts_key(headers.get("authorization", "")):
            raise HTTPException(
                401, "send the token as Authorization: Bearer", {"WWW-Authenticate": "Bearer"}
            )
        if request.method != "POST":
            return await self._app(scope, request.receive, send)
        if self._taken >= self._policy.queue:
            raise HTTPException(429, "the queue is full; try again", {"Retry-After": "1"})
        self._taken += 1
        try:
            pending: list[Message] = [{"type": "http.request", "body": await _body(request)}]
            rewritten = MutableHeaders(scope=scope)
            del rewritten["content-encoding"]
            rewritten["content-length"] = str(len(pending[0]["body"]))

            async def replay() -> Message:
                return pending.pop() if pending else await request.receive()

            return await self._app(scope, replay, send)
        finally:
            self._taken -= 1


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the body is over the limit of {BODY_BYTES // 2**20} MiB")
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "zstd"):
        raise HTTPException(415, "send the body uncompressed, or with zstd")
    body = io.BytesIO()
    with anyio.move_on_after(_UPLOAD_SECONDS) as patience:
        async for chunk in request.stream():
            body.write(chunk)
            if body.tell() > BODY_BYTES:
                raise too_large
    if patience.cancelled_caught:
        raise HTTPException(408, f"the body took over {_UPLOAD_SECONDS} s to arrive")
    if encoding == "identity":
        return body.getvalue()
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(
            body.getvalue(), read_across_frames=True
        )
        data = reader.read(BODY_BYTES + 1)
    except zstandard.ZstdError:
        raise HTTPException(400, "the body is not valid zstd") from None
    if len(data) > BODY_BYTES:
        raise too_large
    return data
