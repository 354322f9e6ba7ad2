"""The MCP server: `decide`, `select_element` and `decide_many`."""

import base64
import io
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, Field, ValidationError

from pixeljev_core import (
    Access,
    Decision,
    Engine,
    PixelJevError,
    Selection,
    downloads,
    draw,
    explain,
)
from pixeljev_integrations.tools import arguments, calls
from pixeljev_integrations.tools.schemas import flat_schema
from pixeljev_integrations.warm_up import warm_up

PATIENCE_SECONDS = 40  # Some clients give a call up after 60.

_NOT_SHOWN = "no picture: a file is shown only if the operator lists its folder with --allow-folder"

_log = logging.getLogger(__name__)


class SelectAndShow(arguments.SelectElement):
    __doc__ = arguments.SelectElement.__doc__
    show: bool = Field(False, description="Also return the screenshot with the result drawn on it.")


class Decisions(BaseModel):
    decisions: list[Decision]


def _decide(engine: Engine, access: Access, call: arguments.Decide) -> types.CallToolResult:
    [decision] = calls.decide(engine, access, call.image, [call])
    return _result(calls.as_json(decision), _brief(decision))


def _decide_many(
    engine: Engine, access: Access, call: arguments.DecideMany
) -> types.CallToolResult:
    decisions = calls.decide(engine, access, call.image, call.questions)
    return _result(*({"decisions": list(map(form, decisions))} for form in (calls.as_json, _brief)))


def _select(engine: Engine, access: Access, call: SelectAndShow) -> types.CallToolResult:
    screen = calls.screen_of(call, access)
    selection = engine.select_on(screen, call.instruction)
    brief = _brief(selection)
    if call.show and call.image and not access.may_return(call.image):
        return _result(calls.as_json(selection), brief | {"show": _NOT_SHOWN})
    result = _result(calls.as_json(selection), brief)
    if call.show and screen.picture:
        draw(screen, selection).save(jpeg := io.BytesIO(), "JPEG", quality=85)
        data = base64.b64encode(jpeg.getvalue()).decode()
        result.content.append(types.ImageContent(data=data, mime_type="image/jpeg"))
    return result


@dataclass(frozen=True)
class _Tool:
    takes: type[arguments.Arguments]
    returns: type[BaseModel]
    run: Callable[[Engine, Access, Any], types.CallToolResult]


_TOOLS = {
    "decide": _Tool(arguments.Decide, Decision, _decide),
    "select_element": _Tool(SelectAndShow, Selection, _select),
    "decide_many": _Tool(arguments.DecideMany, Decisions, _decide_many),
}


def create_server(engine: Engine, access: Access) -> Server[Any]:
    listing = [
        types.Tool(
            name=name,
            description=arguments.description_of(tool.takes),
            input_schema=flat_schema(tool.takes, nullable=False),
            output_schema=flat_schema(tool.returns, nullable=True),
            annotations=types.ToolAnnotations(
                read_only_hint=True, idempotent_hint=True, open_world_hint=access.hosts != ()
            ),
        )
        for name, tool in _TOOLS.items()
    ]

    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async with anyio.create_task_group() as group:
            group.start_soon(_report_progress, context, group.cancel_scope)
            result = await calls.in_thread(lambda: _run(engine, access, call))
            group.cancel_scope.cancel()
            return result
        return _failure(f"{_progress()}. This happens once and goes on; call again in a minute.")

    return Server(
        "pixeljev", version=version("pixeljev"), on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_stdio(engine: Engine, access: Access) -> None:
    server = create_server(engine, access)

    async def run() -> None:
        async with stdio_server() as (reader, writer):
            # A moment later, so that importing torch does not hold up the handshake.
            warm_up(engine, delay=0.5)
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)


def _run(engine: Engine, access: Access, call: types.CallToolRequestParams) -> types.CallToolResult:
    if not (tool := _TOOLS.get(call.name)):
        return _failure(f"there is no such tool; call one of {', '.join(_TOOLS)}")
    try:
        return tool.run(engine, access, tool.takes.model_validate(call.arguments or {}))
    except ValidationError as error:
        return _failure(str(explain(error)))
    except PixelJevError as error:
        return _failure(str(error))
    except (MemoryError, RuntimeError) as error:  # torch's way of saying that memory ran out
        _log.error("a call failed with %s", type(error).__name__)
        return _failure(f"the engine failed with {type(error).__name__}; try a smaller request")


async def _report_progress(context: ServerRequestContext[Any], call: anyio.CancelScope) -> None:
    """Tells the client what it is waiting for, and ends a call that a download keeps too long."""
    seconds = 0
    while seconds < PATIENCE_SECONDS or not downloads:
        await anyio.sleep(1)
        seconds += 1
        await context.session.report_progress(seconds, None, _progress())
    call.cancel()


def _progress() -> str:
    for name, (received, expected) in list(downloads.items()):
        return f"Downloading {name}: {received // 10**6} of {expected // 10**6} MB"
    return "Loading the models and deciding"


def _brief(decision: Decision) -> dict[str, Any]:
    return {
        key: value for key, value in calls.as_json(decision, most=5).items() if key != "provenance"
    }


def _result(structured: dict[str, Any], brief: dict[str, Any]) -> types.CallToolResult:
    """Some clients show a model only the text and others only the structure, so both answer."""
    text = types.TextContent(text=json.dumps(brief, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=structured)


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
