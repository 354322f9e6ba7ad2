"""What goes in and what comes out. Every interface shares these types."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from pixeljev_core import limits
from pixeljev_core.errors import explain
from pixeljev_core.geometry import Box, BoxFormat, Point, Rect, Size, in_pixels

Method = Literal["auto", "letters", "match"]
Precision = Literal["float32", "bfloat16", "int8"]
Status = Literal["confident", "unsure", "absent"]


def _id(value: object) -> str | int:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("must be a string or an integer")
    if not 0 < len(str(value)) <= limits.ID_CHARACTERS:
        raise ValueError(f"must have 1 to {limits.ID_CHARACTERS} characters")
    str(value).encode()  # Half of a surrogate pair could not be written back.
    return value


def _four_numbers(value: Any) -> Any:
    if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or len(value) != 4:
        raise ValueError("must be four numbers, [x0, y0, x1, y1]")
    return value


def _finite(box: Box) -> Box:
    if not all(map(math.isfinite, box)):
        raise ValueError("must hold finite numbers")
    return box


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; say what to decide")
    return text


def as_candidates(value: Any) -> Any:
    """Spell out the short forms: a mapping of id to description, and plain strings."""
    if isinstance(value, Mapping):
        value = [{"id": key, "description": text} for key, text in value.items()]
    if not isinstance(value, list | tuple):
        raise ValueError("must be a list of candidates, or a mapping of id to description")
    if not 0 < len(value) <= limits.CANDIDATES:
        raise ValueError(f"has {len(value)} entries; give 1 to {limits.CANDIDATES}")
    return [{"id": item} if isinstance(item, str | int) else item for item in value]


Id = Annotated[str | int, PlainValidator(_id, json_schema_input_type=str)]
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]
Instruction = Annotated[Text, AfterValidator(_not_blank)]
FiniteBox = Annotated[Box, BeforeValidator(_four_numbers), AfterValidator(_finite)]
Scale = Annotated[float, Field(gt=0, le=100)]


class Frozen(BaseModel):
    """Immutable, closed to unknown fields, and failing with `InvalidRequest`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise explain(error) from None


class Candidate(Frozen):
    """One thing that may be chosen. `role` and `context` say what and where a UI element is."""

    id: Id
    description: Text | None = None
    box: FiniteBox | None = None
    role: Text | None = None
    context: Text | None = None

    @property
    def text(self) -> str:
        """What a model may read. The id stands in only where nothing else describes it."""
        if self.description is not None:
            return self.description
        return "" if self.box or self.role else str(self.id)


class CandidateList(Frozen):
    """Candidates, and the units of their boxes.

    `scale` is the number of image pixels in one unit of the boxes: 2 for CSS pixels on a
    screenshot taken at device scale 2.
    """

    candidates: Annotated[tuple[Candidate, ...], BeforeValidator(as_candidates)]
    box_format: BoxFormat = "xyxy"
    scale: Scale = 1

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        [(commonest, count)] = Counter(str(c.id) for c in self.candidates).most_common(1)
        if count > 1:
            raise ValueError(f"candidates: the id {commonest!r} is repeated; give each its own")
        return self

    def pixel_boxes(self, size: Size | None) -> list[Rect | None]:
        """Each candidate's box on an image of this size."""
        return [
            c.box and in_pixels(c.box, self.box_format, self.scale, size, f"candidates.{n}.box")
            for n, c in enumerate(self.candidates)
        ]


class Request(CandidateList):
    """An image, an instruction and the candidates to choose among."""

    image: Any = Field(default=None, repr=False)
    instruction: Instruction
    method: Method = "auto"

    @property
    def is_selection(self) -> bool:
        """Candidates with boxes or roles are UI elements, except to `letters`."""
        return self.method != "letters" and any(c.box or c.role for c in self.candidates)


class SelectRequest(Frozen):
    """The arguments of `Engine.select`, as a row of a data set gives them."""

    image: Any = Field(default=None, repr=False)
    instruction: Instruction
    elements: Any = Field(repr=False)
    box_format: BoxFormat = "xyxy"
    scale: Scale | None = None


def schema_sha256(
    instruction: str, candidates: Sequence[Any], pixel_boxes: Iterable[Box | None]
) -> str:
    """Identifies a question, whatever the units of its boxes."""
    rows = [
        [c.id, c.description, box, c.role, c.context]
        for c, box in zip(candidates, pixel_boxes, strict=True)
    ]
    return hashlib.sha256(json.dumps([instruction, rows]).encode()).hexdigest()


class Provenance(Frozen):
    """What made a decision. It holds no clock values, so equal requests give equal results."""

    method: Method
    models: dict[str, str]
    weights: dict[str, float]
    prompt_version: int
    pixel_budget: int | None
    precision: str
    profile: str | None
    temperature: float
    image_sha256: str | None
    schema_sha256: str
    candidate_mass: float | None


class Decision(Frozen):
    """`choice` is always the top id. Act on it when `status` is "confident"."""

    choice: Id
    status: Status
    reason: str | None
    confidence: float
    probabilities: dict[Id, float]
    provenance: Provenance


class Element(Frozen):
    """A UI element, in the caller's own coordinates. `point` is where to click."""

    id: Id
    description: str | None
    role: str | None
    box: Box | None
    point: Point | None
    probability: float


class Selection(Decision):
    """`element` is None unless the status is "confident"; the top id then leads `runners_up`."""

    element: Element | None
    runners_up: tuple[Element, ...]
    left_out: dict[str, int]
