"""A question about a whole image, made ready for the scorers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pixeljev_core.calibration import Evidence, Route
from pixeljev_core.contract import Candidate, Method, Request, schema_sha256
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.images import Picture
from pixeljev_core.models.vlm.prompt import LETTERS

FEW = 5


@dataclass(frozen=True)
class ClassificationTask:
    picture: Picture | None
    instruction: str
    candidates: list[Candidate]
    """Sorted by content, except for `letters`, so that the caller's order cannot matter."""
    ids: list[str | int]
    """In the caller's order."""
    method: Method
    route: Route

    @property
    def schema_sha256(self) -> str:
        return schema_sha256(self.instruction, self.candidates, [c.box for c in self.candidates])


class Scorer(Protocol):
    def score(self, tasks: Sequence[ClassificationTask]) -> list[Evidence]: ...


def classification_task(picture: Picture | None, request: Request) -> ClassificationTask:
    pixel_boxes = request.pixel_boxes(picture.size if picture else None)
    candidates = [
        candidate.model_copy(update={"box": box}) if box else candidate
        for candidate, box in zip(request.candidates, pixel_boxes, strict=True)
    ]
    ids = [candidate.id for candidate in candidates]
    if request.method != "letters":
        candidates.sort(key=lambda c: (c.text, c.context or "", str(c.id)))
    return ClassificationTask(
        picture, request.instruction, candidates, ids, request.method, _route(request)
    )


def _route(request: Request) -> Route:
    count = len(request.candidates)
    if request.method == "letters":
        if not 2 <= count <= len(LETTERS):
            raise InvalidRequest(
                f'candidates: method "letters" takes 2 to {len(LETTERS)}, not {count}; use "auto"'
            )
        return "letters"
    if count < 2:
        raise InvalidRequest("candidates: one leaves nothing to decide; give at least two")
    if request.method == "match":
        return "match"
    if request.image is None:
        return "text"
    return "few" if count <= FEW else "many"
