"""The shapes of Jev's questions."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Text = str | dict[str, Any] | list[Any]


class _Question(BaseModel):
    instructions: Text | None = None


class Choice(_Question):
    type: Literal["choice"]
    criteria: dict[str, Any] = Field(min_length=2, max_length=255)


class Score(_Question):
    type: Literal["score"]
    criteria: list[Text] = Field(min_length=2, max_length=10)


class Noul(_Question):
    type: Literal["noul"]
    criteria: dict[Literal["true", "false"], Any] | None = None


class Box(_Question):
    type: Literal["box"]


Question = Annotated[Choice | Score | Noul | Box, Field(discriminator="type")]
Questions = Annotated[dict[str, Question], Field(min_length=1, max_length=256)]
