"""PixelJev behind LangChain's standard interface for decision models."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.decisions import BaseDecisionModel, ClassifierResponse, Question, State
from langchain_core.messages import BaseMessage
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from pixeljev_core import Access, Engine, InvalidRequest, Picture, explain, load_image
from pixeljev_integrations import jev
from pixeljev_integrations.jev.questions import Questions
from pixeljev_integrations.langchain.tools import image_source, shared_engine
from pixeljev_integrations.settings import allowed_hosts
from pixeljev_integrations.tools.calls import in_thread

_QUESTIONS: TypeAdapter[Any] = TypeAdapter(Questions)


class PixelJevDecisionModel(BaseDecisionModel):
    """Answers `Choice`, `Noul` and `Score` questions. Image blocks may stand anywhere in them."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    model: str = jev.MODEL
    engine: Engine = Field(default_factory=shared_engine, exclude=True)
    allow_hosts: tuple[str, ...] = Field(default_factory=allowed_hosts)
    """The only hosts from which an image may be fetched."""

    @property
    def _provider(self) -> str:
        return "pixeljev"

    def _classify(self, state: State, questions: dict[str, Question]) -> ClassifierResponse:
        assets: dict[str, Picture] = {}
        plain = self._plain(
            {name: question.model_dump() for name, question in questions.items()}, assets
        )
        try:
            checked = _QUESTIONS.validate_python(plain)
        except ValidationError as error:
            raise explain(error) from None
        answers = jev.answer(self.engine, self._plain(state, assets), checked, assets)
        return ClassifierResponse(model=self.model, answers=answers)

    async def _aclassify(self, state: State, questions: dict[str, Question]) -> ClassifierResponse:
        return await in_thread(lambda: self._classify(state, questions))

    def _plain(self, value: Any, assets: dict[str, Picture]) -> Any:
        """Plain JSON, with each image moved into `assets` and a placeholder left for it."""
        match value:
            case BaseMessage():
                return "\n".join(str(self._plain(block, assets)) for block in value.content_blocks)
            case {"type": "text", "text": str(text)}:
                return text
            case {"type": "image"} if value.keys() & {"base64", "url", "file_id"}:
                picture = load_image(image_source(value), Access((), self.allow_hosts))
                assets[key := f"<image:{picture.sha256}>"] = picture
                return key
            case {"type": "audio" | "video" | "file" as kind} if value.keys() & {
                "base64",
                "url",
                "file_id",
            }:
                raise InvalidRequest(
                    f"state: holds {kind} content, but only images and text are read"
                )
            case Mapping():
                return {key: self._plain(item, assets) for key, item in value.items()}
            case Sequence() if not isinstance(value, str):
                return [self._plain(item, assets) for item in value]
        return value
