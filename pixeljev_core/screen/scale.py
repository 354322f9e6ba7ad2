"""Relates a snapshot's units to the screenshot's pixels."""

import numpy as np

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, BoxFormat, Point, pixels_per_unit
from pixeljev_core.io.images import Picture
from pixeljev_core.models.ocr.detection import find_lines
from pixeljev_core.snapshots.nodes import DEVICE_SCALES, Node, Snapshot

_FEWEST_LABELS, _MOST_LABELS = 3, 200
_NARROWEST_WINDOW = 700


def scale_of(snapshot: Snapshot, picture: Picture, given: float | None) -> float | None:
    """None for a page that does not tell. Its ids and points are right without the picture."""
    if given is not None and not 0 < given <= 100:
        raise InvalidRequest("scale: must be above 0, and at most 100")
    found = given or snapshot.find_scale(picture.size) or _measured_scale(snapshot.root, picture)
    if not found and not snapshot.is_web:
        raise InvalidRequest(
            f"scale: the snapshot does not tell how it maps to the {picture.size[0]}x"
            f"{picture.size[1]} image; give the image pixels in one of its units (the device "
            "pixel ratio, such as 1, 2 or 3), and check that the two show the same screen"
        )
    return found


def viewport_of(snapshot: Snapshot, view: Box) -> Box:
    """A capture of a whole page does not tell how tall the window is, so a low one is assumed."""
    _, top, width, bottom = view
    is_phone = width < _NARROWEST_WINDOW
    is_too_tall = bottom - top > width * (2.4 if is_phone else 1.45)
    if not (snapshot.is_web and (top < 0 or is_too_tall)):
        return view
    return 0, 0, width, min(bottom, 1.6 * width if is_phone else min(width / 2, 720))


def view_of(picture: Picture, box_format: BoxFormat, scale: float, origin: Point = (0, 0)) -> Box:
    """The screenshot's extent in the caller's units, given where its corner lies among them."""
    across, down = pixels_per_unit(box_format, scale, picture.size)
    return *origin, origin[0] + picture.size[0] / across, origin[1] + picture.size[1] / down


def _measured_scale(root: Node, picture: Picture) -> float | None:
    """The one scale at which most named elements frame a line of text, if there is just one."""
    worded = [
        node.box
        for node in root.walk()
        if node.box and (node.name or any(child.role == "text" for child in node.children))
    ]
    boxes = np.array([box for box in worded if box[1] >= 0 and box[3] > box[1]])
    lines = np.array(find_lines(picture.pixels), float).reshape(-1, 4)
    framed = {}
    for scale in DEVICE_SCALES:
        shown = [box for box in boxes[:_MOST_LABELS] * scale if box[3] <= picture.size[1]]
        hits = sum(
            bool(
                np.any((lines[:, :2] >= box[:2] - 3).all(1) & (lines[:, 2:] <= box[2:] + 3).all(1))
            )
            for box in shown
        )
        framed[scale] = hits, len(shown)
    best, second = sorted(framed, key=lambda scale: -framed[scale][0])[:2]
    (hits, count), rival = framed[best], framed[second][0]
    return best if hits >= max(_FEWEST_LABELS, 0.5 * count, 1.5 * rival) else None
