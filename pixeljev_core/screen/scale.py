"""Relates a snapshot's units to the screenshot's pixels."""

import numpy as np

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, BoxFormat, Point, pixels_per_unit
from pixeljev_core.io.images import Picture
from pixeljev_core.models.ocr.detection import find_lines
from pixeljev_core.snapshots.nodes import DEVICE_SCALES, Node, Snapshot

_FEWEST_LABELS, _MOST_LABELS = 3, 200


def scale_of(snapshot: Snapshot, picture: Picture, given: float | None) -> float:
    if given is None:
        given = snapshot.find_scale(picture.size) or _measured_scale(snapshot.root, picture)
    if not given or given < 0:
        raise InvalidRequest(
            f"scale: the snapshot does not tell how it maps to the {picture.size[0]}x"
            f"{picture.size[1]} image; give the image pixels in one of its units (the device "
            "pixel ratio, such as 1, 2 or 3), and check that the two show the same screen"
        )
    return given


def view_of(picture: Picture, box_format: BoxFormat, scale: float, origin: Point = (0, 0)) -> Box:
    """The screenshot's extent in the caller's units, given where its corner lies among them."""
    across, down = pixels_per_unit(box_format, scale, picture.size)
    return *origin, origin[0] + picture.size[0] / across, origin[1] + picture.size[1] / down


def _measured_scale(root: Node, picture: Picture) -> float | None:
    """The one scale at which most named elements frame a line of text, if there is just one."""
    boxes = np.array(
        [node.box for node in root.walk() if node.box and node.name and node.box[1] >= 0]
    )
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
    return best if hits >= max(_FEWEST_LABELS, 0.7 * count, 1.5 * rival) else None
