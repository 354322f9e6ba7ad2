"""`decide` and `select` as LangChain tools."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from langchain_core.messages import convert_to_messages
from langchain_core.tools import ArgsSchema, BaseTool, ToolException
from langgraph.prebuilt import InjectedState
from pydantic import Field

from pixeljev_core import Access, Decision, Engine, InvalidRequest, explain
from pixeljev_integrations.settings import allowed_folders, allowed_hosts, engine_from_environment
from pixeljev_integrations.tools import arguments, calls


class _InConversation(arguments.Arguments):
    image: str | None = Field(
        None,
        description='"latest" (the default) for the newest image in this conversation, the path '
        'of an image file, or "none" when there is nothing to look at.',
    )
    messages: Annotated[list[Any], InjectedState("messages")] = []


class _Decide(_InConversation, arguments.Decide):
    pass


class _Select(_InConversation, arguments.SelectElement):
    pass


shared_engine = cache(engine_from_environment)


class _Tool(BaseTool):
    engine: Engine = Field(default_factory=shared_engine, exclude=True)
    allow_hosts: tuple[str, ...] = Field(default_factory=allowed_hosts)
    """The only hosts from which an image may be fetched."""
    allow_folders: tuple[Path, ...] | None = Field(default_factory=allowed_folders)
    """The only folders in which a file may be named. None allows any."""

    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    handle_tool_error: bool | str | Callable[[ToolException], Any] | None = True
    handle_validation_error: Any = Field(default=lambda error: str(explain(error)))

    @abstractmethod
    def _decide(self, access: Access, fields: dict[str, Any]) -> Decision: ...

    def _run(
        self, image: str | None = None, messages: Sequence[Any] = (), **fields: Any
    ) -> tuple[str, Decision]:
        try:
            decision = self._decide(
                Access(self.allow_folders, self.allow_hosts),
                fields | {"image": _resolve(image, messages)},
            )
        except InvalidRequest as error:
            raise ToolException(str(error)) from None
        return json.dumps(calls.as_json(decision), ensure_ascii=False), decision

    async def _arun(self, **fields: Any) -> tuple[str, Decision]:
        return await calls.in_thread(lambda: self._run(**fields))


class PixelJevTool(_Tool):
    """Answers a multiple-choice question about an image. The artifact is a `Decision`."""

    name: str = "decide"
    description: str = arguments.description_of(arguments.Decide)
    args_schema: ArgsSchema | None = _Decide

    def _decide(self, access: Access, fields: dict[str, Any]) -> Decision:
        call = arguments.Decide(**fields)
        return calls.decide(self.engine, access, call.image, [call])[0]


class PixelJevSelectTool(_Tool):
    """Finds a UI element on a screenshot. The artifact is a `Selection`."""

    name: str = "select_element"
    description: str = arguments.description_of(arguments.SelectElement)
    args_schema: ArgsSchema | None = _Select

    def _decide(self, access: Access, fields: dict[str, Any]) -> Decision:
        call = arguments.SelectElement(**fields)
        return self.engine.select_on(calls.screen_of(call, access), call.instruction)


def _resolve(image: str | None, messages: Sequence[Any]) -> str | None:
    if image not in (None, "latest"):
        return None if image == "none" else image
    latest = next(_images_newest_first(messages), None)
    if image and not latest:
        raise InvalidRequest("image: this conversation holds no image; give the path of one")
    return latest


def _images_newest_first(messages: Sequence[Any]) -> Iterator[str]:
    for message in reversed(convert_to_messages(messages)):
        for block in reversed(message.content_blocks):
            if block["type"] == "image":
                yield image_source(block)


def image_source(block: Mapping[str, Any]) -> str:
    if "base64" not in block and "url" not in block:
        raise InvalidRequest("image: is held by a model's provider; give its data or its path")
    return str(block.get("url") or f"data:image;base64,{block['base64']}")
