"""Each tool's arguments. The docstrings and descriptions are what the calling model reads."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from pixeljev_core import BoxFormat, Method, as_candidates

_CANDIDATE = {
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "Your own id, returned unchanged."},
        "description": {"type": "string", "description": "The option, or the element's name."},
        "box": {
            "type": "array",
            "items": {"type": "number"},
            "description": "[x0, y0, x1, y1] in the image's pixels.",
        },
    },
    "required": ["id"],
}


def _unpacked(value: Any) -> Any:
    """Some clients send an array as a JSON string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("must be an array, not text") from None


def _candidates(value: Any) -> Any:
    """JSON keys are strings, so an id sent as a number is treated as one throughout."""
    return [
        item | {"id": str(item["id"])}
        if isinstance(item, dict) and type(item.get("id")) is int
        else item
        for item in as_candidates(_unpacked(value))
    ]


Candidates = Annotated[
    list[Any], BeforeValidator(_candidates), WithJsonSchema({"type": "array", "items": _CANDIDATE})
]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, value: Any) -> Any:
        """Models fill the optional arguments that they do not need with null or nothing."""
        if not isinstance(value, dict):
            return value
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {k: v for k, v in value.items() if k not in optional or v not in (None, "", [])}


class OnImage(Arguments):
    image: str | None = Field(
        None,
        description="The absolute path of an image file (best), a data URL, or a URL on a "
        "permitted host. Leave it out only when there is nothing to look at.",
    )


class Question(Arguments):
    instruction: str = Field(description='What to decide, such as "Which page is shown?"')
    candidates: Candidates = Field(description="The possible answers: at least two.")
    method: Method = Field("auto", description='Leave as "auto" unless you are told otherwise.')


class Decide(Question, OnImage):
    """Answer a multiple-choice question about an image: classify it, check a state, or pick among
    options. Returns the id of one candidate, the probabilities and a status. Act on `choice` only
    when `status` is "confident"; otherwise `reason` says why not. To find something to click, use
    the element selection tool."""


class DecideMany(OnImage):
    """Answer several multiple-choice questions about one image, much faster than one at a time.
    Returns `decisions` in the order of `questions`. Act only on those that are "confident"."""

    questions: Annotated[list[Question], BeforeValidator(_unpacked)] = Field(
        min_length=1, max_length=256
    )


class SelectElement(OnImage):
    """Find the UI element to click or type into. Give the screenshot, an instruction, and either
    `snapshot` (the UI tree that you already have, unchanged) or `elements`. When `status` is
    "confident", use `element.id` with your driver, or click `element.point`. When it is "unsure" or
    "absent", `element` is null: do not click, but read `reason` and `runners_up`, then name the
    element's row or position, or scroll and capture again."""

    instruction: str = Field(
        description="One step in your own words: 'Click \"Save\"', 'Delete for billing-db', 'the "
        "icon right of Export', 'type Oslo in the city field'. A label is surest."
    )
    snapshot: Annotated[
        str | None, BeforeValidator(lambda v: v if isinstance(v, str) else json.dumps(v))
    ] = Field(
        None,
        description="The path (best) or the text of a Playwright aria snapshot, a "
        "chrome-devtools-mcp or browser-use listing, Android or iOS XML, or OmniParser output.",
    )
    elements: Candidates | None = Field(
        None,
        description="In place of a snapshot: each element's id, with its box, its name or both.",
    )
    box_format: BoxFormat = Field(
        "xyxy",
        description="How `elements` give boxes: corners, x/y/width/height, or corners from 0 to 1.",
    )
    scale: float | None = Field(
        None,
        description="Image pixels in one unit of the boxes, such as 2 for CSS pixels on a Retina "
        "screenshot. A snapshot usually tells, and an error asks when it does not.",
    )

    offscreen: bool = Field(
        False,
        description="Also choose among elements that need scrolling. Set it if you click by id.",
    )

    @model_validator(mode="after")
    def _one_source(self) -> "SelectElement":
        if (self.snapshot is None) == (self.elements is None):
            raise ValueError("give either `snapshot` or `elements`, and not both")
        return self


def description_of(arguments: type[Arguments]) -> str:
    return " ".join((arguments.__doc__ or "").split())
