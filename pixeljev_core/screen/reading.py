"""Makes the element table of whatever the caller has: a snapshot, or a list of candidates."""

import os
from typing import Any

from pixeljev_core import snapshots
from pixeljev_core.contract import CandidateList
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import BoxFormat, corners
from pixeljev_core.io.images import ImageSource, Picture, load_image
from pixeljev_core.io.sources import ANYWHERE, Access
from pixeljev_core.screen.from_nodes import from_nodes
from pixeljev_core.screen.scale import view_of
from pixeljev_core.screen.table import Row, Screen
from pixeljev_core.snapshots.nodes import Snapshot


def read_screen(
    image: ImageSource | None,
    elements: Any,
    box_format: BoxFormat = "xyxy",
    scale: float | None = None,
    access: Access = ANYWHERE,
) -> Screen:
    """`elements` is candidates, or the text or path of a snapshot. No model runs."""
    picture = None if image is None else load_image(image, access)
    if elements is None:
        raise InvalidRequest("elements: are needed; give a snapshot or candidates")
    if isinstance(elements, str | os.PathLike):
        elements = snapshots.read_snapshot(elements, access)
    if isinstance(elements, Snapshot):
        return from_nodes(picture, elements, scale)
    scale = 1 if scale is None else scale
    listed = CandidateList(candidates=elements, box_format=box_format, scale=scale)
    return from_candidates(picture, listed)


def from_candidates(picture: Picture | None, listed: CandidateList) -> Screen:
    pixel_boxes = listed.pixel_boxes(picture.size if picture else None)
    rows = []
    for candidate, pixel_box in zip(listed.candidates, pixel_boxes, strict=True):
        box = candidate.box and corners(candidate.box, listed.box_format)
        fields: dict[str, Any] = vars(candidate) | {"box": box}
        rows.append(Row(**fields, pixel_box=pixel_box))
    view = view_of(picture, listed.box_format, listed.scale) if picture else None
    return Screen(picture, tuple(rows), view)
