"""Makes the element table of whatever the caller has: a snapshot, or a list of candidates."""

import hashlib
import os
from typing import Any

from pixeljev_core import snapshots
from pixeljev_core.contract import CandidateList
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import BoxFormat, corners
from pixeljev_core.io.images import ImageSource, Picture, load_image
from pixeljev_core.io.sources import ANYWHERE, Access
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.screen.from_nodes import from_nodes
from pixeljev_core.screen.scale import view_of
from pixeljev_core.screen.table import Row, Screen
from pixeljev_core.snapshots.nodes import Snapshot
from pixeljev_core.snapshots.roles import kind_of

_screens: Cache[Screen] = Cache(64 * 2**20, Screen.bytes_held)


def read_screen(
    image: ImageSource | None,
    elements: Any,
    box_format: BoxFormat = "xyxy",
    scale: float | None = None,
    access: Access = ANYWHERE,
    offscreen: bool = False,
) -> Screen:
    """`elements` is candidates, or the text or path of a snapshot. No model runs."""
    picture = None if image is None else load_image(image, access)
    if elements is None:
        raise InvalidRequest("elements: are needed; give a snapshot or candidates")

    def of_list(candidates: Any) -> Screen:
        known = 1 if scale is None else scale
        listed = CandidateList(candidates=candidates, box_format=box_format, scale=known)
        return from_candidates(picture, listed)

    if not isinstance(elements, str | os.PathLike):
        return of_list(elements)
    text, is_guarded = snapshots.load(elements, access)

    def of_text() -> Screen:
        found = snapshots.parse(text, is_guarded)
        if isinstance(found, Snapshot):
            return from_nodes(picture, found, scale, offscreen)
        return of_list(found)

    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    options = repr((is_guarded, box_format, scale, offscreen))
    return _screens.get((picture and picture.sha256, digest, options), of_text)


def from_candidates(picture: Picture | None, listed: CandidateList) -> Screen:
    pixel_boxes = listed.pixel_boxes(picture.size if picture else None)
    rows = tuple(
        Row(
            id=candidate.id,
            description=candidate.description,
            role=candidate.role,
            box=candidate.box and corners(candidate.box, listed.box_format),
            pixel_box=pixel_box,
            kind=kind_of(candidate.role),
            is_control=True,
            is_target=True,
            name=candidate.text.strip(),
            context=candidate.context,
        )
        for candidate, pixel_box in zip(listed.candidates, pixel_boxes, strict=True)
    )
    view = view_of(picture, listed.box_format, listed.scale) if picture else None
    return Screen(picture, rows, view, view)
