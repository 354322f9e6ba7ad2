"""A request made ready for the scorers: its image decoded and its boxes in that image's pixels."""

import hashlib
import json
import math
from dataclasses import dataclass
from typing import Literal

from pixeljev_core.contract import Box, BoxFormat, Candidate, Decision, Request
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.images import Picture, load_image
from pixeljev_core.language.prompt import LETTERS

Route = Literal["letters", "match", "elements", "few", "many", "text", "probe"]

FEW = 5


@dataclass(frozen=True)
class Task:
    request: Request
    picture: Picture | None
    candidates: tuple[Candidate, ...]
    """Sorted by content, except for `letters`, so that the caller's order cannot matter."""
    route: Route
    decoys: tuple[Candidate, ...] = ()
    """Elements that exist but cannot be acted on. One that fits best makes the target absent."""
    may_be_hidden: frozenset[str | int] = frozenset()
    """Elements that count only if they can be seen where the snapshot puts them."""

    @property
    def instruction(self) -> str:
        return self.request.instruction

    @property
    def schema_sha256(self) -> str:
        rows = [list(vars(candidate).values()) for candidate in self.candidates]
        return hashlib.sha256(json.dumps([self.instruction, rows]).encode()).hexdigest()

    def ranked_by(self, decision: Decision) -> list[Candidate]:
        return sorted(self.candidates, key=lambda candidate: -decision.probabilities[candidate.id])


def prepare(request: Request, on_screen: bool = False) -> Task:
    picture = None if request.image is None else load_image(request.image)
    candidates = [
        _in_pixels(candidate, index, request, picture)
        for index, candidate in enumerate(request.candidates)
    ]
    if request.method != "letters":
        candidates.sort(key=_content)
    route = _route(request, on_screen or any(c.box or c.role for c in candidates))
    return Task(request, picture, tuple(candidates), route)


def corners(box: Box, box_format: BoxFormat) -> Box:
    x, y, a, b = box
    return (x, y, x + a, y + b) if box_format == "xywh" else box


def pixels_per_unit(request: Request, picture: Picture) -> tuple[float, float]:
    return picture.size if request.box_format == "fraction" else (request.scale, request.scale)


def _route(request: Request, on_screen: bool) -> Route:
    count = len(request.candidates)
    if request.method == "letters":
        if not 2 <= count <= len(LETTERS):
            raise InvalidRequest(
                f'candidates: method "letters" takes 2 to {len(LETTERS)}, not {count}; use "auto"'
            )
        return "letters"
    if on_screen:
        return "elements"
    if count < 2:
        raise InvalidRequest("candidates: one leaves nothing to decide; give at least two")
    if request.method == "match":
        return "match"
    if request.image is None:
        return "text"
    return "few" if count <= FEW else "many"


def _content(candidate: Candidate) -> tuple[object, ...]:
    x, y, right, bottom = candidate.box or (0, 0, 0, 0)
    return y, x, bottom, right, candidate.text, candidate.context or "", str(candidate.id)


def _in_pixels(
    candidate: Candidate, index: int, request: Request, picture: Picture | None
) -> Candidate:
    if candidate.box is None:
        return candidate
    field = f"candidates.{index}.box: {list(candidate.box)}"
    if picture is None:
        raise InvalidRequest(f"{field} needs an image; give one, or leave the boxes out")
    x0, y0, x1, y1 = corners(candidate.box, request.box_format)
    if x1 <= x0 or y1 <= y0:
        raise InvalidRequest(
            f'{field} is empty; give [x0, y0, x1, y1], or box_format="xywh" for width and height'
        )
    (across, down), (width, height) = pixels_per_unit(request, picture), picture.size
    x0, y0, x1, y1 = x0 * across, y0 * down, x1 * across, y1 * down
    if max(x1, y1) <= 1 < min(width, height) and min(x1 - x0, y1 - y0) < 1:
        raise InvalidRequest(f'{field} is under a pixel; for 0 to 1, give box_format="fraction"')
    is_unseen = x0 >= width or y0 >= height or x1 <= 0 or y1 <= 0
    if is_unseen or min(x0 + width, y0 + height, 2 * width - x1, 2 * height - y1) < 0:
        raise InvalidRequest(
            f"{field} lies outside the {width}x{height} image; leave it out, or give the `scale`"
        )
    box = (max(0, int(x0)), max(0, int(y0)), min(width, math.ceil(x1)), min(height, math.ceil(y1)))
    return candidate.model_copy(update={"box": box})
