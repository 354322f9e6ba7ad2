"""Jev's HTTP API."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Annotated, Any

import anyio
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from pixeljev_core import (
    Access,
    Engine,
    InvalidRequest,
    Picture,
    PixelJevError,
    decode_base64,
    load_image,
)
from pixeljev_integrations import jev
from pixeljev_integrations.http.guard import refusal
from pixeljev_integrations.http.policy import BODY_BYTES
from pixeljev_integrations.jev.questions import Questions, Text
from pixeljev_integrations.tools.calls import in_thread

_MOST_IMAGES = 256


class Asset(BaseModel):
    data_base64: str | None = None
    part: str | None = None


class Body(BaseModel):
    model: str
    state: Text
    questions: Questions
    assets: dict[Annotated[str, Field(min_length=1)], Asset] | None = Field(
        None, max_length=_MOST_IMAGES
    )
    images: list[str] | None = Field(None, max_length=_MOST_IMAGES)


async def models(_: Request) -> Response:
    about = {"description": "PixelJev's engine, under any model name", "release_date": "2027-01-02"}
    return JSONResponse({"models": [{"name": name, **about} for name in (jev.MODEL, "jev-latest")]})


async def decide(engine: Engine, access: Access, request: Request) -> Response:
    parts = await _parts(request)
    answers = await _while_connected(request, lambda: _answers(engine, access, parts))
    # Nothing is billed, so nothing is counted.
    return JSONResponse(
        {"model": jev.MODEL, "answers": answers, "usage": {"input_tokens": 0, "output_tokens": 0}}
    )


async def _parts(request: Request) -> dict[str, bytes]:
    if not request.headers.get("content-type", "").startswith("multipart/"):
        return {"request": await request.body()}
    async with request.form(max_files=_MOST_IMAGES + 1, max_part_size=BODY_BYTES) as form:
        return {
            name: await part.read() if isinstance(part, UploadFile) else part.encode()
            for name, part in form.items()
        }


def _answers(engine: Engine, access: Access, parts: dict[str, bytes]) -> dict[str, Any]:
    body = Body.model_validate_json(parts.get("request", b""))
    sources = {key: _asset(key, asset, parts) for key, asset in (body.assets or {}).items()}
    listed = {f"<images:{index}>": _listed(image) for index, image in enumerate(body.images or ())}
    assets: dict[str, Picture] = {}
    for key, source in (sources | listed).items():
        assets[key] = picture = load_image(source, access)
        access = replace(access, pixels=access.pixels - picture.size[0] * picture.size[1])
    return jev.answer(engine, body.state, body.questions, assets, attached=list(listed))


def _asset(key: str, asset: Asset, parts: dict[str, bytes]) -> str | bytes:
    if asset.part in parts:
        return parts[asset.part]
    if asset.part or not asset.data_base64:
        raise InvalidRequest(
            f"assets.{key}: needs `data_base64`, or the name of a `part` that was sent"
        )
    return decode_base64(asset.data_base64)


def _listed(image: str) -> str | bytes:
    """A URL of any kind, or else bare base64, which has no colon."""
    return image if ":" in image[:6] else decode_base64(image)


async def _while_connected(request: Request, work: Callable[[], Any]) -> Any:
    async def watch(scope: anyio.CancelScope) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    try:
        async with anyio.create_task_group() as group:
            group.start_soon(watch, group.cancel_scope)
            result = await in_thread(work)
            group.cancel_scope.cancel()
            return result
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    raise CancelledError


async def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        found = [
            {"loc": ["body", *e["loc"]], "msg": e["msg"], "type": e["type"]}
            for e in error.errors()[:20]
        ]
        return JSONResponse({"detail": found}, 422)
    if isinstance(error, InvalidRequest):
        return JSONResponse(
            {"detail": [{"loc": ["body"], "msg": str(error), "type": "value_error"}]}, 422
        )
    return refusal(error if isinstance(error, HTTPException) else HTTPException(500, str(error)))


ERROR_HANDLERS: dict[Any, Any] = dict.fromkeys(
    (ValidationError, PixelJevError, HTTPException), _on_error
)
