"""One ASGI app over one engine: MCP, Jev's API, health and metrics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from pixeljev_core import Engine
from pixeljev_integrations.http import systemone
from pixeljev_integrations.http.guard import Guard
from pixeljev_integrations.http.metrics import Metrics
from pixeljev_integrations.http.policy import BODY_BYTES, Policy
from pixeljev_integrations.mcp import create_server
from pixeljev_integrations.warm_up import warm_up

__all__ = ["Policy", "create_app"]


def create_app(engine: Engine, policy: Policy) -> Starlette:
    metrics = Metrics()
    mcp_app = create_server(engine, policy.access).streamable_http_app(
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=BODY_BYTES,
        # The guard checks Host and Origin on every route, this one included.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        stop_loading = warm_up(engine)
        async with mcp_app.router.lifespan_context(mcp_app):
            yield
        stop_loading.set()

    async def live(_: Request) -> Response:
        return JSONResponse({"live": True})

    async def readiness(_: Request) -> Response:
        is_ready = engine.is_loaded
        return JSONResponse({"ready": is_ready}, 200 if is_ready else 503)

    async def report(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    routes = [
        Route("/v1/systemone", partial(systemone.decide, engine, policy.access), methods=["POST"]),
        Route("/v1/models", systemone.models),
        Route("/healthz", live),
        Route("/readyz", readiness),
        Route("/metrics", report),
        Route("/mcp", mcp_app, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, policy, metrics)],
        exception_handlers=systemone.ERROR_HANDLERS,
        lifespan=lifespan,
    )
